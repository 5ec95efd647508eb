"""What runs the steps: Celery, the sweeper and the supervisor."""

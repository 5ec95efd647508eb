"""The workers. `celery -A fetchyard_worker` finds their app in the module `celery`."""

"""Statistics for domains, metrics and the dashboard."""

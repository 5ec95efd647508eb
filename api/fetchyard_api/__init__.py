"""The HTTP API and the dashboard. They hold no pipeline logic: each route calls the client."""

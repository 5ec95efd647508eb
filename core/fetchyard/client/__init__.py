"""The client that every door uses."""

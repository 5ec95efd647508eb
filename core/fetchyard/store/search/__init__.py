"""The passage index, and what searches keep."""

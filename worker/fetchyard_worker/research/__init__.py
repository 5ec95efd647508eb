"""Search, ranking and answers."""

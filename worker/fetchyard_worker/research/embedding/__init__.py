"""Turns passages and queries into vectors, and indexes stored pages by them."""

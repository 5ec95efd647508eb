"""Stored pages, the library, and robots.txt files."""

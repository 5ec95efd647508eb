"""Finds candidates: in the library's index, and on the web."""

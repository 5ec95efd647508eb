"""Writes answers from ranked passages, and checks their citations."""

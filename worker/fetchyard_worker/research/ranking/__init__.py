"""Scores texts against a query: BM25, a cross-encoder, and the fusion of the two."""

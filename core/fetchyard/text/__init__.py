"""Text: decoding it, and cutting it into passages, terms and windows."""

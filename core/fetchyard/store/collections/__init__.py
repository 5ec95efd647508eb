"""Collections: names for pages that belong together."""

"""Reading a page through the cascade of tiers."""

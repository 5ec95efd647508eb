"""The ways to get a page. Fast paths and fallbacks share one interface, `base.Tier`."""

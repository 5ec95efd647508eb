"""Jobs and their steps: claims, leases and commits."""

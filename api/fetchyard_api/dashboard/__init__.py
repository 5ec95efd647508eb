"""The dashboard: pages rendered on the server, with no build step and nothing from other hosts."""

"""The local browser: crawl4ai and Chromium in a subprocess, which can be killed and never outlives its worker."""

"""What a crawl follows: its scope, its defences against traps, and the lists of URLs that sites publish."""

"""What a crawl keeps: its frontier, its changes and its report."""

"""Every connection that a worker opens to the outside, behind the address guard."""

"""A running `aigents serve`."""

"""Images of findings, cached and served by us."""

"""Trust between readers: the links, and the page and API routes that manage them."""

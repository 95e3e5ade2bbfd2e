"""Adding a site without a pattern: what a page is, and what can be watched on it."""

"""DOM paths: the parts of a page to watch, to ignore, or to read as records."""

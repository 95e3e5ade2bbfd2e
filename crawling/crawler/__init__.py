"""One crawl of one site: where to go next, reading a page, and writing down what was read."""

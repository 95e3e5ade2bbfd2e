"""Many sites at once: the site list, acting on a selection, and the pages of tags."""

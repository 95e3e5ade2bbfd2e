"""Steps that are taken in the browser before a site is read: storing, editing and trying them."""

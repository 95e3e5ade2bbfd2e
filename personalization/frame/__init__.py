"""The site owner: links, banners and search for an existing site."""

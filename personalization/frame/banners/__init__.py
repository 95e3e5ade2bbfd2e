"""Banners: their contracts, their pictures and the choice among them."""

"""The HTML translator."""

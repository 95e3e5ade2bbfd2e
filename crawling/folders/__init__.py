"""Local folders, read like sites."""

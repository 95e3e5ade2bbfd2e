"""Full-text search over findings and stored pages."""

"""Personal and social relevance. Only `scores` and `interests` are light to import."""

"""Personal and social relevance. `scores` is the way in; it loads numpy only when needed."""

"""The reader: the newsfeed, feedback, relevance and trust."""

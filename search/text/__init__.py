"""What text is made of: folded letters, sentences, words and typed values."""

"""What visitors of a host are answered."""

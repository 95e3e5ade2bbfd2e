"""The pages of a host's owner."""

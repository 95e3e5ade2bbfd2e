"""The ways through a site that lead to matches."""

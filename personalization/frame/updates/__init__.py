"""The update graph, which rebuilds what is known about a host as a new generation."""

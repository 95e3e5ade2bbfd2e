"""What is learned about a host, as pure functions: no Django, and pages are row numbers."""

"""Past visits from access logs."""

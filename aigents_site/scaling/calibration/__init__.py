"""Timing real engines on sites and a store made for the purpose."""

"""News is a new fact: which matches on a page have not been told before."""

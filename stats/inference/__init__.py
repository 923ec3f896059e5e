"""Significance tests, and the comparison of methods with them."""

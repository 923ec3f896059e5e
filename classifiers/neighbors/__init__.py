"""Fuzzy nearest-neighbour classifiers, and a supervised projection for use with them."""

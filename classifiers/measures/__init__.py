"""Distances and similarities, and compiled nearest-neighbour searches that use them."""

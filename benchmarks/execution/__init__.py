"""Fitting models, in worker processes."""

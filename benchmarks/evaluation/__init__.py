"""Scores and tables, computed from stored predictions."""

"""Classifiers built on fuzzy soft sets and their matrices."""

"""Classifiers whose model is a table of IF-THEN rules."""

"""Formatted tables, and their export as CSV, Markdown and LaTeX."""

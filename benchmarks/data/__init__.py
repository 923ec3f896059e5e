"""Data sets: the catalogue, UCI, and users' own files."""

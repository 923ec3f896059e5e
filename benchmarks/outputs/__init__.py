"""The files of an output directory, other than the store."""

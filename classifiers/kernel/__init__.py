"""IFPIFS-Kernel, this project's method: kernel ridge on intuitionistic fuzzy embeddings."""

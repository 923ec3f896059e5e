"""The shipped experiments, in YAML."""

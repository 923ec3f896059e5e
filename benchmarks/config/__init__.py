"""The schema of an experiment, and reading it from YAML."""

"""Resolving a classifier entry to a pipeline specification that any process can build."""

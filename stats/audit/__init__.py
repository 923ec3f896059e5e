"""Checks of the claims in a published table against its rounded scores."""

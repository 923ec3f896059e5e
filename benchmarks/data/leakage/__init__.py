"""Checks for data leakage, and the policy that acts on their findings."""

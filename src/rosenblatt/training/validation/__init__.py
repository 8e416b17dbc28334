"""Validation rows: which they are, and what they are used to decide."""

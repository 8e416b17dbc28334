"""Guess what one column holds from its cells."""

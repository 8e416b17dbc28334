"""The network for tables, and its blend with association units."""

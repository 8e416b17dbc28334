"""The estimators that predict numbers."""

"""The scikit-learn estimators that take raw frames, and run `train`."""

"""What a classifier and the regressor of the same kind share: all of their training."""

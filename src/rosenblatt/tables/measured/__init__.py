"""What `train` measures of a model, and saves with it."""

"""Read a model: the columns and words that matter, their curves, the strongest rules, and the cut-off."""

"""Fitted models as scores for encoded rows. These load no scikit-learn, and the kernels only when used."""

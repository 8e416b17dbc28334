"""95% confidence intervals for measures, from their sampling error on the measured rows."""

import math

Z = 1.959964
Range = tuple[float, float]


def around_share(share: float, n_rows: float) -> Range:
    """Wilson's interval.

    >>> [round(end, 3) for end in around_share(0.9, 100)]
    [0.826, 0.945]
    """
    centre = (n_rows * share + Z**2 / 2) / (n_rows + Z**2)
    reach = Z * math.sqrt(max(n_rows * share * (1 - share), 0) + Z**2 / 4) / (n_rows + Z**2)
    return max(min(centre - reach, share), 0.0), min(max(centre + reach, share), 1.0)


def around_bounded(value: float, variance: float, fewest_rows: float) -> Range:
    """As for a share that has this variance. A perfect measure has none, and goes by its `fewest_rows`."""
    return around_share(value, value * (1 - value) / variance if variance > 1e-18 else fewest_rows)


def around_loss(mean: float, variance: float) -> Range:
    """Losses are skewed and never below 0, so this is symmetric in their logarithm."""
    factor = math.exp(min(Z * math.sqrt(max(variance, 0)) / mean, 10)) if mean > 0 else 1.0
    return mean / factor, mean * factor

"""The numbers that the network for tables is tuned by."""

from dataclasses import dataclass


@dataclass(frozen=True)
class NetworkTuning:
    """Callers set none of these."""

    # What it sees
    quantile_rows: int = 8192
    """Enough to place the ramps."""
    most_columns: int = 512
    """Those that are most often filled. Each costs a row of weights at every step."""
    most_levels: int = 32
    """Of a category. Its statistics stand for the rarer ones."""
    all_ramps: int = 400
    """Shared among the numbers."""
    most_ramps: int = 48
    """For one number."""
    rows_per_ramp: int = 40
    """A ramp with fewer would learn them by heart."""
    ramps_per_statistic: int = 4
    """The effect of a mean label is smooth."""

    # How it learns
    hidden_sizes: tuple[int, ...] = (96, 64, 64)
    """Wider layers gain a little on large tables, and take far longer. Narrower ones do worse."""
    batch_sizes: tuple[int, int] = (32, 256)
    """The least and the most. Between them, an epoch has `least_steps`."""
    least_steps: int = 32
    """So that a small table's epochs are worth validating."""
    learning_rate: float = 0.006
    """Of Adam. It stays high, since the average cancels the noise."""
    decay: float = 0.2
    """Each step shrinks the weights by this times the rate, as in AdamW."""
    averaging: float = 5.0
    """Step t moves the average this many t-ths of the way, so it spans the last fifth of the steps."""
    patience: int = 2
    """Epochs without gain. The average's loss is smooth, so it seldom comes back."""
    tolerance: float = 0.001
    """The share by which the validation loss has to fall."""
    most_epochs: int = 30
    """Rows without noise gain a little from every one."""
    enough_to_validate: int = 2000
    """Rows. With twice as many, the network learns from half of the units' validation rows."""
    last_rows: int = 3
    """At the end it learns from its validation rows too, among this many times as many rows in all."""
    usual_factors: tuple[float, float, float] = (0.55, 0.45, 0.0)
    """Of the units, the networks and a constant: the prior for their blend."""


TUNING = NetworkTuning()

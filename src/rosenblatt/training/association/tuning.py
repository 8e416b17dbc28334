"""The numbers that association units are tuned by."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Tuning:
    """Callers set none of these. Limits that the kernels impose stand beside the kernels."""

    # The size of the layer
    usual_groups: int = 256
    """Enough to average away the noise of tests that were chosen on few rows."""
    many_rows: int = 2000
    """With these, only half the groups are chosen by gain: each is better chosen, and less noisy."""
    most_rows_for_crossing: int = 50_000
    """Up to here the other half are crosses of those. Past it they would cost more than the pilot."""
    least_groups: int = 16
    """For hundreds of classes, whose weights would otherwise leave room for none."""
    least_depth: int = 4
    """Even a tiny table may need a few columns together."""
    rows_per_unit: int = 4
    """Sets the depth. A unit with fewer rows would only learn them by heart."""
    usual_most_weights: int = 2**21
    """8 MB, which bounds a shape that is chosen for the caller."""
    most_weights: int = 2**25
    """128 MB, past which the caller's own shape is refused."""

    # What the units may test
    median_rows: int = 2048
    """Enough to find the medians that fill gaps."""
    most_columns: int = 512
    """The most influential ones. Each takes a sort, and a byte for each row."""
    rare_share: float = 0.02
    """A column that is non-zero in fewer of the rows is rare."""
    most_rare_columns: int = 1000
    """Past so many, rare columns are taken for words, and left to the line."""
    most_sorted_values: int = 2**20
    """Bounds the time that it takes to find the thresholds."""
    influence_share: float = 0.6
    """Of the draws. The others are spread evenly, for columns that a line cannot use."""
    n_panels: int = 32
    """Sets of sensors whose tests are tried together. Each takes a copy of its bins."""

    # The statistics of categories
    n_category_folds: int = 5
    """With more, a row's statistics would tell its fold, and so hint at its label."""
    few_levels: int = 12
    """A category with no more is tested level by level."""
    few_pairs: int = 40
    """So is a pair of categories with no more combinations."""
    common_level: float = 0.03
    """A level in this share of the rows may be tested alone, although its category has statistics."""
    prior_level_rows: tuple[float, float] = (1.0, 100.0)
    """The least and the most that the mean of all rows counts for, in a level's mean."""
    trial_prior_rows: float = 10.0
    """The same while pairs are tried."""
    most_paired: int = 12
    """The strongest categories, whose pairs are tried."""
    most_pairs: int = 16
    """Each is a lookup for every row."""
    least_pair_gain: float = 0.001
    """The share of the remaining squared error that a pair has to explain."""
    chance_pair_gain: float = 12.0
    """Or this over the number of rows, which noise seldom reaches."""
    most_key_rows: int = 200_000
    """A pair of levels that is not among so many rows counts as unknown."""
    most_category_scores: int = 6
    """The commonest classes, which get a mean each."""
    most_statistics: int = 64
    """Over all categories and pairs."""

    # The pilot
    usual_pilot_rows: int = 40_000
    """Bounds the pilot's time, whatever the size of the table."""
    most_pilot_rows: int = 160_000
    """Rows tell less where one class prevails, so the pilot takes up to this many."""
    most_pilot_values: int = 2**24
    """Wide rows get a smaller sample, for the same reason."""
    most_pilot_scores: int = 2**21
    """So do many classes."""
    least_pilot_rows: int = 4000
    """Neither may leave too few rows to wire the units and validate them."""
    enough_to_validate: int = 800
    """Rows. A table that cannot spare so many gets several folds."""
    n_rounds: int = 8
    """Of wiring, over all folds. Each round sees the errors that the earlier ones leave."""
    least_rounds: int = 2
    """For each fold, so that some of its groups are wired for what the others miss."""
    fold_line_epochs: int = 100
    """A fold's line only guides the wiring and the blend, so it need not finish."""
    patience: int = 2
    """Epochs without gain. The steps grow so fast that the loss seldom comes back."""
    tolerance: float = 0.002
    """A later epoch is preferred unless its validation loss is higher by this share."""
    usual_factors: tuple[float, float, float] = (0.8, 0.15, 0.05)
    """Of the units, a plain line and a constant: the prior for their blend."""
    enough_to_wire: int = 4096
    """Rows that `partial_fit` keeps, before the units are wired for good."""

    # The steps. A gain is how far a whole update moves a typical row's log-odds
    first_gain: float = 0.25
    """Small, so that the first epoch gives a smooth model."""
    gain_growth: float = 1.6
    """For each epoch, which reaches a detailed model in a few."""
    last_gain: float = 32.0
    """Where the growth ends: one update is then enough to make a row sure."""
    later_gains: tuple[float, float] = (0.3, 3.0)
    """The least and the most for `partial_fit`, which has no validation to go by."""
    epochs_repeated: int = 7
    """The pilot's last, which the full run replays, or fewer on a larger table. Earlier steps are tiny."""
    prior_rows: int = 25
    """Added to each unit's count of rows, so that a rare unit's step stays bounded."""
    line_share: float = 1 / 9
    """The line's part in the change that an update makes to its own row's score."""
    most_line_gain: float = 0.125
    """The line shares its weights among all rows, so larger steps would only be noise."""
    most_line_boost: int = 16
    """Those grow by up to this many times, where the rows' length lies in columns that no unit sees."""
    plain_line_gain: float = 2.0
    """Of the line that is fitted without units, as in `Perceptron` at its defaults."""
    rows_between_projections: int = 256
    """With monotone effects. More would let the weights learn their way around them."""
    most_line_epochs: int = 1000
    """Of the line that is fitted without units."""


TUNING = Tuning()

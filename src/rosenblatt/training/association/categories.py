"""Learn the statistics by which units test a category of many levels, or a pair of categories.

A test of one level serves only that level's rows. A test of the level's mean label parts all the levels at
once. But a row that saw its own label in that mean would be trusted too much. So the rows are dealt into
folds, with their copies and their groups, and in training each row gets the means of the other folds.
"""

import operator
from dataclasses import dataclass, replace
from functools import cached_property, partial, reduce
from itertools import combinations

import numpy as np

from rosenblatt.features import Features
from rosenblatt.matrices import sample_rows
from rosenblatt.predictors.categories import OTHER, Categories, FoldSums, keys_of, row_levels
from rosenblatt.training.association.tuning import TUNING
from rosenblatt.training.blocks import Block
from rosenblatt.training.sources import Source
from rosenblatt.training.targets import Target
from rosenblatt.training.validation.copies import hash_halves
from rosenblatt.training.validation.splitting import scrambled

_PAIR_BUCKETS = 2**16 + 1  # a prime


@dataclass(frozen=True, eq=False)
class FoldedCategories:
    """Cross-fitted target encoding. A dealing is an assignment of the rows to folds.

    `sums` has, for each dealing, fold and key, each score's weighted sum of targets and the rows' weight.

    The first dealing goes by a hash of the row, in which feature `j` is known by `salts[j]`, so that new
    features do not move it. Rows with groups are dealt a second time, by those. Until it is saved, it
    knows the `scores` that have sums, and the `row_weight` by which the weights were made to average 1.
    """

    categories: Categories
    sums: np.ndarray
    salts: np.ndarray
    is_numeric: bool
    scores: np.ndarray | None = None
    row_weight: float = 1.0

    @classmethod
    def of(cls, source: Source, features: Features | None, target: Target) -> "FoldedCategories | None":
        """None if there are no statistics worth having."""
        if features is None or not features.are("level").any():
            return None
        salts = np.arange(source.shape[1])
        if (chosen := source.on_one(partial(_choose_lookups, features, target, salts))) is None:
            return None
        categories, scores = chosen
        sums = reduce(operator.add, source.scan(partial(_sums, categories, scores, target, salts)))
        row_weight = source.shape[0] / sums[0, :, : categories.ends[0] + 1, -1].sum()
        folded = cls(
            categories, (row_weight * sums).astype(np.float32), salts, target.is_numeric, scores, row_weight
        )
        total = folded._total
        return replace(folded, categories=replace(categories, values=folded._estimates(total, total[:, -1])))

    def statistics(self, block: Block) -> np.ndarray:
        """As `Categories.statistics`, but from the rows of the other folds."""
        places, folds = self.categories.places(block.matrix).T, _folds(block, self.salts)
        values = self._out_of_fold[len(folds) - 1]
        places = places + len(self.categories.keys) * folds[-1][:, None]
        return values.reshape(-1, values.shape[2]).take(places, axis=0).reshape(len(block), -1)

    def statistics_apart(self, block: Block, held: np.ndarray, target: Target) -> np.ndarray:
        """For a fit that is judged on the block's `held` rows: their labels reach none of the others.

        Otherwise they would leak: an out-of-fold mean reveals the sum of the labels in the row's own fold.
        """
        assert self.scores is not None
        of_held = _sums(self.categories, self.scores, target, self.salts, held_rows := block.take(held))
        sums = self.sums - (self.row_weight * of_held).astype(np.float32)
        apart = replace(self, sums=sums if self.is_numeric else np.maximum(sums, 0))
        apart._out_of_fold[..., -1] = self._out_of_fold[..., -1]  # the counts tell of no label
        found = apart.statistics(block)
        found[held] = self.statistics(held_rows)
        return found

    def for_updates(self) -> FoldSums:
        """Further rows come without their groups."""
        return FoldSums(self.sums[:1].copy(), self.salts)

    @property
    def strengths(self) -> np.ndarray:
        """For each column, about how far it moves the log-odds. It is NaN for the count of a pair."""
        total, values = self._total, self.categories.values
        means = total[:, :-1].sum(axis=0) / total[:, -1].sum()
        squares = np.add.reduceat(total[:, -1:] * np.square(values[:, :-1] - means), self._starts)
        spreads = np.sqrt(squares * len(squares) / total[:, -1].sum()) / np.maximum(
            self._variances(means), 0.01
        )
        first, second = self.categories.lookups.T
        return np.c_[spreads, np.where(first == second, 0.0, np.nan)].ravel()

    def _variances(self, means: np.ndarray) -> np.ndarray:
        """Of the truth for each score. Numbers are in standard units."""
        return np.ones(1) if self.is_numeric else means * (1 - means)

    @cached_property
    def _starts(self) -> np.ndarray:
        return np.r_[0, self.categories.ends[:-1] + 1]

    @cached_property
    def _out_of_fold(self) -> np.ndarray:
        others = np.maximum(self._total[:, -1] - 1, 0)  # a new row is not counted either
        return np.array(
            [
                [self._estimates(np.delete(own, k, 0).sum(axis=0), others) for k in range(len(own))]
                for own in self.sums
            ]
        )

    @cached_property
    def _total(self) -> np.ndarray:
        return self.sums[0].sum(axis=0, dtype=np.float64)

    def _estimates(self, sums: np.ndarray, counts: np.ndarray) -> np.ndarray:
        """Each key's means, shrunk toward those of all rows, and the logarithm of its count."""
        means, priors = self._priors
        shrunk = (sums[:, :-1] + priors * means) / (sums[:, -1:] + priors)
        values = np.c_[shrunk, np.log1p(counts)].astype(np.float32)
        values[self.categories.ends] = np.r_[means, 0]
        return values

    @cached_property
    def _priors(self) -> tuple[np.ndarray, np.ndarray]:
        """The means of all rows, and for each key as how many rows they count.

        That is the variance within its lookup's levels over the variance between them.
        """
        sums, counts, starts = self._total[:, :-1], self._total[:, -1], self._starts
        n_rows, means = counts.sum() / len(starts), sums.sum(axis=0) / counts.sum()
        deviations = np.square(sums - counts[:, None] * means).sum(axis=1) / np.where(counts > 0, counts, 1)
        chi_square = np.add.reduceat(deviations, starts) / max(self._variances(means).sum(), 1e-9)
        n_levels, squares = (np.add.reduceat(own, starts) for own in (1.0 * (counts > 0), counts**2))
        between = (chi_square - n_levels + 1) / np.maximum(n_rows - squares / n_rows, 1)
        priors = np.clip((1 - between) / np.maximum(between, 1e-9), *TUNING.prior_level_rows)
        return means, np.repeat(priors, np.diff(np.r_[starts, len(counts)]))[:, None]

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        """Leaves out what is cached."""
        return FoldedCategories, (
            self.categories,
            self.sums,
            self.salts,
            self.is_numeric,
            self.scores,
            self.row_weight,
        )


def _folds(block: Block, salts: np.ndarray) -> np.ndarray:
    """Each row's fold, in each dealing."""
    keys = [hash_halves(block.matrix, salts).sum(axis=1), *([] if block.groups is None else [block.groups])]
    return np.array([scrambled(own, 0) for own in keys]) % TUNING.n_category_folds


def _sums(
    categories: Categories, scores: np.ndarray, target: Target, salts: np.ndarray, block: Block
) -> np.ndarray:
    places, shape = (
        categories.places(block.matrix),
        (TUNING.n_category_folds, len(categories.keys), len(scores) + 1),
    )
    truth = target.truth(block.labels)[:, scores]
    cells = (places + shape[1] * _folds(block, salts)[:, None]) * shape[2]

    def totals(kinds: np.ndarray | int, amounts: np.ndarray | None) -> np.ndarray:
        tiled = None if amounts is None else np.tile(amounts, len(places))
        found = [np.bincount((own + kinds).ravel(), tiled, np.prod(shape)) for own in cells]
        return np.array(found, float).reshape(-1, *shape)

    if target.is_numeric:
        return totals(0, block.labels * (1 if block.weights is None else block.weights)) + totals(
            1, block.weights
        )
    sums = totals(np.where(truth.any(axis=1), truth.argmax(axis=1), len(scores)), block.weights)
    sums[..., -1] = sums.sum(axis=-1)
    return sums


def _choose_lookups(
    features: Features, target: Target, salts: np.ndarray, block: Block
) -> tuple[Categories, np.ndarray] | None:
    """The categories, as yet with no statistics, and the scores that are to have them."""
    is_level = features.are("level") & (features.columns != features.group_column)  # groups have offsets
    if not is_level.any():
        return None
    _, firsts, owners = np.unique(features.columns[is_level], return_index=True, return_inverse=True)
    numbering = np.zeros((2, len(is_level)), np.int64)
    numbering[:, is_level] = owners, np.arange(len(owners)) - firsts[owners] + 1
    sizes = np.bincount(owners)
    singles = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes > TUNING.few_levels)]
    if not len(singles) and np.sort(sizes + 1)[-2:].prod() <= TUNING.few_pairs:
        return None
    sample = block.take(sample_rows(block.matrix, TUNING.most_key_rows))
    levels, truth = row_levels(sample.matrix, *numbering), target.truth(sample.labels)
    scores = np.sort(np.argsort(-truth.sum(axis=0), kind="stable")[: TUNING.most_category_scores])
    distinct = np.unique(hash_halves(sample.matrix, salts).sum(axis=1), return_index=True)[1]
    distinct = distinct[: TUNING.usual_pilot_rows]
    pairs = _telling_pairs(levels[:, distinct], sizes + 1, 1.0 * truth[distinct][:, scores])
    room = TUNING.most_statistics // (len(scores) + 1)
    if not (lookups := [*((own, own) for own in singles.tolist()), *pairs][:room]):
        return None
    keys: list[np.ndarray] = []
    for number, (first, second) in enumerate(lookups):
        known = np.tile(np.arange(sizes[first] + 1), (2, 1)) if first == second else levels[[first, second]]
        keys += [np.unique(keys_of(number, *known)), keys_of(np.array([number]), OTHER, OTHER)]
    joined = np.concatenate(keys)
    return Categories(
        numbering[0], numbering[1], np.array(lookups), joined, np.zeros((len(joined), len(scores) + 1))
    ), scores


def _telling_pairs(levels: np.ndarray, sizes: np.ndarray, truth: np.ndarray) -> list[tuple[int, int]]:
    """The pairs of categories that best explain what the single ones leave, each row judged by the others."""
    centred = (truth - truth.mean(axis=0)).T
    singles = np.array([_means_of_others(own, centred, TUNING.trial_prior_rows) for own in levels])
    design = singles.reshape(-1, len(truth)).T
    residuals = centred - (design @ np.linalg.lstsq(design.T @ design, design.T @ centred.T)[0]).T
    strongest = np.sort(np.argsort(-singles.var(axis=2).sum(axis=1), kind="stable")[: TUNING.most_paired])
    gains = {}
    for first, second in combinations(strongest.tolist(), 2):
        if sizes[first] * sizes[second] > TUNING.few_pairs:
            cells = (levels[first] * sizes[second] + levels[second]) % _PAIR_BUCKETS
            means = _means_of_others(cells, residuals, TUNING.trial_prior_rows)
            # The fall in the squared error, with the best factor on these means.
            gains[first, second] = max(np.vdot(means, residuals), 0) ** 2 / (np.vdot(means, means) or 1)
    least = np.vdot(residuals, residuals) * max(TUNING.least_pair_gain, TUNING.chance_pair_gain / len(truth))
    return [pair for pair in sorted(gains, key=lambda own: -gains[own]) if gains[pair] > least][
        : TUNING.most_pairs
    ]


def _means_of_others(cells: np.ndarray, values: np.ndarray, prior_rows: float) -> np.ndarray:
    """For each row of `values`, the mean of the other entries in the same cell, shrunk toward 0."""
    others = np.bincount(cells)[cells] + (prior_rows - 1)
    return np.array([(np.bincount(cells, own)[cells] - own) / others for own in values])

"""A numeric target: which of its values are wild, and the standard units in which it is learned."""

import math
import operator
from dataclasses import dataclass, replace
from functools import partial, reduce

import numpy as np
from scipy import sparse

from rosenblatt.errors import InputError
from rosenblatt.matrices import Matrix, sample_rows
from rosenblatt.training.blocks import Block
from rosenblatt.training.scaling import ColumnStats
from rosenblatt.training.sources import Source

FEWEST_ROWS, SAMPLED_ROWS, COMPARED_ROWS, MOST_COMPARED_VALUES = 20, 2**15, 4000, 2**21
TAIL = 0.05  # of the values that differ from the median. At most these can be wild
FAR = 4.0  # times as far out as the heaviest tail with a variance would put a value of its rank
NARROW, CHANCE = 0.2, 0.01
NO_BOUNDS = (-math.inf, math.inf)


def target_bounds(n_rows: int, block: Block) -> tuple[float, float]:
    """The floor and the ceiling for a sound target, from a `block` that is a sample of `n_rows`.

    A target is wild, like a price in cents among dollars, if it is far out and no feature tells why.

    >>> y = np.r_[np.arange(99.0), 1e6]
    >>> low, high = target_bounds(100, Block(np.ones((100, 1)), y))
    >>> low < 0 and 99 < high < 1000
    True
    """
    rows = sample_rows(block.labels[:, None], SAMPLED_ROWS)
    median = float(np.median(values := block.labels[rows]))
    distances = abs(values - median)
    ordered = np.sort(distances[distances > 0])[::-1]
    if len(ordered) < FEWEST_ROWS:
        return NO_BOUNDS
    n_tail = math.ceil(TAIL * len(ordered))
    limits = FAR * ordered[n_tail] * np.sqrt(n_tail / np.arange(1, n_tail + 1))
    if len(far := np.flatnonzero(ordered[:n_tail] > limits)):
        reach = max(limits[far[-1]], ordered[far[-1] + 1])
        if _stand_together(block.matrix, rows[distances > reach]):
            return NO_BOUNDS
    else:
        reach = limits[0] * math.sqrt(n_rows / len(rows))
    return median - float(reach), median + float(reach)


def _stand_together(matrix: Matrix, far: np.ndarray) -> bool:
    """Whether most of the `far` rows lie in a narrow stretch of some column, as wholesale orders would."""
    usual = matrix[sample_rows(matrix, COMPARED_ROWS)]
    own = matrix[far[:COMPARED_ROWS]]
    if sparse.issparse(matrix):
        counts = np.bincount(own.indices, minlength=matrix.shape[1])
        columns = np.argsort(-counts, kind="stable")[: MOST_COMPARED_VALUES // COMPARED_ROWS]
        usual, own = usual[:, columns].toarray(), own[:, columns].toarray()
    trimmed = len(own) // 10
    lows, highs = np.sort(own, axis=0)[[trimmed, -1 - trimmed]]
    share = max(((usual >= lows) & (usual <= highs)).mean(axis=0)[highs == highs].min(initial=1), 1e-3)
    return bool(share <= NARROW and len(own) * share ** (len(own) - 1) * matrix.shape[1] <= CHANCE)


def without_wild(bounds: tuple[float, float], block: Block) -> Block:
    """Wild rows keep their places, with no weight and an ordinary target."""
    if not (wild := (block.labels < bounds[0]) | (block.labels > bounds[1])).any():
        return block
    weights = ~wild * (1.0 if block.weights is None else block.weights)
    return replace(block, labels=np.where(wild, sum(bounds) / 2, block.labels), weights=weights)


@dataclass(frozen=True)
class TargetUnits:
    """A target is `centre` + `scale` × its standard value."""

    centre: float
    scale: float

    @classmethod
    def of(cls, stats: ColumnStats, centred: bool) -> "TargetUnits":
        mean, spread = stats.means.item(), math.sqrt(stats.variances.item())
        return cls(mean, spread or 1.0) if centred else cls(0.0, math.hypot(mean, spread) or 1.0)

    def standard(self, bounds: tuple[float, float], block: Block) -> Block:
        block = without_wild(bounds, block)
        return replace(block, labels=(block.labels - self.centre) / self.scale)


def target_stats(source: Source, bounds: tuple[float, float]) -> tuple[ColumnStats, list[float]]:
    """Of the targets within the `bounds`, and the others."""
    found = list(source.scan(partial(_stats, bounds), features=False))
    stats = reduce(ColumnStats.merged, (own for own, _ in found if own))
    return stats, reduce(operator.add, (wild for _, wild in found))


def _stats(bounds: tuple[float, float], block: Block) -> tuple[ColumnStats | None, list[float]]:
    wild = (block.labels < bounds[0]) | (block.labels > bounds[1])
    sound = block.labels[~wild]
    try:
        return ColumnStats.of(sound[:, None]) if len(sound) else None, block.labels[wild].tolist()
    except FloatingPointError:
        raise InputError(f"y reaches {abs(sound).max():.3g}, too large to square. Divide it.") from None

"""Tables with the faults of real ones, drawn from a seed, whose fresh rows never run out."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from scipy.special import softmax

TAILS = ("none", "log-normal", "cauchy", "two humps", "sentinel", "near copy")
SCALES = {
    "plain": lambda y: y,
    "skewed": np.exp,
    "tiny": lambda y: 1e-6 * y,
    "huge": lambda y: 1e12 + 1e10 * y,
    "mostly zero": lambda y: np.maximum(y - 1, 0),
}


@dataclass(frozen=True)
class Nasty:
    """Each column is a hidden normal number, seen through a tail. The class depends on the hidden numbers."""

    n_rows: int
    tails: tuple[str, ...]
    truth: str  # "linear", "curved" or "noise"
    shares: tuple[float, ...]
    copies: int
    group_size: int
    n_levels: int  # of a category that is pure noise, or 0 for none
    seed: int
    scale: str = ""  # of a numeric target, which is one of `SCALES`

    @classmethod
    def drawn(cls, seed):
        random = np.random.default_rng(seed)

        def one_of(*options):
            return options[random.integers(len(options))]

        copies, group_size = one_of((1, 1), (1, 1), (3, 1), (1, 8))
        return cls(
            n_rows=one_of(300, 1000, 3000),
            tails=tuple(one_of(*TAILS) for _ in range(one_of(3, 8, 20))),
            truth=one_of("linear", "linear", "curved", "noise"),
            shares=one_of((0.5, 0.5), (0.5, 0.5), (0.95, 0.05), (0.6, 0.37, 0.03)),
            copies=copies,
            group_size=group_size,
            n_levels=one_of(0, 30, 200),
            seed=seed,
        )

    @cached_property
    def _weights(self):
        shape = len(self.tails), len(self.shares)
        return np.random.default_rng([self.seed, 0]).normal(size=shape) * 1.2 / len(self.tails) ** 0.5

    def rows(self, draw, n_rows=None):
        """A table of about this many rows. Another `draw` has other rows, and other groups."""
        random = np.random.default_rng([self.seed, 1, draw])
        n_groups = (n_rows or self.n_rows) // self.copies // self.group_size
        owner = np.repeat(np.arange(n_groups), self.group_size)
        hidden = random.normal(size=(n_groups, len(self.tails)))
        signal = {"linear": hidden, "curved": abs(hidden) - hidden * hidden[:, :1], "noise": 0 * hidden}
        odds = softmax(signal[self.truth] @ self._weights + np.log(self.shares), axis=1)
        y = (odds.cumsum(axis=1) < random.random((n_groups, 1))).sum(axis=1)
        y[: 2 * len(self.shares)] = np.arange(2 * len(self.shares)) // 2  # so that every class is there
        if self.scale:
            y = SCALES[self.scale](
                0.6 * signal[self.truth] @ self._weights[:, 0] + random.normal(0, 0.5, n_groups)
            )
        hidden = hidden[owner] + (self.group_size > 1) * random.normal(0, 0.05, (len(owner), len(self.tails)))
        columns = {f"x{j}": _seen(tail, hidden, j, random) for j, tail in enumerate(self.tails)}
        ids = {"patient_id": [f"P{draw}-{own}" for own in owner]} if self.group_size > 1 else {}
        if self.n_levels:
            branches = np.random.default_rng([self.seed, 2, draw]).integers(self.n_levels, size=n_groups)
            columns["branch"] = [f"B{own}" for own in branches[owner]]
        table = pl.DataFrame(ids | columns | {"y": y[owner]})
        return table[random.permutation(np.repeat(np.arange(len(table)), self.copies))]


def _seen(tail, hidden, j, random):
    own, chance = hidden[:, j], random.random(len(hidden))
    return {
        "none": own,
        "log-normal": np.exp(2.5 * own),
        "cauchy": own / np.maximum(abs(random.normal(size=len(own))), 1e-9),
        "two humps": np.exp(own / 2) * np.where(chance < 0.2, 10_000, 1),
        "sentinel": np.where(chance < (0.02, 0.1, 0.3)[j % 3], (9999, -999)[j % 2], own),
        "near copy": hidden[:, j - 1] + 0.01 * own,
    }[tail]

"""What a separation can be blamed on."""

from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

Sign = Literal["+", "-", "either", "unknown"]


@dataclass(frozen=True, eq=False, repr=False)
class InfiniteCoefficient:
    """A coefficient that has no finite estimate.

    Attributes
    ----------
    name : str
        An entry of `Separability.feature_names`, ``"(Intercept)"``, or a cut such as ``"cut low|high"``.
    column, level : str or None
        The column that the term comes from (None for an added intercept), and its level if categorical.
    sign : {"+", "-", "either", "unknown"}
        The infinity that the estimate runs to. It is "either" when separating directions of both signs
        exist, and "unknown" when there was no time to rule one out.
    rows : ndarray
        The perfectly or partly predicted rows in which the term is not zero.
    outcome : label or None
        In a multinomial model, the class whose coefficient it is. The first class is the reference.
    """

    name: str
    column: str | None
    level: str | None
    sign: Sign
    rows: np.ndarray
    outcome: Any = None

    def __repr__(self) -> str:
        keys = ["name", "column", "level", "sign"] + ["outcome"] * (self.outcome is not None)
        return f"InfiniteCoefficient({', '.join(f'{key}={getattr(self, key)!r}' for key in keys)})"


@dataclass(frozen=True, eq=False)
class ConstantLevel:
    """A level of a factor in which the outcome never varies, so that its rows are predicted perfectly.

    Attributes
    ----------
    column, level : str
    outcome : label
    rows : ndarray
    at_once : bool
        False if the outcome does vary, but only in rows that other constant levels have taken.
    is_cell : bool
        Whether it is a combination of levels in an interaction.
    """

    column: str
    level: str
    outcome: Any
    rows: np.ndarray = field(repr=False)
    at_once: bool = field(repr=False)
    is_cell: bool = field(repr=False)


@dataclass(frozen=True)
class AbsentClass:
    """A class, `outcome`, that never occurs in a `level` of a `column`, and gets a probability of 0 there."""

    column: str
    level: str
    outcome: Any


@dataclass(frozen=True)
class Culprits:
    """The columns behind a complete separation. A factor counts as one, and the intercept is always kept.

    Attributes
    ----------
    columns : tuple of str
        Columns that separate the classes together, and of which none can be spared.
    alone : tuple of str
        Every column that separates them by itself.
    finished : bool
        False if the search would take too long. Then `columns` still separate, but fewer may do.
    """

    columns: tuple[str, ...]
    alone: tuple[str, ...]
    finished: bool

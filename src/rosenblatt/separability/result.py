"""The verdict and its proof."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property, partial
from typing import Any, Literal

import numpy as np

from rosenblatt.separability import wording
from rosenblatt.separability.causes.records import AbsentClass, ConstantLevel, Culprits, InfiniteCoefficient

Family = Literal["binomial", "multinomial", "ordinal", "poisson"]
Kind = Literal["complete", "quasi-complete", "overlap"]


@dataclass(frozen=True, eq=False, repr=False)
class Separability:
    """What `check_separability` found. Rows count from 0, and a field that does not apply is None.

    Attributes
    ----------
    separable : bool
        Whether a hyperplane has every row strictly on its own side.
    exact : bool
        Whether `separable` has a verified proof. If not, the classes touch within rounding.
    kind : {"complete", "quasi-complete", "overlap"}
        Under quasi-complete separation a hyperplane has no row on its wrong side, and some on it.
    positive : label or None
        The class on the positive side. None when every row is negative.
    feature_names : tuple of str
        A name for each entry of `coef`. A level of a categorical column is ``"column=level"``.
    family : {"binomial", "multinomial", "ordinal", "poisson"}
    classes : tuple
        The outcomes in order. Of two, the second is the positive one.
    chance : float
        For two classes: the share of all labellings that are separable, for as many rows in general position.
    coef, intercept : ndarray, float
        If separable: ``X @ coef + intercept`` is positive on the positive rows and negative on the rest.
        A multinomial model has a row and an intercept for each class, and a row's own class scores highest.
    cuts : ndarray
        If an ordinal model is separable: ``X @ coef`` lies between the cuts on each side of a row's class.
    digits : int
        If separable: so many significant digits of the weights separate too. None if all may be needed.
    margin, support_rows, mistake_bound : float, ndarray, float
        If separable and asked for: the distance from the widest separator to the nearest rows, the rows
        that hold it in place, and Novikoff's bound on the updates of the classic rule.
    witness_rows, witness_weights : ndarray, tuple of Fraction
        If not separable: rows whose weighted means coincide in the two classes.
    witness_rivals : ndarray
        For each witness row, the position in `classes` of the outcome that it is set against.
    perfect_rows : ndarray
        The rows that a hyperplane with no row on its wrong side can predict perfectly.
    partial_rows : ndarray
        With many classes: the rows in which such a model can rule out some classes, but not all the others.
        In an ordinal model, only the two classes next to a row's own count.
    constant_levels : tuple of ConstantLevel
        Under quasi-complete separation: the levels of factors whose outcome never varies.
    absent_classes : tuple of AbsentClass
        In a multinomial model: the classes that never occur in a level whose outcome does vary.
    infinite : tuple of InfiniteCoefficient
        If not separable: the coefficients with no finite estimate. None if they were not worked out.
    remaining_infinite : tuple of InfiniteCoefficient
        Those that are still infinite once the rows of `constant_levels` are left out.
    aliased : tuple of str
        If not separable: the features that are combinations of earlier ones, and are left out of `infinite`.
    """

    separable: bool
    exact: bool
    kind: Kind
    positive: Any
    feature_names: tuple[str, ...]
    family: Family
    classes: tuple[Any, ...]
    chance: float | None = None
    coef: np.ndarray | None = None
    intercept: Any = None
    cuts: np.ndarray | None = None
    digits: int | None = None
    margin: float | None = None
    support_rows: np.ndarray | None = None
    mistake_bound: float | None = None
    witness_rows: np.ndarray | None = None
    witness_weights: tuple[Fraction, ...] | None = None
    witness_rivals: np.ndarray | None = None
    perfect_rows: np.ndarray = field(default_factory=partial(np.arange, 0))
    partial_rows: np.ndarray = field(default_factory=partial(np.arange, 0))
    constant_levels: tuple[ConstantLevel, ...] = ()
    absent_classes: tuple[AbsentClass, ...] = ()
    infinite: tuple[InfiniteCoefficient, ...] | None = None
    remaining_infinite: tuple[InfiniteCoefficient, ...] | None = None
    aliased: tuple[str, ...] | None = None
    _find_culprits: Callable[[], Culprits] | None = None

    def __repr__(self) -> str:
        return f"Separability(separable={self.separable}, exact={self.exact}, kind={self.kind!r})"

    def __bool__(self) -> bool:
        return self.separable

    def _repr_html_(self) -> str:
        return wording.as_html([self.headline, *self.findings()])

    @cached_property
    def culprits(self) -> Culprits | None:
        """If separable: the columns to blame. They are searched for on first use, for up to 10 s."""
        return None if self._find_culprits is None else self._find_culprits()

    @property
    def headline(self) -> str:
        """The verdict for a statistician: whether the maximum-likelihood estimate exists."""
        estimate = f"The {wording.MODELS[self.family]} estimate"
        if not self.exact:
            return f"Separation: too close to call. {estimate} may not exist."
        if self.kind == "overlap":
            return f"Separation: no (overlap). {estimate} exists."
        return f"Separation: yes ({self.kind}). {estimate} does not exist."

    def findings(self) -> Iterator[str]:
        """What is to blame, by name, in sentences."""
        if not self.exact:
            yield self.summary
        if self.culprits is not None:
            yield from wording.of_culprits(self.culprits, self.family)
        if self.kind == "quasi-complete":
            yield from wording.of_rows(len(self.perfect_rows), len(self.partial_rows), self.family)
            yield from wording.of_levels(self.constant_levels, self.absent_classes)
            yield wording.of_infinite(self.remaining_infinite, bool(self.constant_levels), self.exact)
        if self.aliased:
            yield wording.of_aliased(self.aliased)

    @property
    def summary(self) -> str:
        """The verdict on the hyperplane, in a sentence."""
        if self.separable and np.ndim(self.intercept):
            return "Separable: there are linear scores by which every row's own class is strictly ahead."
        if self.separable:
            return "Separable: a hyperplane has every row strictly on its own side."
        if not self.exact:
            return "The classes touch within rounding: neither a separator nor an overlap could be proved."
        if self.kind == "quasi-complete":
            return "Not separable, but quasi-complete: a hyperplane has every row on its own side or on it."
        return "Not separable: the classes overlap."

"""Make the comparisons of a table: the whole model, and for many classes each class and each pair."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from rosenblatt.messages import listed
from rosenblatt.separability import Separability, UndecidedError
from rosenblatt.separability.causes.culprits import with_culprits
from rosenblatt.separability.check import check_design
from rosenblatt.separability.clock import Clock
from rosenblatt.separability.design import Design
from rosenblatt.separability.families.outcomes import OutcomeOrders
from rosenblatt.separability.result import Family
from rosenblatt.tables.encode.labels import Labels
from rosenblatt.workflow.checking.design import rounded_together
from rosenblatt.workflow.checking.observations import Observations, Tell
from rosenblatt.workflow.checking.result import Comparison

MOST_CLASSES_PAIRED = 30


@dataclass
class Checker:
    """Makes the comparisons of one table, within one time limit."""

    observed: Observations
    design: Design
    fit_intercept: bool
    margin: bool
    clock: Clock
    tell: Tell
    undecided: str | None = None

    def run(self, family: Family, labels: Labels | None) -> tuple[Comparison, tuple[Comparison, ...]]:
        """The verdict on the whole model, and the comparisons."""
        rows = self.observed.table.rows
        if labels is None:
            verdict = self._counts(family)
            return verdict, (verdict,)
        assert rows.labels is not None
        codes, names = labels.codes(rows.labels), labels.names
        if len(names) <= 2:
            verdict = self._two(family, names, codes, *next(_comparisons(len(names))), whole=True)
            return verdict, (verdict,)
        verdict = Comparison(None, None, None, rows.lines, np.zeros(len(codes), dtype=bool))
        if family == "ordinal":
            result = self._decide(
                self.design, OutcomeOrders.of_classes(family, names, codes), self.margin, whole=True
            )
            return (verdict := replace(verdict, result=result)), (verdict,)
        # The joint verdict may be far the harder, and must leave time for the others.
        try:
            with self.clock.half():
                outcomes = OutcomeOrders.of_classes(family, names, codes)
                verdict = replace(verdict, result=self._decide(self.design, outcomes, False, whole=True))
        except UndecidedError as error:
            self.undecided = f"{error} That was the joint check of all classes, which gets half of the time."
        if len(names) > MOST_CLASSES_PAIRED:
            self.tell(f"Pairs are checked for up to {MOST_CLASSES_PAIRED} classes, so here they are not.")
        return verdict, tuple(self._two("binomial", names, codes, *pair) for pair in _comparisons(len(names)))

    def _counts(self, family: Family) -> Comparison:
        amounts = self.observed.amounts
        counts = self.observed.counts(amounts["count"])
        if family == "poisson":
            outcomes = OutcomeOrders.of_counts(counts)
        else:
            outcomes = OutcomeOrders.of_trials(counts, amounts["failures"].to_numpy())
        result = self._decide(self.design, outcomes, self.margin, whole=True)
        return Comparison(None, None, result, self.observed.table.rows.lines, counts > 0)

    def _two(
        self,
        family: Family,
        names: tuple[str, ...],
        codes: np.ndarray,
        first: int,
        second: int | None,
        whole: bool = False,
    ) -> Comparison:
        """The class `first` against `second`, or the rest."""
        design, lines = self.design, self.observed.table.rows.lines
        if second is not None and not whole:
            rows = np.flatnonzero((codes == first) | (codes == second))
            design, lines, codes = design.take(rows), lines[rows], codes[rows]
        negative = None if second is None else names[second]
        comparison = Comparison(names[first], negative, None, lines, codes == first)
        classes = (f"not {names[first]}" if negative is None else negative, names[first])
        outcomes = OutcomeOrders.of_classes(family, classes, comparison.is_positive.astype(np.intp))
        if "weight" in self.observed.amounts:
            outcomes = outcomes.placed(np.arange(len(codes)))
        try:
            return replace(comparison, result=self._decide(design, outcomes, self.margin, whole))
        except UndecidedError as error:
            if whole:
                raise
            self.undecided = self.undecided or str(error)
            return comparison

    def _decide(self, design: Design, outcomes: OutcomeOrders, margin: bool, whole: bool) -> Separability:
        self.clock.check()
        result = check_design(design, outcomes, self.fit_intercept, margin, self.clock)
        if whole:
            result = with_culprits(result, design, outcomes, self.fit_intercept, self.clock)
        return _allow_for_reading(result, design, self.tell)


def _comparisons(n_classes: int) -> Iterator[tuple[int, int | None]]:
    """The positive class and the negative one, or None for the rest."""
    if n_classes != 2:
        yield from ((code, None) for code in range(n_classes))
    if n_classes <= MOST_CLASSES_PAIRED:
        yield from ((later, earlier) for earlier, later in combinations(range(n_classes), 2))


def _allow_for_reading(result: Separability, design: Design, tell: Tell) -> Separability:
    """Tables are read as float64, so a witness proves nothing if it rests on digits that were lost."""
    if result.witness_rows is None or not (names := rounded_together(design, result.witness_rows)):
        return result
    tell(f"The numbers in {listed(names)} are past 2^53, and were rounded on reading. Subtract an offset.")
    return replace(result, exact=False)

"""The account of a table's check."""

import math
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np
from flint import fmpq

from rosenblatt.errors import InputError
from rosenblatt.messages import Setting, listed
from rosenblatt.separability import Separability, UndecidedError
from rosenblatt.separability.causes.records import InfiniteCoefficient
from rosenblatt.separability.result import Family
from rosenblatt.tables.encode.labels import Labels
from rosenblatt.tables.model import TableModel
from rosenblatt.workflow.checking.advice import advice
from rosenblatt.workflow.checking.design import Terms

EXPECTED_BY_CHANCE = 0.5 - 1e-9  # two rows for each weight give a half, less rounding


@dataclass(frozen=True, eq=False)
class Comparison:
    """One class against another, or against the rest if `negative` is None, or all at once if both are None.

    The result's row i is on `lines[i]` of the file, and is in the positive class if `is_positive[i]`.
    `result` is None if the time ran out.
    """

    positive: str | None
    negative: str | None
    result: Separability | None
    lines: np.ndarray = field(repr=False)
    is_positive: np.ndarray = field(repr=False)

    @property
    def expected_by_chance(self) -> bool:
        """Whether there are so few rows for the terms that most labellings would be separable."""
        result = self.result
        return result is not None and result.kind != "overlap" and (result.chance or 0) >= EXPECTED_BY_CHANCE

    def to_json(self) -> dict[str, Any]:
        classes = {"positive": self.positive, "negative": self.negative, "rows": len(self.lines)}
        if (result := self.result) is None:
            return classes | {"separable": None, "exact": False, "kind": None, "perfect_lines": None}
        levels = [
            {key: getattr(each, key) for key in ("column", "level", "outcome", "at_once")}
            | {"lines": self._lines(each.rows)}
            for each in result.constant_levels
        ]
        rivals = result.witness_rivals
        # Python refuses to print integers of thousands of digits, and these weights can have them.
        weights = result.witness_weights and [
            str(fmpq(*w.as_integer_ratio())) for w in result.witness_weights
        ]
        return classes | {
            "separable": result.separable,
            "exact": result.exact,
            "kind": result.kind,
            "chance": result.chance,
            "coef": None if result.coef is None else result.coef.tolist(),
            "intercept": np.asarray(result.intercept).tolist(),
            "cuts": None if result.cuts is None else result.cuts.tolist(),
            "culprits": result.culprits and asdict(result.culprits),
            "margin": _finite(result.margin),
            "support_lines": self._lines(result.support_rows),
            "mistake_bound": _finite(result.mistake_bound),
            "witness_lines": self._lines(result.witness_rows),
            "witness_weights": weights,
            "witness_rivals": None if rivals is None else [result.classes[k] for k in rivals],
            "perfect_lines": self._lines(result.perfect_rows),
            "partial_lines": self._lines(result.partial_rows),
            "constant_levels": levels,
            "absent_classes": [asdict(each) for each in result.absent_classes],
            "infinite": self._coefficients(result.infinite),
            "remaining_infinite": self._coefficients(result.remaining_infinite),
            "aliased": result.aliased,
        }

    def _coefficients(self, found: tuple[InfiniteCoefficient, ...] | None) -> list[dict[str, Any]] | None:
        if found is None:
            return None
        return [
            {key: getattr(each, key) for key in ("name", "column", "level", "sign")}
            | ({} if each.outcome is None else {"outcome": each.outcome})
            | {"lines": self._lines(each.rows)}
            for each in found
        ]

    def _lines(self, rows: np.ndarray | None) -> list[int] | None:
        return None if rows is None else self.lines[rows].tolist()


@dataclass(frozen=True, eq=False, repr=False)
class Checked:
    """What was checked, and the verdict.

    Attributes
    ----------
    rows, dropped_rows : int
        The rows that were used, and those left out for a missing cell or label.
    counted_by : dict
        The columns that gave the "weight" and the "trials".
    left_out : tuple of str
        The table's columns that play no part.
    assumed : str or None
        What was assumed of a table that looks like counts.
    verdict : Comparison
        On the whole model.
    comparisons : tuple of Comparison
        For a multinomial model, the detail: one a class and one a pair. Otherwise only the `verdict`.
    undecided : str or None
        Why some comparisons have no result.
    """

    source: str
    line_word: str
    target: str
    family: Family
    classes: tuple[str, ...]
    rows: int
    dropped_rows: int
    counted_by: dict[str, str]
    left_out: tuple[str, ...]
    assumed: str | None
    fit_intercept: bool
    verdict: Comparison
    comparisons: tuple[Comparison, ...]
    undecided: str | None
    notices: tuple[str, ...]
    _labels: Labels | None
    _terms: Terms

    @property
    def headline(self) -> str:
        """Whether there is separation, and whether the estimate exists."""
        return "Separation: undecided." if self.verdict.result is None else self.verdict.result.headline

    @property
    def findings(self) -> tuple[str, ...]:
        """Sentences on what the verdict rests on, and what is to blame."""
        left_out = [f"Left out of the model: {listed(self.left_out, 40)}."] if self.left_out else []
        causes = () if self.verdict.result is None else self.verdict.result.findings()
        return (*([self.assumed] if self.assumed else []), *left_out, *causes)

    @property
    def advice(self) -> tuple[str, ...]:
        """Sentences on what to do next."""
        if (result := self.verdict.result) is None:
            return ()
        return tuple(advice(result, self._terms.design, self.rows, self.verdict.expected_by_chance))

    @property
    def terms(self) -> tuple[str, ...]:
        """The name of each column of the design, not counting an added intercept."""
        return self._terms.design.names

    @property
    def intercept_name(self) -> str:
        return self._terms.design.intercept_name

    @property
    def references(self) -> dict[str, str | None]:
        """For each categorical column, the level that has no term. None stands for the missing cells."""
        return self._terms.references

    @property
    def result(self) -> Separability:
        """The verdict on the whole model, with its proof."""
        if self.verdict.result is None:
            raise UndecidedError(self.undecided or "")
        return self.verdict.result

    def model(self) -> TableModel:
        """The separator, as a model that predicts from tables like this one and can be saved."""
        from rosenblatt.models.separator import linear_model  # a check alone needs no scikit-learn

        require_two_classes(self.classes)
        result, encoding = self.result, self._terms.encoding
        if encoding is None or self._labels is None:
            raise nothing_to_save()
        if result.coef is None:
            raise InputError("There is no separator to save. For a classifier all the same, use train.")
        coef = np.zeros(encoding.width)
        coef[self._terms.kept] = result.coef
        model = TableModel(linear_model(coef, result.intercept, [0, 1]), encoding, self._labels)
        predicted = model.decide(model.scores(encoding.encode(self._terms.rows)))
        if (predicted != self.verdict.is_positive).any():
            raise InputError(
                "The margin is too thin for a saved model. Subtract large offsets from the columns."
            )
        return model

    def to_json(self) -> dict[str, Any]:
        keys = ("source", "target", "family", "classes", "rows", "dropped_rows", "counted_by", "left_out")
        keys_too = ("terms", "references", "fit_intercept", "headline", "assumed", "notices")
        facts = {key: getattr(self, key) for key in (*keys, *keys_too)} | self.verdict.to_json()
        if len(self.comparisons) == 1:
            return facts
        return facts | {
            "against_rest": [each.to_json() for each in self.comparisons if each.negative is None],
            "pairs": [each.to_json() for each in self.comparisons if each.negative is not None],
        }


def nothing_to_save() -> InputError:
    """A model never holds a formula, which is code."""
    return InputError(
        "A separator is saved only for two classes and the table's own columns: not with ",
        Setting("formula"),
        ", ",
        Setting("trials"),
        " or counts.",
    )


def require_two_classes(classes: tuple[str, ...]) -> None:
    problem = f"A separator is saved for two classes, but the table has {len(classes)}. "
    if len(classes) > 2:
        raise InputError(problem, "Choose one against the rest with ", Setting("positive"), ".")
    if len(classes) < 2:
        raise InputError(problem, "Check ", Setting("target"), ".")


def _finite(number: float | None) -> float | None:
    return number if number is not None and math.isfinite(number) else None

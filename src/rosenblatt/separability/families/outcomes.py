"""What was observed in each row, as the comparisons that a separating model must not lose."""

from dataclasses import dataclass, replace
from typing import Any, Self, get_args

import numpy as np

from rosenblatt.errors import InputError
from rosenblatt.messages import Setting, listed
from rosenblatt.separability.clock import UndecidedError
from rosenblatt.separability.design import refuse_missing
from rosenblatt.separability.result import Family

MOST_COMPARISONS = 20_000_000


@dataclass(frozen=True, eq=False)
class OutcomeOrders:
    """Comparison k says that in `rows[k]`, the class `own[k]` scores no lower than `rivals[k]`.

    Classes go by their position in `classes`, and `rows` never descends. A row that was not observed has no
    comparison.
    """

    family: Family
    classes: tuple[Any, ...]
    rows: np.ndarray
    own: np.ndarray
    rivals: np.ndarray
    positive: Any = None
    are_plain: bool = False
    """Whether each row is one observation of one of two classes."""

    @classmethod
    def of_classes(cls, family: Family, classes: tuple[Any, ...], codes: np.ndarray) -> Self:
        """Set each row's class against every other or, if they are ordered, against its two neighbours."""
        rows, count = np.arange(len(codes)), len(classes)
        if count == 2:
            return cls(family, classes, rows, codes, 1 - codes, classes[1], are_plain=True)
        if family == "ordinal":
            rivals = codes[:, None] + np.array([-1, 1])
        elif len(codes) * count > MOST_COMPARISONS:
            raise UndecidedError(f"Undecided: {len(codes):,} rows of {count:,} classes are too many at once.")
        else:
            rivals = np.broadcast_to(np.arange(count), (len(codes), count))
        rows, places = np.nonzero((rivals >= 0) & (rivals < count) & (rivals != codes[:, None]))
        return cls(family, classes, rows, codes[rows], rivals[rows, places])

    @classmethod
    def of_trials(cls, successes: np.ndarray, failures: np.ndarray) -> Self:
        rows, own = np.nonzero(np.c_[failures > 0, successes > 0])
        return cls("binomial", ("failure", "success"), rows, own, 1 - own, "success")

    @classmethod
    def of_counts(cls, counts: np.ndarray) -> Self:
        """The likelihood of a zero rises as the score falls. Any other count pins the score on both sides."""
        rows, own = np.nonzero(np.c_[np.ones(len(counts), dtype=bool), counts > 0])
        return cls("poisson", (0, "above 0"), rows, own, 1 - own)

    def placed(self, rows: np.ndarray) -> Self:
        """These as the outcomes of some `rows` of a table of frequencies."""
        return replace(self, rows=rows[self.rows], are_plain=False)

    def perfect(self, strict: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The rows that have all of their comparisons among `strict`, and those that have only some."""
        total = np.bincount(self.rows)
        won = np.bincount(self.rows[strict], minlength=len(total))
        return np.flatnonzero((won > 0) & (won == total)), np.flatnonzero((won > 0) & (won < total))


def read_outcomes(
    y: Any, n_rows: int, sample_weight: Any, family: Family | None, positive: Any
) -> OutcomeOrders:
    """Read the arguments of `check_separability`."""
    check_family(family, positive)
    labels = np.asarray(y)
    two_columns = labels.shape == (n_rows, 2) and family in (None, "binomial") and positive is None
    if labels.shape not in ((n_rows,), (n_rows, 1)) and not two_columns:
        raise InputError(
            f"y must hold one label for each of the {n_rows:,} rows, but has shape {labels.shape}."
        )
    if n_rows == 0:
        raise InputError("There are no rows to check.")
    if not two_columns:
        refuse_missing(np.array(y, dtype=object).ravel() if isinstance(y, list) else labels.ravel(), "y")
    labels, observed = labels if two_columns else labels.ravel(), None
    if two_columns or family == "poisson":
        labels = _amounts(labels, "y")
    if sample_weight is not None:
        if np.shape(sample_weight) != (n_rows,):
            raise InputError(f"sample_weight must hold one number for each of the {n_rows:,} rows.")
        observed = np.flatnonzero(_amounts(np.asarray(sample_weight), "sample_weight"))
        labels = labels[observed]
    if not len(labels) or (two_columns and not labels.any()):
        raise InputError("There are no rows to check: every row has a weight of 0, or no trials.")
    if two_columns:
        outcomes = OutcomeOrders.of_trials(*labels.T)
    elif family == "poisson":
        outcomes = OutcomeOrders.of_counts(labels)
    elif family == "binomial" and positive is None and are_proportions(labels):
        outcomes = OutcomeOrders.of_trials(labels, 1 - labels)
    else:
        outcomes = _of_labels(labels, declared_order(y), family, positive)
    return outcomes if observed is None else outcomes.placed(observed)


def check_family(family: object, positive: object) -> None:
    if family not in (None, *get_args(Family)):
        raise InputError(Setting("family"), f" must be one of {listed(get_args(Family))}, not {family!r}.")
    if positive is not None and family not in (None, "binomial"):
        both = Setting("positive"), " makes two classes, so it does not go with ", Setting("family", family)
        raise InputError(*both, ".")


def are_proportions(numbers: np.ndarray) -> bool:
    return numbers.dtype.kind == "f" and bool(((numbers >= 0) & (numbers <= 1)).all() and (numbers % 1).any())


def declared_order(column: Any) -> list[Any]:
    """The categories of an ordered pandas categorical or a Polars Enum, and otherwise none."""
    dtype: Any = getattr(column, "dtype", None)
    ordered = getattr(dtype, "ordered", type(dtype).__name__ == "Enum")
    return dtype.categories.to_list() if ordered else []


def _amounts(cells: np.ndarray, place: str) -> np.ndarray:
    try:
        numbers = cells.astype(np.float64)
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"{place} must hold counts: numbers from 0 up, with none missing.") from None
    if (wrong := ~np.isfinite(numbers) | (numbers < 0)).any():
        row = np.nonzero(wrong)[0][0]
        raise InputError(f"{place}, row {row}: {numbers[wrong][0]:g} is not a count. Those run from 0 up.")
    return numbers


def _of_labels(labels: np.ndarray, order: list[Any], family: Family | None, positive: Any) -> OutcomeOrders:
    try:
        classes = sorted(set(labels.tolist())) if labels.dtype == object else list(np.unique(labels))
    except TypeError:
        raise InputError("The labels in y are of mixed types. Make them all numbers or all text.") from None
    classes = [
        label.item() if isinstance(label, np.number | np.bool_ | np.str_) else label for label in classes
    ]
    shown = ", ".join(map(repr, classes[:8])) + (", ..." if len(classes) > 8 else "")
    if family == "ordinal" and order:
        classes = [label for label in order if label in classes]
    if positive is None and len(classes) > 2:
        _check_many(classes, shown, family, bool(order))
        position = {label: k for k, label in enumerate(classes)}
        codes = np.array([position[label] for label in labels.tolist()])
        return OutcomeOrders.of_classes(family or "multinomial", tuple(classes), codes)
    if positive is None and classes not in ([0], [-1]):
        positive = classes[-1]
    elif positive not in classes and len(classes) > 1:
        raise InputError(f"positive={positive!r} is not among the labels. Choose from {shown}.")
    others = [label for label in classes if label != positive]
    negative = f"not {positive}" if len(others) != 1 else others[0]
    return OutcomeOrders.of_classes(
        family or "binomial", (negative, positive), (labels == positive).astype(np.intp)
    )


def _check_many(classes: list[Any], shown: str, family: Family | None, is_ordered: bool) -> None:
    problem = f"y has {len(classes):,} classes ({shown})"
    if family == "binomial":
        raise InputError(f"{problem}. Pick one against the rest with positive=.")
    if family is None and any(isinstance(label, float) and label % 1 for label in classes):
        raise InputError(f"{problem}, which look like measurements. Say what they are with family=.")
    if family == "ordinal" and not is_ordered and isinstance(classes[0], str):
        raise InputError(f"{problem}, in no known order. Pass numbers, or an ordered categorical.")

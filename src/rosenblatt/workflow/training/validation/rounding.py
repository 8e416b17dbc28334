"""Tell whoever may be checking the classic rule by hand that rounding has taken it another way."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import clone

from rosenblatt.messages import Message, Setting
from rosenblatt.models.classic import ClassicPerceptron
from rosenblatt.tables.model import TableModel
from rosenblatt.training.sources import InMemory, Source
from rosenblatt.workflow.training.recipe import Recipe

MOST_ROWS_BY_HAND = 100


def rounding_notices(recipe: Recipe, model: TableModel, rows: Source) -> list[str]:
    def refit(estimator: Any) -> Any:
        return replace(recipe, estimator=estimator).fit(model.encoding, rows)[0].estimator

    return compare_with_exact(model.estimator, rows.shape[0], refit) if isinstance(rows, InMemory) else []


def compare_with_exact(rounded: Any, n_rows: int, refit: Callable[[Any], Any]) -> list[str]:
    """Fit a small table again in exact decimals, and give a notice if the runs differ."""
    if n_rows > MOST_ROWS_BY_HAND or not isinstance(rounded, ClassicPerceptron) or rounded.exact:
        return []
    exact = refit(clone(rounded).set_params(exact=True, random_state=rounded._seed))
    ours, theirs = (np.c_[each.coef_, each.intercept_] for each in (rounded, exact))
    if np.array_equal(rounded.history_, exact.history_) and np.allclose(
        ours, theirs, 0, 1e-9 * abs(ours).max()
    ):
        return []
    cause = "Rounding turned a score of 0 into a tiny number, so this run differs from one worked by hand."
    return [Message(cause, " For that one, set ", Setting("exact", True), ".")]

"""The outcome and the design matrix that a formula gives. formulaic codes the factors, and names them."""

import math
import warnings
from collections import UserString
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from formulaic import Formula as Parsed
from formulaic.errors import DataMismatchWarning
from formulaic.materializers import PandasMaterializer
from formulaic.materializers.types import FactorValues
from formulaic.parser import types
from formulaic.transforms import C
from scipy import sparse

from rosenblatt.errors import InputError
from rosenblatt.messages import quoted
from rosenblatt.separability.design import MOST_DENSE_CELLS, Design, Factor
from rosenblatt.tables import limits
from rosenblatt.workflow.checking.formulas.evaluating import evaluate
from rosenblatt.workflow.checking.formulas.expressions import Expression
from rosenblatt.workflow.checking.formulas.functions import Levels
from rosenblatt.workflow.checking.formulas.parsing import Formula, Term, explained
from rosenblatt.workflow.checking.formulas.variables import Variable

INTERCEPT = "Intercept"


def response_values(
    formula: Formula, variables: Mapping[str, Variable], rows: np.ndarray, place: Callable[[int], str]
) -> list[np.ndarray]:
    with explained("evaluate"):
        found = [evaluate(response, variables, rows, place) for response in formula.responses]
    values = [own.values if isinstance(own, Levels) else own for own in found]
    if any(np.ndim(own) != 1 for own in values):
        raise InputError("The left of the formula must give one value for each row.")
    return values


def formula_design(
    formula: Formula, variables: Mapping[str, Variable], rows: np.ndarray, place: Callable[[int], str]
) -> tuple[Design, dict[str, str | None]]:
    """For `rows` of the table: the terms but for the intercept and offsets, and the reference levels."""
    with explained("evaluate"):
        values = {factor: evaluate(factor, variables, rows, place) for factor in formula.factors}
    categorical = {factor: cells for factor, own in values.items() if (cells := _levels_of(own)) is not None}
    _refuse_too_many(formula.terms, categorical)
    _refuse_lost_levels(formula.terms, categorical)
    cells, features = _model_matrix(formula, values, len(rows))
    names = [name for own in features for name in own]
    if not np.isfinite(cells.data).all():
        entries, k = cells.tocoo(), int(np.argmin(np.isfinite(cells.data)))
        raise InputError(
            f"{place(entries.row[k])}: the term {quoted(names[entries.col[k]])} is "
            f"{entries.data[k]}, as log(0) or a division by 0 would give. Change the term, or the row."
        )
    kept: list[int] = []
    levels: dict[int, tuple[str | None, str | None]] = {}
    factors, references = [], {}
    for term, own, end in zip(formula.terms, features, np.cumsum(list(map(len, features))), strict=True):
        # An offset shifts each score by a fixed amount, which makes no estimate finite or infinite.
        if term[0].is_offset:
            continue
        name = _name(term)
        found = [None if len(term) > 1 else _level(feature, name) for feature in own]
        levels.update(enumerate(((name, level) for level in found), len(kept)))
        kept += range(end - len(own), end)
        if all(part in categorical for part in term):
            factors.append(factor := _factor(name, [categorical[part] for part in term]))
            if len(term) == 1 and len(missing := set(factor.levels) - set(found)) == 1:
                references[name] = missing.pop()
    cells = cells[:, kept]
    cells.eliminate_zeros()
    is_small = np.prod(cells.shape) <= max(MOST_DENSE_CELLS, 2 * cells.nnz)
    matrix, single = cells.toarray() if is_small else cells, np.zeros(len(kept), dtype=bool)
    design = Design(matrix, None, tuple(names[j] for j in kept), levels, single, (*factors,), INTERCEPT)
    return design, dict(references)


def _model_matrix(
    formula: Formula, values: Mapping[Expression, Any], n_rows: int
) -> tuple[sparse.csr_array, list[list[str]]]:
    """Without the intercept, and with the names of each term's features."""
    # formulaic tells factors apart by their text, and a column may be called 1 or log(x).
    taken = {"1", *(factor.text for factor in values if factor.column is None)}
    texts = {f: f"`{f.text}`" if f.column is not None and f.text in taken else f.text for f in values}
    terms = [
        types.Term([types.Factor(texts[f], eval_method="lookup") for f in term]) for term in formula.terms
    ]
    intercept = [types.Term([types.Factor("1", eval_method="literal")])] * formula.has_intercept
    with explained("evaluate"), np.errstate(all="ignore"), warnings.catch_warnings():
        warnings.simplefilter("error", DataMismatchWarning)  # for rows outside the levels that C was given
        context = {texts[factor]: _for_formulaic(own) for factor, own in values.items()}
        matrix: Any = PandasMaterializer({"": np.zeros(n_rows)}, context).get_model_matrix(
            Parsed([*intercept, *terms]), output="sparse", na_action="ignore"
        )
    features = [own.columns for own in matrix.model_spec.structure[len(intercept) :]]
    return sparse.csr_array(matrix.__wrapped__[:, len(intercept) :], dtype=np.float64), features


def _name(term: Term) -> str:
    return ":".join(factor.text for factor in term)


def _levels_of(values: Any) -> np.ndarray | None:
    """Each row's level, if these are the values of a factor. True and false are, as in R."""
    if isinstance(values, Levels):
        return values.values
    return values if isinstance(values, np.ndarray) and values.dtype == bool and values.ndim == 1 else None


def _for_formulaic(values: Any) -> Any:
    if (cells := _levels_of(values)) is None:
        return values
    is_truth = not isinstance(values, Levels)
    factor = C(cells, levels=[False, True]) if is_truth else C(cells, *values.arguments, **values.keywords)

    def encoder(*arguments: Any, **keywords: Any) -> Any:
        encoded = factor.__formulaic_metadata__.encoder(*arguments, **keywords)
        # formulaic skips a level that is a `str` and starts with two underscores.
        names = [
            UserString(n) if isinstance(n, str) else n for n in encoded.__formulaic_metadata__.column_names
        ]
        plain = {"format": "{name}", "format_reduced": "{name}"} if is_truth and len(names) == 1 else {}
        return FactorValues(encoded, column_names=tuple(names), **plain)

    return FactorValues(factor, encoder=encoder)


def _refuse_too_many(terms: Sequence[Term], categorical: Mapping[Expression, np.ndarray]) -> None:
    sizes = {factor: len(set(cells.tolist())) for factor, cells in categorical.items()}
    for term in terms:
        if (count := math.prod(sizes.get(factor, 1) for factor in term)) > limits.MAX_COLUMNS:
            raise InputError(
                f"The term {quoted(_name(term))} has {count:,} combinations of levels, and the limit is "
                f"{limits.MAX_COLUMNS:,}. Make one column of those that occur, and use that."
            )


def _refuse_lost_levels(terms: Sequence[Term], categorical: Mapping[Expression, np.ndarray]) -> None:
    """R drops a factor's first level from a term if the rest of the term is part of any earlier one.

    That is a smaller model than the one written if the earlier term has a further number: x:z is not x.
    """
    sets = list(map(set, terms))
    for position, term in enumerate(terms):
        for factor in (factor for factor in term if factor in categorical and len(term) > 1):
            rest = tuple(other for other in term if other is not factor)
            extras = [earlier.difference(rest) for earlier in sets[:position] if earlier.issuperset(rest)]
            if extras and not any(extra <= categorical.keys() for extra in extras):
                raise InputError(
                    f"In the formula, R would leave a level of {quoted(factor.text)} out of the term "
                    f"{quoted(_name(term))}, and other programs would not. Add {quoted(_name(rest))}."
                )


def _level(feature: str, term: str) -> str | None:
    inside = feature.removeprefix(term)
    return inside[1:-1].removeprefix("T.") if inside.startswith("[") else None


def _factor(name: str, parts: Sequence[np.ndarray]) -> Factor:
    """The combinations of the parts' values that occur."""
    codes = np.zeros(len(parts[0]), dtype=np.intp)
    for part in parts:
        values, own = np.unique(part.astype(str) if part.dtype == object else part, return_inverse=True)
        _, firsts, codes = np.unique(codes * len(values) + own, return_index=True, return_inverse=True)
    levels = tuple(":".join(map(str, cell)) for cell in zip(*(part[firsts] for part in parts), strict=True))
    return Factor(name, levels, codes, is_interaction=len(parts) > 1)

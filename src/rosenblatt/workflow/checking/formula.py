"""A model formula, such as `y ~ a*b + C(id)`. formulaic expands its terms and codes its factors.

A formula is code, and comes only from the caller. The table's names and cells reach it only as data.
It means what it does in R, or is refused: `expressions` sees to that within a factor, and this between them.
"""

import keyword
import math
import re
import warnings
from collections import UserString
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from formulaic import Formula as Parsed
from formulaic.errors import DataMismatchWarning
from formulaic.materializers import PandasMaterializer
from formulaic.materializers.types import FactorValues
from formulaic.parser import DefaultFormulaParser, types
from formulaic.parser.algos.sanitize_tokens import sanitize_python_code
from formulaic.parser.algos.tokenize import tokenize
from formulaic.transforms import C
from scipy import sparse

from rosenblatt.errors import InputError
from rosenblatt.messages import Message, Setting, printable, quoted
from rosenblatt.separability.design import MOST_DENSE_CELLS, Design, Factor
from rosenblatt.tables import limits
from rosenblatt.workflow.checking.expressions import QUOTED, Expression, Levels
from rosenblatt.workflow.checking.variables import Variable

INTERCEPT = "Intercept"
_FROM_R = {
    r"\bcbind\s*\(": Message(
        "cbind is R's. Write successes + failures ~ x, or successes ~ x with ", Setting("trials", ...)
    ),
    r"\b(as\.)?(factor|ordered)\s*\(": "factor is R's. Write C(x) for a factor",
    r"%in%": "%in% is R's. Write a/b for b nested in a",
}
_OUTCOME = "The left of the formula must be the outcome, or successes + failures."

Term = tuple[Expression, ...]


@dataclass(frozen=True)
class Formula:
    responses: Sequence[Expression]
    """The outcome, or successes and failures."""
    terms: Sequence[Term]
    """Without the intercept."""
    has_intercept: bool

    @classmethod
    def parse(cls, text: str, names: Sequence[str], spare: Sequence[str], fit_intercept: bool) -> Self:
        """`names` are the table's columns, and `spare` those of them that a dot may stand for."""
        if not isinstance(text, str):
            raise InputError(Setting("formula"), ' must be text, such as "y ~ a + b".')
        _refuse_r(text)
        bare = _outside_calls(text)
        if bare.count("~") != 1 or not all(side.strip() for side in bare.split("~")):
            raise InputError("The formula needs the outcome, one ~, and the terms, as in y ~ a + b.")
        symbols = _Symbols(names)
        with _explained("read", _cure_for_keywords(text, names), symbols.spelled_out):
            left, _, right = " ".join(map(symbols.of_token, tokenize(text))).partition("~")
            if not re.fullmatch(r"v\d+(\+v\d+)?", left := re.sub(r"[ ()]", "", left)):
                raise InputError(_OUTCOME)
            _refuse_numbers(right)
            responses = [symbols.meanings[symbol] for symbol in left.split("+")]
            outcomes = {name for response in responses for name in response.columns}
            others = [symbols.of_column(name) for name in spare if name not in outcomes]
            # The parser only learns of a left side where it adds the intercept.
            context = {"__formulaic_variables_available__": others, "__formulaic_variables_used_lhs__": []}
            parsed: Any = Parsed(
                right, _parser=DefaultFormulaParser(include_intercept=fit_intercept), _context=context
            )
        terms = [tuple(symbols.meanings[f.expr] for f in term.factors) for term in parsed if term.degree]
        if any(len(term) > 1 and factor.is_offset for term in terms for factor in term):
            raise InputError("In the formula, an offset is part of an interaction. Add it by itself.")
        return cls(responses, terms, len(terms) < len(parsed))

    @property
    def outcome(self) -> str:
        return " + ".join(response.text for response in self.responses)

    @property
    def target(self) -> str | None:
        """The outcome, if it is simply a column."""
        return self.responses[0].column if len(self.responses) == 1 else None

    @property
    def factors(self) -> list[Expression]:
        return list(dict.fromkeys(factor for term in self.terms for factor in term))

    @property
    def predictors(self) -> list[str]:
        return list(dict.fromkeys(name for factor in self.factors for name in factor.columns))

    @property
    def outcome_columns(self) -> list[str]:
        return list(dict.fromkeys(name for response in self.responses for name in response.columns))

    def response_values(
        self, variables: Mapping[str, Variable], rows: np.ndarray, place: Callable[[int], str]
    ) -> list[np.ndarray]:
        with _explained("evaluate"):
            found = [response.values(variables, rows, place) for response in self.responses]
        values = [own.values if isinstance(own, Levels) else own for own in found]
        if any(np.ndim(own) != 1 for own in values):
            raise InputError("The left of the formula must give one value for each row.")
        return values

    def design(
        self, variables: Mapping[str, Variable], rows: np.ndarray, place: Callable[[int], str]
    ) -> tuple[Design, dict[str, str | None]]:
        """For `rows` of the table: the terms but for the intercept and offsets, and the reference levels."""
        with _explained("evaluate"):
            values = {factor: factor.values(variables, rows, place) for factor in self.factors}
        categorical = {
            factor: cells for factor, own in values.items() if (cells := _levels_of(own)) is not None
        }
        _refuse_too_many(self.terms, categorical)
        _refuse_lost_levels(self.terms, categorical)
        cells, features = self._model_matrix(values, len(rows))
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
        for term, own, end in zip(self.terms, features, np.cumsum(list(map(len, features))), strict=True):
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
        self, values: Mapping[Expression, Any], n_rows: int
    ) -> tuple[sparse.csr_array, list[list[str]]]:
        """Without the intercept, and with the names of each term's features."""
        # formulaic tells factors apart by their text, and a column may be called 1 or log(x).
        taken = {"1", *(factor.text for factor in values if factor.column is None)}
        texts = {f: f"`{f.text}`" if f.column is not None and f.text in taken else f.text for f in values}
        terms = [
            types.Term([types.Factor(texts[f], eval_method="lookup") for f in term]) for term in self.terms
        ]
        intercept = [types.Term([types.Factor("1", eval_method="literal")])] * self.has_intercept
        with _explained("evaluate"), np.errstate(all="ignore"), warnings.catch_warnings():
            warnings.simplefilter(
                "error", DataMismatchWarning
            )  # for rows outside the levels that C was given
            context = {texts[factor]: _for_formulaic(own) for factor, own in values.items()}
            matrix: Any = PandasMaterializer({"": np.zeros(n_rows)}, context).get_model_matrix(
                Parsed([*intercept, *terms]), output="sparse", na_action="ignore"
            )
        features = [own.columns for own in matrix.model_spec.structure[len(intercept) :]]
        return sparse.csr_array(matrix.__wrapped__[:, len(intercept) :], dtype=np.float64), features


class _Symbols:
    """A plain symbol for each factor, so that no name of a column can mean something to the parser."""

    def __init__(self, names: Sequence[str]) -> None:
        self.meanings: dict[str, Expression] = {}
        self._names, self._symbols = names, dict[tuple[str, str | None], str]()

    def of_token(self, token: Any) -> str:
        text, kind = token.token, token.kind.value
        if kind == "python":
            return self._of(Expression.of_code(sanitize_python_code(text), text, self._names))
        return self.of_column(text) if kind == "name" else text

    def of_column(self, name: str) -> str:
        return self._of(Expression.of_column(name, self._names))

    def _of(self, factor: Expression) -> str:
        symbol = self._symbols.setdefault((factor.text, factor.column), f"v{len(self._symbols)}")
        self.meanings.setdefault(symbol, factor)
        return symbol

    def spelled_out(self, message: str) -> str:
        return re.sub(
            r"\bv\d+\b", lambda found: getattr(self.meanings.get(found[0]), "text", found[0]), message
        )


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


def _refuse_numbers(right: str) -> None:
    """Of a right side in symbols. R and formulaic read `a:(1 + b)` and `(0 + a)` differently."""
    tokens, depth = ["+", *right.split(), "+"], 0
    for before, token, after in zip(tokens, tokens[1:], tokens[2:], strict=False):
        depth += (token in "([") - (token in ")]")
        is_intercept = token in ("0", "1") and not depth and set(before + after) <= set("+-")
        if re.match(r"\.?\d", token) and not is_intercept and before not in ("^", "**"):
            raise InputError(
                f"In the formula, the number {token} is part of a term. Write 0 + or - 1 outside any "
                "brackets, and arithmetic as I(2*x)."
            )


def _outside_calls(text: str) -> str:
    """With an x for each call and quotation. Within a call, as in I(a | b), the operators are Python's."""
    outside, in_call = "", []
    for token in re.findall(r"\w\(|.", QUOTED.sub("x", text), re.DOTALL):
        if token[-1] in "({":
            outside += "x" * (token != "(")
            in_call.append(token != "(")
        elif token in ")}":
            del in_call[-1:]
        elif not any(in_call):
            outside += token
    return outside


def _refuse_r(text: str) -> None:
    for pattern, cure in _FROM_R.items():
        if re.search(pattern, QUOTED.sub("x", text)):
            raise InputError("In the formula, ", cure, ".")
    if "|" in (outside := _outside_calls(text)):
        raise InputError(
            "In the formula, | is R's. Write fixed effects as terms: y ~ x + C(id). For a random effect "
            "such as (1 | id), check the other terms without it: its variance keeps its levels finite."
        )
    if re.search(r"-[\s+]*-", outside):
        raise InputError(
            "The formula has two minus signs in a row. Write + to add a term, and - to remove one."
        )
    if "%" in outside:
        raise InputError(
            "In the formula, % is R's. Write a remainder as I(a % b), and a quotient as I(a // b)."
        )
    if "~" in outside and "-" in outside.partition("~")[0]:
        raise InputError("In a formula, - removes a term. To subtract, write dead + I(n - dead) ~ x.")


def _cure_for_keywords(text: str, names: Sequence[str]) -> str:
    """A column such as `class` is a term as it stands, but within a call even backticks do not help."""
    word = next((word for word in re.findall(r"\w+", text) if word in names and keyword.iskeyword(word)), "")
    return word and f" {quoted(word)} is a word of Python's: within a call, write it as Q({word!r})."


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


@contextmanager
def _explained(verb: str, cure: str = "", spelled: Callable[[str], str] = str) -> Iterator[None]:
    try:
        yield
    except (MemoryError, InputError):
        raise
    except Exception as error:  # the caller's own code may raise anything
        reason = printable(spelled(str(error).strip().partition("\n")[0])[:300].rstrip("."))
        raise InputError(f"Cannot {verb} the formula: {reason}.{cure}") from None

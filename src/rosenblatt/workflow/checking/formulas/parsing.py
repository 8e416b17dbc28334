"""A model formula, such as `y ~ a*b + C(id)`. formulaic expands its terms.

A formula is code, and comes only from the caller. The table's names and cells reach it only as data.
It means what it does in R, or is refused: here, in `evaluating` for a factor, and in `coding` for a term.
"""

import keyword
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Self

from formulaic import Formula as Parsed
from formulaic.parser import DefaultFormulaParser
from formulaic.parser.algos.sanitize_tokens import sanitize_python_code
from formulaic.parser.algos.tokenize import tokenize

from rosenblatt.errors import InputError
from rosenblatt.messages import Message, Setting, printable, quoted
from rosenblatt.workflow.checking.formulas.expressions import QUOTED, Expression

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
        with explained("read", _cure_for_keywords(text, names), symbols.spelled_out):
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


@contextmanager
def explained(verb: str, cure: str = "", spelled: Callable[[str], str] = str) -> Iterator[None]:
    try:
        yield
    except (MemoryError, InputError):
        raise
    except Exception as error:  # the caller's own code may raise anything
        reason = printable(spelled(str(error).strip().partition("\n")[0])[:300].rstrip("."))
        raise InputError(f"Cannot {verb} the formula: {reason}.{cure}") from None

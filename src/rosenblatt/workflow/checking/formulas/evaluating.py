"""Work out the values of one factor of a formula.

The syntax is Python's and the meaning is R's. Where NumPy would quietly give another, this gives R's or
refuses: true and false count as 1 and 0, NaN never passes for false, and text never equals a number.
"""

import ast
import operator
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from formulaic.materializers.types import FactorValues

from rosenblatt.errors import InputError
from rosenblatt.messages import Setting, quoted
from rosenblatt.tables.encode.spelling import respellings
from rosenblatt.workflow.checking.formulas.expressions import LOGIC, ColumnNode, Expression, name_called
from rosenblatt.workflow.checking.formulas.functions import NAMES, Levels, as_numbers
from rosenblatt.workflow.checking.formulas.variables import Variable

_ARITHMETIC: dict[type, Callable[..., Any]] = {
    **{ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Div: operator.truediv},
    **{ast.Pow: operator.pow, ast.FloorDiv: operator.floordiv, ast.Mod: operator.mod},
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}
_COMPARISONS: dict[type, Callable[..., Any]] = {
    **{ast.Eq: operator.eq, ast.NotEq: operator.ne, ast.Lt: operator.lt, ast.LtE: operator.le},
    **{ast.Gt: operator.gt, ast.GtE: operator.ge},
}
_ASKS_FOR_NAN = re.compile(r"is(nan|na|null|finite)|not(na|null)|nan.*")


def evaluate(
    factor: Expression, variables: Mapping[str, Variable], rows: np.ndarray, place: Callable[[int], str]
) -> Any:
    """For these `rows` of the table: an array, `Levels`, or a basis. `place` names one of them."""
    if not factor.columns:
        raise InputError(f"In the formula, {quoted(factor.text)} names no column.")
    known = np.flatnonzero(np.all([variables[name].present for name in factor.columns], axis=0))
    evaluator = _Evaluator(factor.text, variables, known, np.searchsorted(known, rows), place)
    with np.errstate(all="ignore"):
        return evaluator.in_used_rows(evaluator.value(factor.tree))


@dataclass(frozen=True)
class _Evaluator:
    text: str
    variables: Mapping[str, Variable]
    known: np.ndarray
    """The rows of the table that have all the columns."""
    used: np.ndarray
    """The positions among those of the rows that are checked."""
    place: Callable[[int], str]

    def value(self, node: ast.AST | None, as_codes: bool = False) -> Any:
        """With `as_codes`, a column of text gives the numbers that it stands for, if it has any."""
        match node:
            case None:
                return None
            case ast.Constant(constant):
                return constant
            case ColumnNode(name):
                own = self.variables[name]
                cells = own.codes if as_codes and own.codes is not None else own.values
                return pd.Series(cells[self.known], name=name, dtype=cells.dtype)
            case ast.Name(name):
                return NAMES[name]
            case ast.Attribute(owner, name):
                return getattr(self.value(owner, as_codes and name != "str"), name)
            case ast.List(items) | ast.Tuple(items):
                found = [self.value(item, as_codes) for item in items]
                return found if isinstance(node, ast.List) else tuple(found)
            case ast.Dict(keys, items):
                return dict(zip(map(self.value, keys), map(self.value, items), strict=True))
            case ast.Slice(start, stop, step):
                return slice(*map(self.value, (start, stop, step)))
            case ast.Subscript(whole, part):
                return self._part(self.value(whole, as_codes), self.value(part))
            case ast.BinOp(left, op, right) if type(op) in _ARITHMETIC | LOGIC:
                return self._operation(op, [left, right])
            case ast.UnaryOp(op, operand) if type(op) in _ARITHMETIC | LOGIC:
                return self._operation(op, [operand])
            case ast.Compare(left, [op], [right]) if type(op) in _COMPARISONS:
                sides = [self.value(side, not _has_text([left, right])) for side in (left, right)]
                self._require_alike(*sides)
                return self._without_lost_nan(_COMPARISONS[type(op)](*sides), sides)
            case ast.Call():
                return self._call(node)
        raise self._error(
            "cannot be worked out row by row. Use &, | and ~, np.where(a, b, c) or x.isin([a, b])"
        )

    def _part(self, whole: Any, part: Any) -> Any:
        if isinstance(whole, pd.Series) and isinstance(part, int | slice):
            raise self._error("picks rows by number, which R and Python count differently. Write the value")
        return whole[part]

    def _operation(self, op: ast.AST, nodes: Sequence[ast.expr]) -> Any:
        operands = [self.value(node, not _has_text(nodes)) for node in nodes]
        if isinstance(op, ast.Add) and all(map(_is_text, operands)):
            return operator.add(*operands)
        if any(map(_is_text, operands)):
            raise self._error("does arithmetic or logic on text. Compare it first, as in (sex == 'male')")
        if type(op) in LOGIC:
            return self._without_lost_nan(LOGIC[type(op)](*(own != 0 for own in operands)), operands)
        return _ARITHMETIC[type(op)](*map(as_numbers, operands))

    def _call(self, node: ast.Call) -> Any:
        name, given = name_called(node), [*node.args, *(keyword.value for keyword in node.keywords)]
        # `C(region)` wants the labels, and `C(region, Treatment(2))` or `log(region)` the codes.
        as_codes = not _has_text(given) and (name not in ("C", "I") or _has_number(given[1:]))
        function = self.value(node.func, as_codes)
        arguments = [self.value(argument, as_codes) for argument in node.args]
        keywords = {str(keyword.arg): self.value(keyword.value, as_codes) for keyword in node.keywords}
        owner = getattr(function, "__self__", None)
        inputs = [*[owner] * isinstance(owner, pd.Series | np.ndarray), *arguments]
        if isinstance(function, np.ufunc):
            if len(arguments) > function.nin:  # NumPy would write its result into the last
                raise self._error(f"gives {name} too many arguments")
            if not name.startswith(("logical", "bitwise", "invert")):
                arguments = list(map(as_numbers, arguments))
        if name in ("isin", "eq", "ne", "equal", "not_equal") and len(inputs) > 1:
            for item in inputs[1] if isinstance(inputs[1], list | tuple) else inputs[1:2]:
                self._require_alike(inputs[0], item)
        if function is np.where and arguments:
            self._refuse_nan(arguments[0])
        result = function(*arguments, **keywords)
        return result if _ASKS_FOR_NAN.fullmatch(name) else self._without_lost_nan(result, inputs)

    def _require_alike(self, first: Any, second: Any) -> None:
        if _is_text(first) != _is_text(second):
            raise self._error(
                "compares text with a number or a truth value. Put text in quotes, and nothing else; "
                "a date is a number of days since 1970"
            )
        for cells, word in ((first, second), (second, first)):
            if isinstance(word, str) and isinstance(cells, pd.Series):
                levels = list(cells.unique())
                if word not in levels and (fit := respellings([word], levels).get(word)):
                    raise self._error(
                        f"has {quoted(word)}, which the column spells {quoted(fit)}. Write that"
                    )

    def _without_lost_nan(self, result: Any, inputs: Sequence[Any]) -> Any:
        """Only floats, row for row, can pass a NaN on."""
        if isinstance(result, Levels | dict) or np.ndim(result) == 0 or np.asarray(result).dtype.kind != "f":
            for each in inputs:
                self._refuse_nan(each)
        return result

    def _refuse_nan(self, values: Any) -> None:
        is_column = isinstance(values, pd.Series | np.ndarray) and values.shape == self.known.shape
        if is_column and (undefined := np.asarray(pd.isna(values))[self.used]).any():
            raise InputError(
                f"{self.place(int(np.argmax(undefined)))}: part of {quoted(self.text)} has no value, as "
                "log(-1) or 0/0 has none. Change the term, or the row."
            )

    def in_used_rows(self, values: Any) -> Any:
        if isinstance(values, Levels):
            return Levels(self._as_levels(values.values), values.arguments, values.keywords)
        if isinstance(values, FactorValues):
            return FactorValues(self.in_used_rows(values.__wrapped__), values.__formulaic_metadata__)
        if isinstance(values, dict):
            return {key: self.in_used_rows(column) for key, column in values.items()}
        if np.shape(values)[:1] != self.known.shape:
            raise self._error("must give one value for each row")
        cells, is_cut = np.asarray(values)[self.used], getattr(values, "dtype", None) == "category"
        if cells.dtype.kind in "iuf" and not is_cut:
            return cells.astype(np.float64)
        self._refuse_nan(values)
        return cells if cells.dtype == bool else Levels(cells, (), {})

    def _as_levels(self, values: Any) -> np.ndarray:
        """Whole numbers name their levels with no decimal point."""
        if isinstance(cells := self.in_used_rows(values), Levels):
            return cells.values
        if cells.dtype.kind != "f" or not (cells % 1 == 0).all():
            return cells
        if (abs(cells) >= 2.0**53).any():
            cure = Setting("categorical", [name] if (name := getattr(values, "name", None)) else ...)
            raise InputError(f"{quoted(self.text)} has codes too long for numbers. Pass ", cure, ".")
        return cells.astype(np.int64)

    def _error(self, problem: str) -> InputError:
        return InputError(f"In the formula, {quoted(self.text)} {problem}.")


def _constants(nodes: Sequence[ast.expr]) -> list[Any]:
    """Those that stand in these places, alone, in a list, or as the reference level of a contrast."""
    found: list[Any] = []
    for node in nodes:
        match node:
            case ast.Constant(constant):
                found.append(constant)
            case ast.List(items) | ast.Tuple(items):
                found += _constants(items)
            case ast.Dict(keys):
                found += _constants([key for key in keys if key])
            case ast.Call() if name_called(node).lower() in ("treatment", "sas"):
                found += _constants([*node.args, *(keyword.value for keyword in node.keywords)])
    return found


def _has_text(nodes: Sequence[ast.expr]) -> bool:
    return any(isinstance(constant, str) for constant in _constants(nodes))


def _has_number(nodes: Sequence[ast.expr]) -> bool:
    return any(type(constant) in (int, float) for constant in _constants(nodes))


def _is_text(values: Any) -> bool:
    return np.asarray(values).dtype.kind in "OUS"

"""One factor of a formula, such as `age` or `I(log(x) > 0)`: its syntax, and the columns that it reads."""

import ast
import difflib
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from rosenblatt.errors import InputError
from rosenblatt.messages import listed, quoted
from rosenblatt.workflow.checking.formulas.functions import NAMES

QUOTED = re.compile(r"""`[^`]*`|"[^"]*"|'[^']*'""")
LOGIC: dict[type, Callable[..., Any]] = {
    ast.BitAnd: np.logical_and,
    ast.BitOr: np.logical_or,
    ast.Invert: np.logical_not,
}


@dataclass(frozen=True, eq=False)
class Expression:
    text: str
    tree: ast.expr
    """In which each column is a `ColumnNode`."""

    @classmethod
    def of_column(cls, name: str, names: Sequence[str]) -> Self:
        return cls(name, ColumnNode.called(name, names))

    @classmethod
    def of_code(cls, text: str, code: str, names: Sequence[str]) -> Self:
        def untick(found: re.Match[str]) -> str:
            return f"Q({found[0][1:-1]!r})" if found[0][0] == "`" else found[0]

        tree = ast.parse(QUOTED.sub(untick, code).strip(), mode="eval").body
        return cls(text, _ColumnFinder(text, names).visit(tree))

    @property
    def column(self) -> str | None:
        """Its name, if it is simply a column."""
        return self.tree.name if isinstance(self.tree, ColumnNode) else None

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(node.name for node in ast.walk(self.tree) if isinstance(node, ColumnNode)))

    @property
    def is_offset(self) -> bool:
        return name_called(self.tree) == "offset"


class ColumnNode(ast.expr):
    _fields = __match_args__ = ("name",)
    name: str

    @classmethod
    def called(cls, name: str, names: Sequence[str]) -> Self:
        if name in names:
            return cls(name=name)  # type: ignore[call-arg]
        starts = [other for other in names if other.casefold().startswith(name.casefold())]
        cure = f"The columns are {listed(names, 20)}"
        if close := starts or difflib.get_close_matches(name, names, 1):
            ticks = "" if close[0].isidentifier() else ", which goes between backticks"
            cure = f"The closest is {quoted(close[0])}{ticks}"
        raise InputError(f"The formula names {quoted(name)}, which is not a column. {cure}.")


class _ColumnFinder(ast.NodeTransformer):
    """A name is a function where it is called, and else a column. As in R, it may have dots in it."""

    def __init__(self, text: str, names: Sequence[str]) -> None:
        self._text, self._names = text, names

    def visit_Name(self, node: ast.Name) -> ast.AST:
        is_column = node.id in self._names or node.id not in NAMES
        return ColumnNode.called(node.id, self._names) if is_column else node

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        if (dotted := ast.unparse(node)) in self._names:
            return ColumnNode.called(dotted, self._names)
        return self._with_owner(node)

    def _with_owner(self, node: ast.Attribute) -> ast.Attribute:
        if getattr(node.value, "id", "") not in ("np", "contr"):
            node.value = self.visit(node.value)
        return node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        match node:
            case ast.Call(ast.Name("Q"), [ast.Constant(name)]):
                return ColumnNode.called(str(name), self._names)
            case ast.Call(ast.Name(name)) if name not in NAMES:
                raise InputError(
                    f"The formula calls {quoted(name)}, which is not known. There are C, I, log, exp, "
                    "sqrt, poly, bs, center, scale and offset, and NumPy's functions as np.NAME."
                )
            case ast.Call(ast.Attribute() as method):
                self._with_owner(method)
        node.args, node.keywords = list(map(self.visit, node.args)), list(map(self.visit, node.keywords))
        return node

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        if isinstance(node.op, ast.BitXor):
            raise InputError(f"In the formula, {quoted(self._text)} has R's ^. Write a power as x**2.")
        return self.generic_visit(node)

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        """Python reads `x > 0 & flag` as `x > (0 & flag)`, and `~x > 0` as `(~x) > 0`."""
        sides = node.left, *node.comparators
        if len(sides) > 2 or any(type(getattr(side, "op", None)) in LOGIC for side in sides):
            raise InputError(
                f"In the formula, {quoted(self._text)} needs brackets around each comparison, "
                "as in (a > 0) & (b > 0)."
            )
        return self.generic_visit(node)


def name_called(node: ast.AST) -> str:
    match node:
        case ast.Call(ast.Name(name) | ast.Attribute(attr=name)):
            return name
    return ""

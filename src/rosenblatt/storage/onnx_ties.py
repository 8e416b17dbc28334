"""The scores of a textbook rule in ONNX. Its small steps make ties common, and the last bit decides them."""

from functools import reduce
from typing import Any

import numpy as np

from rosenblatt.predictors.line import DecimalWeights, Weights
from rosenblatt.storage.onnx_columns import Graph
from rosenblatt.storage.onnx_scores import Node

MOST_ORDERED = 2**12
"""Weights. An ordered sum holds a product for each of them and each row."""
_LANES = 4


def tie_keeping_nodes(line: Weights, features: str, sparse: bool) -> tuple[dict[str, np.ndarray], list[Node]]:
    """`scoring_nodes` for a line, which sums as the library does, and applies `with_exact_ties`."""
    graph = Graph("line_")
    coef, intercept = np.asarray(line.coef, np.float64), np.asarray(line.intercept, np.float64)
    if coef.size > MOST_ORDERED:
        sums = graph.add("MatMul", features, coef.T)
    else:
        products = graph.add("Mul", graph.add("Unsqueeze", features, [2]), coef.T)
        sums = _in_turn(graph, products) if sparse else _by_lanes(graph, products, coef.shape[1])
    scores = graph.add("Add", sums, intercept)
    if isinstance(line, DecimalWeights):
        sizes = graph.add("Add", graph.add("MatMul", graph.add("Abs", features), abs(coef.T)), abs(intercept))
        rounding = graph.add("Mul", sizes, (coef.shape[1] + 2) * np.finfo(float).eps)
        scores = graph.add("Where", graph.add("LessOrEqual", graph.add("Abs", scores), rounding), 0.0, scores)
    return graph.constants, [*graph.nodes, ("Identity", [scores], "scores", {})]


def _in_turn(graph: Graph, terms: str) -> str:
    """The sum along the second axis, from first to last."""
    return graph.add("Gather", graph.add("CumSum", terms, 1), -1, axis=1)


def _by_lanes(graph: Graph, products: str, width: int) -> str:
    """As `models.base.plain.line_scores` sums a dense row."""

    def part(terms: str, places: Any) -> str:
        return graph.add("Gather", terms, places, axis=1)

    def plus(one: str, other: str) -> str:
        return graph.add("Add", one, other)

    long, short = width - width % (4 * _LANES), width - width % _LANES
    registers = [part(products, np.arange(first, first + _LANES)) for first in range(long, short, _LANES)]
    if long:
        four = _in_turn(graph, part(products, np.arange(long).reshape(-1, 4, _LANES)))
        a, b, c, d = (part(four, place) for place in range(4))
        registers.insert(0, plus(plus(a, b), plus(c, d)))
    sums = [_in_turn(graph, part(products, np.arange(short, width)))] if short < width else []
    if registers:
        lanes = reduce(plus, registers)
        halves = plus(part(lanes, [0, 1]), part(lanes, [2, 3]))
        sums.append(plus(part(halves, 0), part(halves, 1)))
    return reduce(plus, sums)

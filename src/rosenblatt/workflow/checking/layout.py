"""The result of a table's check, laid out as its summary."""

import math
from collections.abc import Sequence
from fractions import Fraction
from itertools import pairwise

import numpy as np

from rosenblatt.display import JSON, Displayed, Grid, Layout
from rosenblatt.messages import Message, Setting, counted, listed, quoted
from rosenblatt.separability import Separability
from rosenblatt.separability.wording import LIMITS, term_name
from rosenblatt.workflow.checking.result import Checked, Comparison

MOST_TERMS = 40
MOST_LINES = 13
_OFFSETS = "none: it cancels an infinite term in other rows"
_CLAIMS = {
    "multinomial": "the rows' leads over the rival classes add up to 0 under any coefficients",
    "ordinal": "the rows' leads over the cuts to the rival classes add up to 0 under any coefficients",
}


class TableCheck(Displayed, Checked):
    """What `check` returns. It has the attributes of `Checked`, and prints as the command's summary."""

    def layout(self) -> Layout:
        return _lay_out_check(self)


def _lay_out_check(found: Checked) -> Layout:
    """The verdict, what to do about it, what was checked, and the proof."""
    verdict, result = found.verdict, found.verdict.result
    yield found.headline
    yield from found.findings
    if result is not None and verdict.expected_by_chance and verdict.negative is not None:
        yield (
            f"With so few rows for the terms, separation is to be expected: {result.chance:.0%} of all "
            "labellings of rows in general position are separable (Cover's theorem)."
        )
    if advice := found.advice:
        yield ""
        yield "What next:"
        yield from (Message("  - ", line) for line in advice)
    yield from _lay_out_model(found)
    if result is not None:
        yield ""
        if result.exact and found.family != "poisson":  # an inexact one is among the findings
            yield result.summary
        if result.separable:
            yield from _lay_out_separator(found, result)
        else:
            yield from _lay_out_separated(found, result)
            yield from _lay_out_witness(found, result)
    if len(found.comparisons) > 1:
        yield from _lay_out_many(found)


def _lay_out_model(found: Checked) -> Layout:
    left_out = f", leaving out {found.dropped_rows:,} incomplete" if found.dropped_rows else ""
    roles = "".join(f", with the {role} in {quoted(name)}" for role, name in found.counted_by.items())
    yield ""
    yield f"Used {counted(found.rows, 'row')} of {found.source}{left_out}{roles}."
    verdict = found.verdict
    if verdict.positive is not None:
        against = "only" if verdict.negative is None else f"(positive) against {quoted(verdict.negative)}"
        outcome = f"{quoted(verdict.positive)} {against}"
    elif found.family == "ordinal":
        outcome = f"{len(found.classes)} classes, in the order {listed(found.classes, MOST_TERMS)}"
    elif found.classes:
        outcome = f"{len(found.classes)} classes, with {quoted(found.classes[0])} as the reference"
    else:
        outcome = "counts" if found.family == "poisson" else "successes against failures"
    yield f"Target {quoted(found.target)}: {outcome}"
    intercept = "with an intercept" if found.fit_intercept else "with no intercept added"
    intercept = "with cuts" if found.family == "ordinal" and len(found.classes) > 2 else intercept
    most = MOST_TERMS if len(found.terms) <= MOST_TERMS else MOST_LINES
    yield f"Terms ({len(found.terms):,}, {intercept}): {listed(found.terms, most) or 'none'}"
    if found.references:
        levels = [f"{column}={level or '(missing)'}" for column, level in found.references.items()]
        yield f"Reference levels: {listed(levels, MOST_TERMS)}"


def _lay_out_weights(found: Checked, result: Separability) -> Layout:
    assert result.coef is not None
    names, weights = list(found.terms), np.atleast_2d(result.coef).T
    if result.cuts is not None:
        claim = "on every row, this score lies between the cuts on each side of its class"
        names += [f"cut {lower}|{upper}" for lower, upper in pairwise(found.classes)]
        weights = np.r_[weights, result.cuts[:, None]]
    else:
        positive = found.verdict.positive
        claim = f"this score is above 0 on every {quoted(positive or 'success')} row, below 0 on the rest"
        claim = "this score is below 0 on every row" if found.family == "poisson" else claim
        claim = (
            "on every row, its own class has the highest of these scores" if result.coef.ndim == 2 else claim
        )
        if found.fit_intercept:
            names, weights = [found.intercept_name, *names], np.vstack([result.intercept, weights])
    if len(names) > MOST_TERMS or weights.shape[1] > MOST_LINES:
        yield Message(f"The separator has {weights.size:,} weights, which ", JSON, " lists.")
        return
    yield f"Proof: {claim}."
    # Rounded only as far as the rounded weights are proved to separate.
    style = f".{result.digits}g" if result.digits else ""
    rows = [
        (name, *(format(w + 0, style) for w in own))
        for name, own in zip(names, weights.tolist(), strict=True)
    ]
    header = ("term", *(found.classes if result.coef.ndim == 2 else ["weight"]))
    yield Grid(header, rows)


def _lay_out_separator(found: Checked, result: Separability) -> Layout:
    yield from _lay_out_weights(found, result)
    comparison = found.verdict
    if comparison.positive is None and result.margin is None:
        if found.family == "multinomial":
            yield "A perceptron that takes the class with the highest score can get every row right."
        return
    if result.margin is None or result.support_rows is None or result.mistake_bound is None:
        cure = Setting("margin", True)
        yield ""
        yield Message("For the widest margin, and a bound on the classic rule's updates, pass ", cure, ".")
        return
    yield ""
    if math.isfinite(result.margin):
        yield (
            f"Widest margin: {result.margin:.6g}, at {_places(found, comparison.lines[result.support_rows])}."
        )
    bound = f"{result.mistake_bound:,.0f}" if result.mistake_bound < 1e12 else f"{result.mistake_bound:.3g}"
    yield f"From a zero start, the classic rule needs at most {bound} updates (Novikoff's bound)."


def _lay_out_separated(found: Checked, result: Separability) -> Layout:
    lines = found.verdict.lines
    if len(result.perfect_rows):
        yield f"Predicted perfectly: {_places(found, lines[result.perfect_rows])}."
    if len(result.partial_rows):
        yield f"With some class ruled out: {_places(found, lines[result.partial_rows])}."
    # Behind many constant levels, a list of their terms would only hide the rest.
    is_short = len(result.infinite or ()) <= MOST_LINES or not result.constant_levels
    if infinite := result.infinite if is_short else result.remaining_infinite:
        yield ""
        yield f"{'These' if is_short else 'Without the constant levels, these'} coefficients are infinite:"
        rows = [
            (term_name(each), LIMITS[each.sign], _places(found, lines[each.rows]) or _OFFSETS)
            for each in infinite[:MOST_TERMS]
        ]
        yield Grid(("term", "estimate", "separated rows in which it is not 0"), rows, left=(0, 1, 2))
        if len(infinite) > MOST_TERMS:
            yield _and_more(len(infinite))


def _lay_out_witness(found: Checked, result: Separability) -> Layout:
    assert result.witness_rows is not None and result.witness_weights is not None
    assert result.witness_rivals is not None
    if found.family == "poisson":  # any count above 0 would be one
        return
    is_binary = len(result.classes) == 2
    claim = f"the rows of the two classes have the same weighted {'mean' if found.fit_intercept else 'sum'}"
    if not result.exact:
        yield f"With these weights, {claim if is_binary else _CLAIMS[found.family]}, to within rounding."
    elif is_binary:
        yield ""
        yield (
            f"Proof that no hyperplane gets every row right: with these weights, {claim}. "
            "A separator would have to put that point on both of its sides."
        )
    else:
        yield ""
        yield f"Proof that no model gets every row right: with these weights, {_CLAIMS[found.family]}."
    names = [str(result.classes[1 - k if is_binary else k]) for k in result.witness_rivals]
    lines = found.verdict.lines[result.witness_rows]
    rows = [
        (str(line), name, _weight(weight))
        for line, name, weight in zip(lines, names, result.witness_weights, strict=True)
    ]
    yield Grid((found.line_word, "class" if is_binary else "rival", "weight"), rows[:MOST_TERMS], left=(1, 2))
    if len(rows) > MOST_TERMS:
        yield _and_more(len(rows))


def _lay_out_many(found: Checked) -> Layout:
    if found.family == "multinomial" and (joint := found.verdict.result) is not None:
        outcome = "converges" if joint.separable else "cannot put every row's own class strictly ahead"
        yield ""
        yield f"On these rows and terms, the perceptron's argmax rule {outcome}."
    yield ""
    yield "In detail, two sides at a time. These do not decide the verdict above."
    rows = [_table_row(each) for each in found.comparisons]
    header = ("class", "against", "rows", "verdict", "margin" if any(row[-1] for row in rows) else "")
    yield Grid(header, rows, left=(0, 1, 3))
    if any(each.expected_by_chance for each in found.comparisons):
        yield "* With so few rows for the terms, separation is to be expected (Cover's theorem)."
    yield ""
    yield Message("For the proof of one class against the rest, name it with ", Setting("positive"), ".")


def _table_row(comparison: Comparison) -> Sequence[str]:
    result = comparison.result
    if result is None:
        verdict = "undecided"
    elif result.separable:
        verdict = "separable"
    else:
        verdict = f"not separable: {result.kind}" if result.exact else "touch within rounding"
    return (
        str(comparison.positive),
        "the rest" if comparison.negative is None else comparison.negative,
        f"{len(comparison.lines):,}",
        verdict + " *" * comparison.expected_by_chance,
        "" if result is None or result.margin is None else f"{result.margin:.4g}",
    )


def _and_more(count: int) -> Message:
    return Message(f"  and {count - MOST_TERMS:,} more, which ", JSON, " lists")


def _places(found: Checked, lines: np.ndarray) -> str:
    more = f" and {len(lines) - MOST_LINES:,} more" if len(lines) > MOST_LINES else ""
    numbers = ", ".join(map(str, lines[:MOST_LINES]))
    return f"{found.line_word}{'s' * (len(lines) > 1)} {numbers}{more}" if len(lines) else ""


def _weight(weight: Fraction) -> str:
    return str(weight) if weight.denominator < 10**6 else f"about {float(weight):.4g}"

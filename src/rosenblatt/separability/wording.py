"""A verdict and its causes in plain sentences, for a terminal or a notebook."""

import html
from collections.abc import Iterable, Iterator, Sequence

from rosenblatt.messages import counted, listed, printable, quoted
from rosenblatt.separability.causes.records import AbsentClass, ConstantLevel, Culprits, InfiniteCoefficient

MODELS = {
    "binomial": "logit",
    "multinomial": "multinomial logit",
    "ordinal": "ordered logit",
    "poisson": "Poisson",
}
LIMITS = {"+": "+infinity", "-": "-infinity", "either": "infinite, either sign", "unknown": "infinite"}
MOST_NAMED = 8


def term_name(coefficient: InfiniteCoefficient) -> str:
    return (
        coefficient.name if coefficient.outcome is None else f"{coefficient.name} for {coefficient.outcome}"
    )


def as_html(sentences: Iterable[str]) -> str:
    first, *rest = (html.escape(printable(sentence)) for sentence in sentences)
    items = "".join(f"<li>{sentence}</li>" for sentence in rest)
    # Notebooks would set what lies between two dollar signs as mathematics.
    return f'<div class="tex2jax_ignore mathjax_ignore"><p><b>{first}</b></p><ul>{items}</ul></div>'


def of_culprits(culprits: Culprits, family: str) -> Iterator[str]:
    sides = "the counts, which are all 0" if family == "poisson" else "the classes"
    if len(culprits.alone) == 1:
        yield f"{quoted(culprits.alone[0])} alone separates {sides}."
    elif culprits.alone:
        yield f"Each of these alone separates {sides}: {listed(culprits.alone, 40)}."
    elif not culprits.columns:
        same = "Every count is 0" if family == "poisson" else "There is only one class"
        yield f"{same}, which the intercept alone predicts."
    else:
        together = f"These {len(culprits.columns):,} columns together separate {sides}"
        if culprits.finished:
            yield f"{together}, and none can be spared: {listed(culprits.columns, 40)}."
            yield "No column does it alone."
        else:
            yield f"{together}: {listed(culprits.columns)}. Fewer may do, but the search would take too long."


def of_rows(count: int, partly: int, family: str) -> Iterator[str]:
    if count:
        zero = ", with a fitted count of 0" if family == "poisson" else ""
        yield f"{counted(count, 'row is', 'rows are')} predicted perfectly{zero}."
    if partly:
        ruled_out = "a class next to the row's own" if family == "ordinal" else "some class"
        yield f"In {counted(partly, 'more row' if count else 'row')}, {ruled_out} gets a probability of 0."


def of_levels(constant: Sequence[ConstantLevel], absent: Sequence[AbsentClass]) -> Iterator[str]:
    by_column: dict[str, list[ConstantLevel]] = {}
    for each in constant:
        by_column.setdefault(each.column, []).append(each)
    yield from (_constant(column, levels) for column, levels in by_column.items())
    if cells := [f"{quoted(each.outcome)} with {each.column}={each.level}" for each in absent]:
        yield f"Never observed: {_some(cells)}."


def of_infinite(remaining: Sequence[InfiniteCoefficient] | None, after_levels: bool, exact: bool) -> str:
    if remaining is None:
        cause = "design is too large" if exact else "gap is too thin"
        return f"The {cause} to name the infinite coefficients."
    if not remaining:
        return "Nothing else is separated."
    start = "Without those levels, these are still infinite" if after_levels else "Infinite"
    terms = [f"{term_name(each)} ({LIMITS[each.sign]})" for each in remaining]
    return f"{start}: {_some(terms)}."


def of_aliased(names: Sequence[str]) -> str:
    return f"Aliased (constant, or made up of earlier terms): {listed(names, MOST_NAMED)}"


def _constant(column: str, levels: Sequence[ConstantLevel]) -> str:
    first = [each for each in levels if each.at_once]
    shown, later = first or levels, len(levels) - len(first) if first else 0
    verb = "never varies" if len(shown) == 1 else "never vary"
    start = f"{counted(len(shown), 'cell' if levels[0].is_cell else 'level')} of {column} {verb}"
    if not first:
        start += " once the other constant levels are left out"
    names = _some(
        [f"{'' if each.is_cell else column + '='}{each.level} (always {each.outcome})" for each in shown], 3
    )
    more = f" Without the constant levels, {later:,} more of its levels turn constant." if later else ""
    return f"{start}, in {counted(sum(len(each.rows) for each in shown), 'row')}: {names}.{more}"


def _some(items: Sequence[str], most: int = MOST_NAMED) -> str:
    return ", ".join(items[:most]) + (f" and {len(items) - most:,} more" if len(items) > most else "")

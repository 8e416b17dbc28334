"""`rosenblatt check`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from rosenblatt.cli import terminal
from rosenblatt.cli.options import (
    Data,
    EscapeFormulas,
    Json,
    Positive,
    column_flags,
    flag,
    reading_flags,
    takes,
)
from rosenblatt.cli.spelling import with_flags
from rosenblatt.destinations import check_destinations

if TYPE_CHECKING:
    from rosenblatt.tables import ColumnOptions, ReadOptions


@takes(columns=column_flags, reading=reading_flags)
def check(
    data: Data,
    columns: "ColumnOptions",
    reading: "ReadOptions",
    formula: Annotated[
        str | None, flag(metavar="'Y ~ TERMS'", help="The model, as in 'y ~ a*b + C(id)'.")
    ] = None,
    family: Annotated[
        Literal["binomial", "multinomial", "ordinal", "poisson"] | None,
        flag(
            metavar="NAME", help="binomial, multinomial, ordinal or poisson. Default: one of the first two."
        ),
    ] = None,
    weight: Annotated[str | None, flag(metavar="COL", help="How often each row was observed.")] = None,
    trials: Annotated[
        str | None, flag(metavar="COL", help="The target counts successes out of these.")
    ] = None,
    order: Annotated[
        list[str] | None,
        flag(metavar="A,B,C", help="Ordinal classes from the lowest up. Or repeat the flag."),
    ] = None,
    mark: Annotated[
        Path | None, flag(metavar="FILE", help="Write the table with its perfectly predicted rows marked.")
    ] = None,
    escape_formulas: EscapeFormulas = True,
    positive: Positive = None,
    missing: Annotated[
        Literal["drop", "fill"],
        flag(metavar="drop|fill", help="What to do with incomplete rows. Default: drop."),
    ] = "drop",
    intercept: Annotated[bool, flag(help="Whether the hyperplane may miss the origin. Default: yes.")] = True,
    margin: Annotated[
        bool, flag("--margin", help="Find the widest separator, and bound the classic rule's updates.")
    ] = False,
    output: Annotated[
        Path | None, flag("--output", "-o", metavar="MODEL", help="Save the separator as a model.")
    ] = None,
    time_limit: Annotated[float, flag(metavar="SECONDS", help="When to give up. Default: 600.")] = 600,
    as_json: Json = False,
) -> None:
    """Prove whether a hyperplane separates the classes, and whether a logit estimate exists."""
    from rosenblatt.separability import UndecidedError
    from rosenblatt.tables.read.pieces import files_of
    from rosenblatt.workflow.checking import run as checking

    check_destinations([output, mark], files_of(data))
    order = order or []
    progress: Any
    with terminal.working("Checking") as progress:
        found = checking.check(
            data,
            formula=formula,
            family=family,
            trials=trials,
            order=order[0].split(",") if len(order) == 1 else order,
            mark=mark,
            escape_formulas=escape_formulas,
            columns=columns,
            weight=weight,
            reading=reading,
            positive=positive,
            missing=missing,
            fit_intercept=intercept,
            margin=margin,
            two_classes=output is not None,
            time_limit=time_limit,
            callback=progress,
            notify=terminal.notice,
        )
        layout = list(found.layout())  # may search for the culprits, which takes a while
    if as_json:
        terminal.say_json(found.to_json() | {"assumed": found.assumed and with_flags(found.assumed)})
    else:
        terminal.say(*layout)
    if mark is not None and found.verdict.result is not None:
        terminal.notice(f"Wrote {mark}, with the perfectly predicted rows marked in its last column.")
    if found.undecided:
        raise UndecidedError(found.undecided)
    if output is not None:
        from rosenblatt.storage.model_file import save

        save(found.model(), output)
        terminal.notice(f"Saved the separator as {output}.")

"""`rosenblatt train`."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from rosenblatt.cli import terminal
from rosenblatt.cli.loading import load_scikit_learn
from rosenblatt.cli.options import (
    Data,
    EscapeFormulas,
    Json,
    Positive,
    Seed,
    column_flags,
    flag,
    reading_flags,
    start_flag,
    takes,
)
from rosenblatt.cli.settings import ClassWeight, Settings, model_flag, parse_class_weight, setting_flags
from rosenblatt.cli.spelling import with_flags
from rosenblatt.models.registry import FOR_TABLES

if TYPE_CHECKING:
    from rosenblatt.tables import ColumnOptions, ReadOptions
    from rosenblatt.workflow.training.placement import Placement

LARGE, MEASURING = "Large data", "Measuring"


def placement_flags(
    stream: Annotated[
        bool,
        flag("--stream", help="Train in bounded memory.", panel=LARGE),
    ] = False,
    cluster: Annotated[
        str | None,
        flag(metavar="ADDRESS|local", help="Train on the workers of a Dask scheduler.", panel=LARGE),
    ] = None,
    partitions: Annotated[
        int | None, flag(metavar="N", help="Number of partitions on a cluster.", panel=LARGE)
    ] = None,
    checkpoint: Annotated[
        Path | None,
        flag(metavar="FILE", help="With --stream or --cluster. Default: MODEL.checkpoint.", panel=LARGE),
    ] = None,
    resume: Annotated[bool, flag("--resume", help="Carry on from the checkpoint.", panel=LARGE)] = False,
) -> "Placement":
    from rosenblatt.workflow.training.placement import Placement

    return Placement(stream, cluster, partitions, checkpoint, resume)


@takes(
    placement=placement_flags,
    columns=column_flags,
    reading=reading_flags,
    start=start_flag,
    settings=setting_flags(FOR_TABLES),
)
def train(
    data: Data,
    columns: "ColumnOptions",
    reading: "ReadOptions",
    start: list[float] | None,
    settings: Settings,
    placement: "Placement",
    output: Annotated[
        Path | None, flag("--output", "-o", metavar="MODEL", help="Save the model here.")
    ] = None,
    model: Annotated[str, model_flag([*FOR_TABLES, "auto"], "perceptron")] = "perceptron",
    task: Annotated[
        str | None,
        flag(
            metavar="classification|regression", help="Predict classes, or a number. Default: by the target."
        ),
    ] = None,
    positive: Positive = None,
    threshold: Annotated[
        str | None,
        flag(
            metavar="GOAL",
            help="A score, p=0.2, recall=0.8, precision=0.9 or cost=5. Default: 0, unless a class is rare.",
        ),
    ] = None,
    weight: Annotated[str | None, flag(metavar="COL", help="Weight the rows by this column.")] = None,
    class_weight: ClassWeight = None,
    increasing: Annotated[
        list[str] | None,
        flag(metavar="COL", help="More of it never counts against the positive class or number."),
    ] = None,
    decreasing: Annotated[
        list[str] | None, flag(metavar="COL", help="More of it never counts for that.")
    ] = None,
    test: Annotated[
        str | None, flag(metavar="DATA", help="Also measure the model on this table.", panel=MEASURING)
    ] = None,
    holdout: Annotated[
        float, flag(metavar="SHARE", help="The rows to measure on. Default: 0.2.", panel=MEASURING)
    ] = 0.2,
    time: Annotated[
        str | None, flag(metavar="COL", help="Measure on the latest rows by this column.", panel=MEASURING)
    ] = None,
    cv: Annotated[
        int | None, flag(metavar="K", help="Also cross-validate, with K folds.", panel=MEASURING)
    ] = None,
    seed: Seed = 0,
    report: Annotated[
        Path | None, flag(metavar="FILE.html", help="Write a page with plots, and a player for the updates.")
    ] = None,
    steps: Annotated[
        Path | None, flag(metavar="FILE", help="With --model classic: every visit, as .csv, .md or .tex.")
    ] = None,
    worksheet: Annotated[Path | None, flag(metavar="FILE", help="The same, with the answers blank.")] = None,
    escape_formulas: EscapeFormulas = True,
    as_json: Json = False,
) -> None:
    """Train a model on a table, and say how good it is."""
    load_scikit_learn()
    from rosenblatt import workflow
    from rosenblatt.workflow.steps.table import StepRecorder, StepTable
    from rosenblatt.workflow.training.outputs import Outputs

    outputs = Outputs(output, report, steps, worksheet)
    placement, recorder = outputs.prepare(placement, data, test), outputs.recorder(model)
    with terminal.working("Training") as progress:
        result = workflow.train(
            data,
            model,
            **settings,
            columns=columns,
            task=task,
            weight=weight,
            time=time,
            increasing=increasing,
            decreasing=decreasing,
            reading=reading,
            positive=positive,
            threshold=threshold,
            class_weight=parse_class_weight(class_weight),
            start=start,
            holdout=holdout,
            cv=cv,
            test=test,
            seed=seed,
            **vars(placement),
            recorder=recorder,
            callback=progress,
            notify=terminal.notice,
        )
    outputs.save(result.model, placement)
    if as_json:
        terminal.say_json(result.to_json())
    else:
        terminal.say(*result.layout())
    if output is not None:
        fitted_on = (
            f"{'all ' * (result.summary.fitted_rows == result.summary.rows)}{result.summary.fitted_rows:,}"
        )
        terminal.notice(f"Saved the model, fitted on {fitted_on} rows, as {output}.")
    for name, path, blank in (("step table", steps, False), ("worksheet", worksheet, True)):
        if path is not None:
            assert isinstance(recorder, StepRecorder)
            table = StepTable.of(result, recorder)
            with terminal.working(f"Writing the {name}") as progress:
                table.save(path, blank=blank, escape_formulas=escape_formulas, callback=progress)
            terminal.notice(f"Saved the {name}, of {len(table):,} lines, as {path}.")
    if report is not None:
        from rosenblatt.visual.report import write_report

        summary = replace(result.summary, notices=tuple(map(with_flags, result.summary.notices)))
        with terminal.working("Writing the report") as progress:
            write_report(replace(result, summary=summary), report, recorder=recorder, callback=progress)
        terminal.notice(f"Saved the report as {report}.")

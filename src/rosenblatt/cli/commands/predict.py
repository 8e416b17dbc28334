"""`rosenblatt predict`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from rosenblatt.cli import terminal
from rosenblatt.cli.options import Data, EscapeFormulas, ModelFile, Threshold, flag, reading_flags, takes
from rosenblatt.destinations import check_destinations

if TYPE_CHECKING:
    from rosenblatt.tables import ReadOptions


@takes(reading=reading_flags)
def predict(
    model: ModelFile,
    data: Data,
    reading: "ReadOptions",
    output: Annotated[
        Path | None,
        flag(
            "--output",
            "-o",
            metavar="FILE",
            help="A .csv, .tsv, .jsonl or .parquet file. Default: print CSV.",
        ),
    ] = None,
    scores: Annotated[bool, flag("--scores", help="Add the scores, named by the class they favour.")] = False,
    probabilities: Annotated[
        bool, flag("--probabilities", help="Add a column p_LABEL for each class.")
    ] = False,
    interval: Annotated[
        float | None, flag(metavar="SHARE", help="For a number: add lower and upper, which cover this share.")
    ] = None,
    explain: Annotated[
        int | None,
        typer.Option(min=1, max=1000, metavar="N", help="Add the N strongest reasons for each row."),
    ] = None,
    toward: Annotated[
        str | None,
        flag(metavar="LABEL", help="With --explain: only the reasons that push toward this class."),
    ] = None,
    min_confidence: Annotated[
        float | None, flag(metavar="P", help="Add the confidence, and leave the prediction empty below P.")
    ] = None,
    threshold: Threshold = None,
    carry: Annotated[
        list[str] | None, flag(metavar="COL", help="Copy a column to the output. Repeatable.")
    ] = None,
    escape_formulas: EscapeFormulas = True,
) -> None:
    """Predict a label or a number for each row of a table."""
    from rosenblatt.tables.read.pieces import files_of
    from rosenblatt.tables.writing import escape_notices, output_format, write_table
    from rosenblatt.training.progress import Progress
    from rosenblatt.workflow import PredictionsInPieces
    from rosenblatt.workflow.loading import load_table_model

    output = None if str(output) == "-" else output
    if output is not None:
        check_destinations([output], [model, *files_of(data)])
        output_format(output)
    with terminal.working("Predicting") as progress:
        result = PredictionsInPieces(
            load_table_model(model),
            data,
            scores=scores,
            probabilities=probabilities,
            interval=interval,
            explain=explain,
            toward=toward,
            min_confidence=min_confidence,
            threshold=threshold,
            carry=carry or (),
            reading=reading,
        )

        def frames() -> Iterator[Any]:
            for frame in result:
                yield frame
                progress(Progress(stage=f"{result.n_rows:,} rows"))

        if output is None:
            escaped = sum(terminal.say_csv(frame, not k, escape_formulas) for k, frame in enumerate(frames()))
        else:
            escaped = write_table(frames(), output, escape_formulas)
    terminal.notice(*result.notices, *escape_notices(escaped))
    if output is not None:
        terminal.notice(f"Wrote a prediction for each of the {result.n_rows:,} rows to {output}.")

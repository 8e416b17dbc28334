"""`rosenblatt evaluate`."""

from typing import TYPE_CHECKING, Annotated

from rosenblatt.cli import terminal
from rosenblatt.cli.options import Data, Json, ModelFile, Threshold, flag, reading_flags, takes

if TYPE_CHECKING:
    from rosenblatt.tables import ReadOptions


@takes(reading=reading_flags)
def evaluate(
    model: ModelFile,
    data: Data,
    reading: "ReadOptions",
    threshold: Threshold = None,
    by: Annotated[
        str | None, flag(metavar="COL", help="Also measure each value, month or range of it.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Measure a model on a table with labels."""
    from rosenblatt import workflow
    from rosenblatt.workflow.loading import load_table_model

    with terminal.working("Evaluating"):
        result = workflow.evaluate(load_table_model(model), data, threshold=threshold, by=by, reading=reading)
    terminal.notice(*result.notices)
    if as_json:
        terminal.say_json(result.to_json())
    else:
        terminal.say(*result.layout())

"""`rosenblatt evaluate`."""

from typing import TYPE_CHECKING

from rosenblatt.cli import terminal
from rosenblatt.cli.options import Data, Json, ModelFile, Threshold, reading_flags, takes

if TYPE_CHECKING:
    from rosenblatt.tables import ReadOptions


@takes(reading=reading_flags)
def evaluate(
    model: ModelFile, data: Data, reading: "ReadOptions", threshold: Threshold = None, as_json: Json = False
) -> None:
    """Measure a model on a table with labels."""
    from rosenblatt import workflow
    from rosenblatt.workflow.loading import load_table_model

    with terminal.working("Evaluating"):
        result = workflow.evaluate(load_table_model(model), data, threshold=threshold, reading=reading)
    terminal.notice(*result.notices)
    if as_json:
        terminal.say_json(result.to_json())
    else:
        terminal.say(*result.layout())

"""`rosenblatt drift`."""

from typing import TYPE_CHECKING

import typer

from rosenblatt.cli import terminal
from rosenblatt.cli.options import Data, Json, ModelFile, reading_flags, takes

if TYPE_CHECKING:
    from rosenblatt.tables import ReadOptions


@takes(reading=reading_flags)
def drift(model: ModelFile, data: Data, reading: "ReadOptions", as_json: Json = False) -> None:
    """Compare new rows with the training rows. The exit status is 1 if any column has drifted."""
    from rosenblatt import workflow
    from rosenblatt.workflow.loading import load_table_model

    with terminal.working("Comparing") as progress:
        result = workflow.drift(load_table_model(model), data, reading=reading, callback=progress)
    terminal.notice(*result.notices)
    if as_json:
        terminal.say_json(result.to_json())
    else:
        terminal.say(*result.layout())
    raise typer.Exit(int(result.drifted))

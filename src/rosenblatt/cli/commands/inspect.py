"""`rosenblatt inspect`."""

from typing import Annotated

import typer

from rosenblatt.cli import terminal
from rosenblatt.cli.options import Json, ModelFile


def inspect(
    model: ModelFile,
    top: Annotated[int, typer.Option(min=1, metavar="N", help="The most weights to list.")] = 40,
    as_json: Json = False,
) -> None:
    """Show a model's columns, classes, settings, and its weights or rules."""
    from rosenblatt import workflow
    from rosenblatt.workflow.loading import load_table_model

    found = workflow.inspect(load_table_model(model), top=top)
    if as_json:
        terminal.say_json(found.to_json())
    else:
        terminal.say(*found.layout())

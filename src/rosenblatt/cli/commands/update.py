"""`rosenblatt update`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from rosenblatt.cli import terminal
from rosenblatt.cli.loading import load_scikit_learn
from rosenblatt.cli.options import Data, Json, ModelFile, flag, reading_flags, takes

if TYPE_CHECKING:
    from rosenblatt.tables import ReadOptions


@takes(reading=reading_flags)
def update(
    model: ModelFile,
    data: Data,
    output: Annotated[
        Path, flag("-o", "--output", metavar="FILE", help="Save the new model here. It may be MODEL itself.")
    ],
    reading: "ReadOptions",
    weight: Annotated[
        str | None, flag(metavar="COL", help="The column that says how much each row counts.")
    ] = None,
    force: Annotated[
        bool, flag("--force", help="Learn even from a column that seems to be in another unit.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Measure a model on new rows with labels, and let it learn from them."""
    load_scikit_learn()
    from rosenblatt import workflow
    from rosenblatt.destinations import check_destinations, version_of
    from rosenblatt.storage.model_file import contents_of, write_contents
    from rosenblatt.tables.read.pieces import files_of
    from rosenblatt.workflow.loading import as_saved, load_table_model

    check_destinations([output], files_of(data))
    replaces = version_of(output)  # before the model is read, so that no other run's update can be lost
    with terminal.working("Updating") as progress:
        old = load_table_model(model)
        result = workflow.update(old, data, weight=weight, force=force, reading=reading, callback=progress)
    terminal.notice(*result.notices)
    write_contents(output, *contents_of(as_saved(result.model)), replaces)
    if as_json:
        terminal.say_json(result.to_json())
    else:
        terminal.say(*result.layout())
    terminal.notice(f"Saved the updated model as {output}.")

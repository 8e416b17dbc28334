"""`rosenblatt export`."""

from pathlib import Path
from typing import Annotated

from rosenblatt.cli import terminal
from rosenblatt.cli.options import ModelFile, flag
from rosenblatt.destinations import check_destinations
from rosenblatt.errors import InputError


def export(
    model: ModelFile,
    output: Annotated[Path, flag("--output", "-o", metavar="FILE.onnx", help="The file to write.")],
    raw: Annotated[bool, flag("--raw", help="Take an input for each column, by its name.")] = False,
    probabilities: Annotated[bool, flag("--probabilities", help="Add that output, as --raw does.")] = False,
    interval: Annotated[
        float | None, flag(metavar="SHARE", help="For a number: add an interval that covers this share.")
    ] = None,
) -> None:
    """Write a linear model, association units or an ensemble as ONNX."""
    from rosenblatt.messages import counted, listed, printable, quoted
    from rosenblatt.storage.onnx_export import export_onnx, named_inputs
    from rosenblatt.workflow.loading import load_table_model

    if output.suffix.lower() != ".onnx":
        raise InputError(f"export writes ONNX only, so {output} should end in .onnx.")
    check_destinations([output], [model])
    loaded = load_table_model(model)
    names = export_onnx(loaded, output, raw=raw, probabilities=probabilities, interval=interval)
    if raw:
        inputs = [f"{quoted(own.name)} ({printable(own.unit)})" for own in named_inputs(loaded)]
        takes = f"It takes {counted(len(inputs), 'input')}: {', '.join(inputs)}"
    else:
        takes = f"Its input X takes {counted(len(names), 'float64 column')}: {listed(names)}"
    terminal.notice(f"Wrote {output}. {takes}.")

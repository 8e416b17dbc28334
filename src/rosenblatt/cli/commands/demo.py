"""`rosenblatt demo`."""

import textwrap
from pathlib import Path
from typing import Annotated

import typer

from rosenblatt.cli import terminal
from rosenblatt.cli.options import flag
from rosenblatt.demos import DEMOS, run_demo
from rosenblatt.display import Grid

WIDTH = 79


def demo(
    name: Annotated[str | None, typer.Argument(metavar="[NAME]", help=f"One of {', '.join(DEMOS)}.")] = None,
    output: Annotated[
        Path | None,
        flag("--output", "-o", metavar="FOLDER", help="Where the pictures go. Default: demo-NAME."),
    ] = None,
) -> None:
    """Run a worked demonstration, or list them."""
    if name is None:
        terminal.say(Grid(("demo", "what it shows"), list(DEMOS.items()), left=(0, 1)))
        terminal.notice("Run one with: rosenblatt demo NAME -o FOLDER")
        return
    paragraphs: list[str] = []
    with terminal.working(f"Running {name}"):
        written = run_demo(name, output or f"demo-{name}", paragraphs.append)
    for paragraph in paragraphs:
        terminal.say(*textwrap.wrap(paragraph, WIDTH), "")
    terminal.say("Pictures:", *(f"  {path}" for path in written))

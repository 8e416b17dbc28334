"""Assemble the commands, and turn a user's mistake into a message and exit status 2."""

import gc
import os
import signal
import sys
from collections.abc import Sequence
from typing import Annotated

import typer

from rosenblatt.cli import terminal
from rosenblatt.cli.commands.animate import animate
from rosenblatt.cli.commands.check import check
from rosenblatt.cli.commands.demo import demo
from rosenblatt.cli.commands.drift import drift
from rosenblatt.cli.commands.evaluate import evaluate
from rosenblatt.cli.commands.export import export
from rosenblatt.cli.commands.inspect import inspect
from rosenblatt.cli.commands.play import play
from rosenblatt.cli.commands.predict import predict
from rosenblatt.cli.commands.train import train
from rosenblatt.cli.commands.update import update
from rosenblatt.cli.help import PanelledCommand
from rosenblatt.errors import InputError
from rosenblatt.messages import Message
from rosenblatt.version import __version__

app = typer.Typer(
    help="Train perceptrons, prove whether classes can be separated, and watch the learning.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (train, predict, evaluate, drift, update, check, animate, play, inspect, export, demo):
    app.command(cls=PanelledCommand)(command)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"rosenblatt {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    pass


def run(arguments: Sequence[str] | None = None) -> None:
    """Run a command line, and exit with its status."""
    try:
        app(arguments, prog_name="rosenblatt", windows_expand_args=False)  # patterns are ours to expand
    except (InputError, OSError) as error:
        terminal.notice(Message("Error: ", error.message if isinstance(error, InputError) else str(error)))
        sys.exit(2)


def main() -> None:
    """The process's entry point."""
    # The libraries make a great many objects that live to the end. Searching them for garbage, while they
    # load and again on the way out, would take a fifth of a short run.
    gc.set_threshold(1_000_000)
    os.environ["MPLBACKEND"] = "agg"  # pictures go to files, whatever a notebook has left in the environment
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # unwinds, and so cleans up
    try:
        run()
    finally:
        gc.freeze()

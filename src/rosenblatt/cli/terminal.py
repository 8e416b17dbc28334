"""What the commands print. Results go to standard output, notices and progress to standard error.

Nothing here takes markup: all text is shown as it is, with control characters spelled out.
"""

import io
import json
import logging
import sys
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

from rosenblatt.cli.spelling import with_flags
from rosenblatt.display import Grid, text_lines
from rosenblatt.errors import InputError, message_of
from rosenblatt.messages import printable
from rosenblatt.training.progress import Callback

SECONDS_BETWEEN_REDRAWS = 0.1
SECONDS_BETWEEN_LOG_LINES = 5.0


def say(*layout: str | Grid) -> None:
    for line in text_lines(layout, lambda text: _shown(text, sys.stdout)):
        print(line)


def notice(*texts: str) -> None:
    sys.stdout.flush()  # keeps the order when both streams go to one place
    for text in texts:
        print(_shown(text, sys.stderr), file=sys.stderr)


def say_json(value: dict[str, Any]) -> None:
    notices = {"notices": [*map(with_flags, value["notices"])]} if "notices" in value else {}
    print(json.dumps(value | notices, indent=2, allow_nan=False))


def say_csv(frame: Any, header: bool, escape_formulas: bool) -> int:
    """A Polars frame, as `write_block` writes CSV. Only a terminal has its control characters spelled out."""
    from rosenblatt.tables.writing import write_block

    text = io.BytesIO()
    escaped = write_block(frame, text, "csv", header, escape_formulas)
    if sys.stdout.isatty():
        say(*text.getvalue().decode().removesuffix("\n").split("\n"))
    else:
        sys.stdout.buffer.write(text.getvalue())
        sys.stdout.buffer.flush()
    return escaped


@contextmanager
def working(task: str) -> Iterator[Callback]:
    """Show that `task` is under way, and yield a callback that takes its progress, or any text.

    Within the block, the library's log records and warnings are printed as notices.
    """
    log_lines = _throttled(lambda state: notice(f"{task}: {state}"), SECONDS_BETWEEN_LOG_LINES)
    try:
        with _library_notices(), _spinner(task) if sys.stderr.isatty() else nullcontext(log_lines) as report:
            yield report
    except MemoryError:
        raise InputError(
            "There is not enough memory. Use fewer rows or columns, or train --stream."
        ) from None


@contextmanager
def _spinner(task: str) -> Iterator[Callback]:
    from rich.console import Console
    from rich.live import Live
    from rich.spinner import Spinner
    from rich.text import Text

    console = Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)
    spinner = Spinner("line", Text(_shown(task, sys.stderr)))

    def redraw(state: Any) -> None:
        spinner.update(text=Text(_shown(f"{task}: {state}", sys.stderr)))

    # Notices appear above the spinner. Results must not be drawn into standard error with them.
    with Live(spinner, console=console, transient=True, redirect_stdout=False, refresh_per_second=10):
        yield _throttled(redraw, SECONDS_BETWEEN_REDRAWS)


def _throttled(show: Callback, seconds: float) -> Callback:
    due = time.monotonic() + seconds

    def report(state: Any) -> None:
        nonlocal due
        if time.monotonic() >= due:
            show(state)
            due = time.monotonic() + seconds

    return report


class _NoticeHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        notice(record.getMessage())


@contextmanager
def _library_notices() -> Iterator[None]:
    logger, handler = logging.getLogger("rosenblatt"), _NoticeHandler()
    level, shown = logger.level, set()

    def show_warning(message: Warning | str, *details: Any, **more: Any) -> None:
        if (line := " ".join(with_flags(message_of(message)).split())) not in shown:
            shown.add(line)
            notice(line)

    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = show_warning
            yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)


def _shown(text: str, stream: Any) -> str:
    encoding = stream.encoding or "utf-8"
    return printable(with_flags(text)).encode(encoding, "backslashreplace").decode(encoding)

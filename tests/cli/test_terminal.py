import logging
import sys
import warnings

import pytest

from rosenblatt.cli import terminal
from rosenblatt.display import Grid
from rosenblatt.training.progress import Progress


def test_log_records_and_warnings_become_plain_notices(capsys):
    with terminal.working("Training"):
        logging.getLogger("rosenblatt").info("Compiling.")
        warnings.simplefilter("always")
        for _ in range(2):
            warnings.warn("Not\nconverged.", stacklevel=1)
    logging.getLogger("rosenblatt").info("Afterwards.")
    assert capsys.readouterr() == ("", "Compiling.\nNot converged.\n")


@pytest.mark.parametrize("on_terminal", [False, True])
def test_progress_goes_to_standard_error(on_terminal, capsys, monkeypatch):
    monkeypatch.setattr(terminal, "SECONDS_BETWEEN_LOG_LINES", 0)
    monkeypatch.setattr(terminal, "SECONDS_BETWEEN_REDRAWS", 0)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: on_terminal)
    monkeypatch.setenv("TERM", "xterm")
    with terminal.working("Training") as progress:
        progress(Progress(3, 10))
        terminal.notice("[red]a note")
        terminal.say("a result")
    out, err = capsys.readouterr()
    assert out == "a result\n"
    assert "Training: epoch 3" in err and "[red]a note" in err


def test_tables_align_wide_characters(capsys):
    terminal.say(Grid(("name", "n"), [("日本", "1"), ("a", "10")]))
    assert capsys.readouterr().out == "  name   n\n  日本   1\n  a     10\n"

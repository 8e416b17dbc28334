"""The error and the warning that stand for something the user can put right."""

import sys
import warnings

from rosenblatt.messages import Message, Setting

MOST_WARNINGS_REMEMBERED = 1_000
_warned: dict[str, dict] = {}


class InputError(ValueError):
    """Bad data, a bad setting or a bad destination. The message names the place and the cure.

    The command prints the message and exits with status 2.

    Attributes
    ----------
    message : Message
        Its text, with the settings that it names kept as data.
    """

    def __init__(self, *parts: str | Setting) -> None:
        self.message = Message(*parts)
        super().__init__(self.message)


class TableWarning(UserWarning):
    """A notice about how a table was read, from a call that returns no list of notices."""


class RareClassWarning(UserWarning):
    """The fitted model predicts one of its classes for no training row."""


def message_of(warning: Warning | str) -> str:
    """A warning's text, with any settings in it still kept as data."""
    given = getattr(warning, "args", ())
    return given[0] if given and isinstance(given[0], Message) else str(warning)


def warn_caller(message: str, category: type[Warning]) -> None:
    """Warn, and point at the first line outside this package.

    Python remembers each text that it has shown, for ever. Ours quote the data, so we keep that record.
    """
    frame = sys._getframe()
    while frame.f_back and frame.f_globals.get("__name__", "").partition(".")[0] == __package__:
        frame = frame.f_back
    module = frame.f_globals.get("__name__", "<string>")
    if len(registry := _warned.setdefault(module, {})) >= MOST_WARNINGS_REMEMBERED:
        registry.clear()
    warnings.warn_explicit(message, category, frame.f_code.co_filename, frame.f_lineno, module, registry)

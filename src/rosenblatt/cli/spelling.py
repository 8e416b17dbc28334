"""Spell the settings in the library's messages as the command's flags."""

import shlex

from rosenblatt.display import JSON
from rosenblatt.messages import Message, Setting, printable

_FLAGS = {"random_state": "seed", "n_partitions": "partitions", JSON.name: "json"}
"""The few flags that are not named after their parameter."""


def with_flags(text: str) -> str:
    """
    >>> with_flags(Message("Pass ", Setting("keep", ["t 1"]), " or ", Setting("header", False)))
    "Pass --keep 't 1' or --no-header"
    """
    return text.spelled(_as_flag) if isinstance(text, Message) else text


def _as_flag(setting: Setting) -> str:
    """Ready to paste into a shell."""
    name, value = _FLAGS.get(setting.name, setting.name).replace("_", "-"), setting.value
    if not setting.has_value or isinstance(value, bool):
        return f"--no-{name}" if value is False else f"--{name}"
    values = value if isinstance(value, list) else ["none" if value is None else value]
    return " ".join(f"--{name} {shlex.quote(printable(each))}" for each in values)

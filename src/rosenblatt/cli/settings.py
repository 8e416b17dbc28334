"""The registry's models and their parameters as flags. A flag has no default of its own."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from typing import Annotated, Any

from rosenblatt.cli.options import flag
from rosenblatt.errors import InputError
from rosenblatt.models.entries import Entry, Parameter

ClassWeight = Annotated[
    list[str] | None,
    flag(
        metavar="HOW",
        help="balanced, none, or LABEL=WEIGHT.",
    ),
]
Settings = dict[str, Any]
Models = Mapping[str, Entry]


def model_flag(models: Iterable[str], default: str) -> Any:
    return flag("--model", metavar="NAME", help=f"{', '.join(models)}. Default: {default}.")


def setting_flags(models: Models) -> Callable[..., Settings]:
    """A group with a flag for each parameter that has help. Its value is the settings that were given."""

    def given(**values: Any) -> Settings:
        return {name: _typed(value, names[name]) for name, value in values.items() if value is not None}

    names = {name: own for entry in models.values() for name, own in entry.parameters.items() if own.help}
    given.__signature__ = inspect.Signature([_flag_for(name, models) for name in names])  # type: ignore[attr-defined]
    return given


def _flag_for(name: str, models: Models) -> inspect.Parameter:
    owners = [entry for entry in models.values() if name in entry.parameters]
    meanings: dict[str, list[str]] = {}
    for entry in owners:
        meanings.setdefault(entry.parameters[name].help, []).append(entry.name)
    help = " ".join(
        text if len(owners) == 1 or len(names) == len(models) else f"{', '.join(names)}: {text}"
        for text, names in meanings.items()
    )
    panel = f"--model {owners[0].name} ({owners[0].summary})" if len(owners) == 1 else "Several models"
    placeholder = owners[0].parameters[name].placeholder
    option = flag(metavar=placeholder or None, help=help, panel=panel)
    annotation = Annotated[str | None, option] if placeholder else Annotated[bool | None, option]
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)


def parse_class_weight(entries: list[str] | None) -> Any:
    """The value of `class_weight` that `--class-weight` stands for."""
    if not entries:
        return "auto"
    if entries in (["auto"], ["balanced"], ["none"]):
        return _value(entries[0])
    weights = {label: _value(weight) for label, _, weight in (entry.rpartition("=") for entry in entries)}
    if "" in weights or not all(isinstance(weight, int | float) for weight in weights.values()):
        raise InputError(
            "--class-weight takes balanced, none, or LABEL=WEIGHT once for each class to change."
        )
    return weights


def _typed(given: str | bool, parameter: Parameter) -> Any:
    if isinstance(given, bool):
        return given
    if parameter.is_tuple:
        return tuple(each for each in map(_value, given.split(",")) if each not in (None, ""))
    return _value(given)


def _value(text: str) -> Any:
    """A number or None where the text spells one. The estimator judges the rest."""
    for convert in (int, float):
        try:
            return convert(text)
        except ValueError:
            continue
    return None if text.lower() == "none" else text

"""Every model. The command, model files and the package's public names all read this list."""

import importlib

from rosenblatt.models.entries import Entry

_NAMES = (
    "perceptron",
    "association",
    "ensemble",
    "classic",
    "multistart",
    "kernel",
    "multilayer",
    "separator",
)

MODELS: dict[str, Entry] = {
    name: importlib.import_module(f"rosenblatt.models.entries.{name}").ENTRY for name in _NAMES
}
FOR_NUMBERS = {name: entry.for_numbers for name, entry in MODELS.items() if entry.regressor}
BY_CLASS_NAME = {entry.class_name: entry for entry in (*MODELS.values(), *FOR_NUMBERS.values())}
FOR_TABLES = {name: entry for name, entry in MODELS.items() if entry.trains_on_tables}
RECORDED = {name: entry for name, entry in FOR_TABLES.items() if entry.records_updates}

"""Worked demonstrations. Each is a module whose `run` yields paragraphs and named pictures."""

import importlib
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from rosenblatt.destinations import StrPath, atomic_write
from rosenblatt.errors import InputError, RareClassWarning

DEMOS = {
    "boundary": "Two clouds, a random start, and the line turning until it parts them.",
    "birds": "Raw units: one long run against 100 short ones, then birds that no line parts.",
    "gates": "AND, OR and NAND learned as threshold units, and the proof that XOR cannot be.",
    "units": "Mark I's three layers, and XOR solved by association units.",
    "xor": "Where the perceptron fails, a kernel and a hidden layer succeed.",
    "gradient": "Activations, solvers going downhill, a network as it learns, and a fitted curve.",
}


class DemoPicture(NamedTuple):
    file_name: str
    content: Any  # a Figure, an Animation or a Film

    def save_in(self, folder: Path) -> Path:
        path = folder / self.file_name
        if path.suffix == ".gif":
            self.content.save(path)
        else:
            with atomic_write(path) as scratch:
                self.content.savefig(scratch, dpi=130)
        return path


Story = Iterator[str | DemoPicture]


def run_demo(name: str, folder: StrPath, say: Callable[[str], object] = print) -> list[Path]:
    """Run a demonstration, pass its paragraphs to `say`, and return the pictures that it wrote in `folder`.

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     [path.name for path in run_demo("gates", folder, say=len)]
    ['gates-units.png', 'gates-xor.png']
    """
    if name not in DEMOS:
        raise InputError(f"There is no demo named {name!r}. Choose from {', '.join(DEMOS)}.")
    folder = Path(folder)
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Give the name of a folder for the pictures.")
    folder.mkdir(parents=True, exist_ok=True)
    from sklearn.exceptions import ConvergenceWarning

    written = []
    with warnings.catch_warnings():
        # Some runs are there to fail, and the paragraphs say so.
        warnings.simplefilter("ignore", ConvergenceWarning)
        warnings.simplefilter("ignore", RareClassWarning)
        for part in importlib.import_module(f"{__name__}.{name}").run():
            if isinstance(part, str):
                say(part)
            else:
                written.append(part.save_in(folder))
    return written

"""Write a table of results as CSV, JSON Lines or Parquet."""

import gzip
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, Literal

import polars as pl

from rosenblatt.destinations import StrPath, atomic_write, cannot_write
from rosenblatt.errors import InputError
from rosenblatt.messages import Message, Setting, counted, printable
from rosenblatt.tables.read.csv.escaping import escaped

OutputFormat = Literal["csv", "tsv", "jsonl", "parquet"]
_SUFFIXES: dict[str, OutputFormat] = {
    "": "csv",
    ".csv": "csv",
    ".txt": "csv",
    ".out": "csv",
    ".tsv": "tsv",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".parquet": "parquet",
}


def output_format(path: StrPath) -> OutputFormat:
    suffix = Path(Path(path).name.lower().removesuffix(".gz")).suffix
    if suffix not in _SUFFIXES:
        raise InputError(
            f"Cannot tell how to write {printable(path)}. End it in .csv, .tsv, .jsonl or .parquet."
        )
    return _SUFFIXES[suffix]


def write_table(
    frames: pl.DataFrame | Iterable[pl.DataFrame], path: StrPath, escape_formulas: bool = True
) -> int:
    """Write a frame, or one after another, atomically, in the format that the name ends in (`.gz`: gzip).

    Returns how many cells got an apostrophe.
    """
    frames = [frames] if isinstance(frames, pl.DataFrame) else frames
    format = output_format(path)
    opener: Any = gzip.open if Path(path).suffix.lower() == ".gz" else open
    with atomic_write(path) as scratch, opener(scratch, "wb") as file:
        if format == "parquet":
            _write_parquet(frames, file, path)
            return 0
        n_escaped = 0
        for number, frame in enumerate(frames):
            with _writing(path):
                n_escaped += write_block(frame, file, format, not number, escape_formulas)
        return n_escaped


def _write_parquet(frames: Iterable[pl.DataFrame], file: IO[bytes], path: StrPath) -> None:
    """Polars cannot append to Parquet, but it can join files without loading them."""
    with tempfile.TemporaryDirectory(prefix="rosenblatt-") as folder:
        parts = []
        for number, frame in enumerate(frames):
            with _writing(f"{path}, whose parts wait in {Path(folder).parent}"):
                frame.write_ipc(part := Path(folder, str(number)))
            parts.append(pl.scan_ipc(part, glob=False))
        with _writing(path):
            pl.concat(parts, how="vertical_relaxed").sink_parquet(file)


@contextmanager
def _writing(place: StrPath) -> Iterator[None]:
    """Polars reports a full disk in more than one way, and with neither the file nor an error number."""
    try:
        yield
    except (OSError, pl.exceptions.ComputeError) as error:
        raise cannot_write(place, str(error).partition("\n")[0].rpartition("IO error: ")[2]) from None


def write_block(
    frame: pl.DataFrame,
    file: IO[bytes],
    format: OutputFormat,
    header: bool = True,
    escape_formulas: bool = True,
) -> int:
    """Returns how many cells got an apostrophe."""
    if format == "jsonl":
        frame.write_ndjson(file)
        return 0
    if nested := [name for name, dtype in frame.schema.items() if dtype.is_nested() or dtype == pl.Binary]:
        raise InputError(f"CSV cannot hold the column {printable(nested[0])}. Write .jsonl or .parquet.")
    frame, count = frame.with_columns(pl.selectors.duration().dt.to_string()), 0
    if escape_formulas:
        frame, count = _spreadsheet_safe(frame, header)
    frame.write_csv(file, include_header=header, separator="," if format == "csv" else "\t")
    return count


def escape_notices(n_cells: int) -> list[str]:
    notice = Message(
        f"Put an apostrophe before {counted(n_cells, 'cell')} that a spreadsheet would run as a formula. ",
        "rosenblatt reads such cells back as they were. For another program, pass ",
        Setting("escape_formulas", False),
        ".",
    )
    return [notice] if n_cells else []


def _spreadsheet_safe(frame: pl.DataFrame, header: bool) -> tuple[pl.DataFrame, int]:
    names, in_names = escaped(pl.Series(frame.columns, dtype=pl.String))
    texts = [escaped(c.cast(pl.String)) for c in frame if c.dtype in (pl.String, pl.Categorical, pl.Enum)]
    frame = frame.with_columns(text for text, _ in texts)
    frame.columns = names.to_list()
    return frame, in_names * header + sum(count for _, count in texts)

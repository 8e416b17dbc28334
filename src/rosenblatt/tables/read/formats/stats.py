"""The files of Stata, SPSS and SAS, through pyreadstat. Those of R are refused by name."""

import codecs
import re
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from rosenblatt.errors import InputError
from rosenblatt.messages import Message, Setting, listed, quoted
from rosenblatt.tables import limits
from rosenblatt.tables.options import ReadOptions
from rosenblatt.tables.parse.cells import as_text
from rosenblatt.tables.read.files import File
from rosenblatt.tables.read.formats import Piece
from rosenblatt.tables.read.formats.frames import damaged, from_columns
from rosenblatt.tables.read.formats.stats_dates import as_displayed
from rosenblatt.tables.read.values import beside
from rosenblatt.tables.schema import codes_for
from rosenblatt.tables.table import Hints, Table, check_width, column_names

_SIGNATURES = {
    ("Stata", "read_dta"): rb"<stata_dta><|[\x68-\x73][\x01\x02]\x01",
    ("SPSS", "read_sav"): rb"\$FL[23]@\(#\)",
    ("SPSS portable", "read_por"): rb".{0,200}SPSS PORT FILE.{200,500}SPSSPORT",
    ("SAS", "read_sas7bdat"): rb"\0{12}\xc2\xea\x81\x60",
    ("SAS transport", "read_xport"): rb"HEADER RECORD\*{7}LIB",
    ("R", ""): rb"RD[AXB][23]\n[AXB]\n|X\n\0\0\0[\x02\x03]",
}
_PACKED = (b"BZh", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd")  # R packs with these too, which hides its signature
_ICONV_NAMES = {"mac-roman": "macintosh", "utf-8-sig": "utf-8"}
CARD = 80  # a transport file is made of records of so many bytes
MOST_NAMED = 5


def recognises(file: File) -> bool:
    return _kind(file) is not None


def pieces(file: File, options: ReadOptions, hints: Hints) -> Iterator[Piece]:
    if (kind := _kind(file)) is None:
        raise InputError(
            f"{file.source} is not a file of Stata, SPSS or SAS. Leave out ", Setting("format"), "."
        )
    if kind[0] == "R":
        raise InputError(
            f"{file.source} is an R data file, which cannot be read. In R, save the table with "
            'write.csv(table, "table.csv", row.names = FALSE).'
        )
    yield partial(_read, file.content(), *kind, options, file.source)


def _kind(file: File) -> tuple[str, str] | None:
    """The format's name, and pyreadstat's function for it."""
    if file.start.startswith(_PACKED) and file.source.lower().endswith((".rds", ".rda", ".rdata")):
        return "R", ""
    return next((kind for kind, sign in _SIGNATURES.items() if re.match(sign, file.start, re.DOTALL)), None)


def _read(content: Callable[[], bytes], name: str, reader: str, options: ReadOptions, source: str) -> Table:
    try:
        import pyreadstat
    except ImportError:
        raise InputError(
            f'{source} is in the {name} format, which needs the stats extra: pip install ".[stats]"'
        ) from None
    settings: dict[str, Any] = {"output_format": "polars", "disable_datetime_conversion": True}
    if options.encoding and reader != "read_por":
        settings["encoding"] = _for_iconv(options.encoding)
    data = content()
    with tempfile.TemporaryDirectory(prefix="rosenblatt-") as folder:
        (path := Path(folder, "table")).write_bytes(data)
        read = partial(getattr(pyreadstat, reader), str(path), **settings)
        try:
            _check_size(described := read(metadataonly=True)[1], source)
            if reader == "read_xport":
                _check_transport(data, sum(described.variable_storage_width.values()), source)
            frame, described = read()  # every kind of missing code becomes null
        except UnicodeDecodeError:
            raise _wrong_encoding(source) from None
        except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, OverflowError) as error:
            is_encoding = re.search("encoding|character set", str(error))
            raise (_wrong_encoding(source) if is_encoding else damaged(source, name, error)) from None
    if len(frame) < (described.number_rows or 0):
        raise damaged(source, name, f"it has {len(frame):,} of its {described.number_rows:,} rows")
    return _table(frame, described, name.split()[0], options, source)


def _table(frame: pl.DataFrame, described: Any, program: str, options: ReadOptions, source: str) -> Table:
    names = column_names(frame.columns, source)[0]
    columns, value_labels, notices = [], {}, []
    for name, cells in zip(names, frame, strict=True):
        if described.readstat_variable_types.get(cells.name) == "float" and cells.dtype.is_float():
            cells = cells.cast(pl.Float32).cast(pl.String).cast(pl.Float64)  # 1.64 as typed, not 1.6399999857
        shown = as_displayed(cells, program, described.original_variable_types.get(cells.name))
        if shown is None and (labels := _labels(described.variable_value_labels.get(cells.name, {}))):
            value_labels[name] = labels
            shown, notice = _with_labels(cells, labels, codes_for(name, options.na, names))
            notices += [Message(f"{source}: ", notice)] * bool(notice)
        columns.append(cells if shown is None else beside(shown, cells if cells.dtype.is_numeric() else None))
    table = from_columns(frame.columns, columns, source, "stats")
    return replace(table, value_labels=value_labels, notices=(*table.notices, *notices[:MOST_NAMED]))


def _for_iconv(encoding: str) -> str:
    """ReadStat converts text with iconv, which knows few of Python's other names for a codec."""
    try:
        name = codecs.lookup(encoding).name
    except LookupError:
        return encoding
    return _ICONV_NAMES.get(name, name.replace("iso8859", "iso-8859").replace("_", "-"))


def _check_transport(data: bytes, row_bytes: int, source: str) -> None:
    """ReadStat takes all that follows the first header for rows, and stops quietly wherever the file does."""
    members = [m for m in re.finditer(rb"HEADER RECORD\*{7}MEMB", data) if m.start() % CARD == 0]
    if len(members) > 1:
        raise InputError(f"{source} has several members, {len(members)} tables in all. Save each by itself.")
    if (
        not (header := re.search(rb"HEADER RECORD\*{7}OBS.{5}HEADER RECORD!{7}(.{15})", data))
        or not row_bytes
    ):
        return
    n_rows, left_over = divmod(len(data) - header.start() - CARD, row_bytes)
    stated = int(header[1]) if header[1].strip().isdigit() else 0  # only version 8 counts its rows
    if (
        len(data) % CARD
        or left_over >= CARD
        or data[len(data) - left_over :].strip(b" \0")
        or n_rows < stated
    ):
        raise InputError(f"{source} is cut short, or truncated in transfer. Fetch it again.")


def _check_size(described: Any, source: str) -> None:
    check_width(described.number_columns, source)
    if described.number_columns * (described.number_rows or 0) > limits.MAX_CELLS:
        raise InputError(f"{source} has more than {limits.MAX_CELLS:,} cells. Save it as CSV or Parquet.")


def _wrong_encoding(source: str) -> InputError:
    cure = Setting("encoding", "cp1252")
    return InputError(
        f"The text in {source} is not in the encoding that it states. Name it, as with ", cure, "."
    )


def _labels(given: dict[Any, str]) -> dict[str, str]:
    """By the text of each code, in their order. Codes that share a label are told apart."""
    codes = sorted(given, key=lambda code: (isinstance(code, str), code))
    spelled = [code.strip() if isinstance(code, str) else repr(code).removesuffix(".0") for code in codes]
    labels = as_text(pl.Series([" ".join(given[code].split()) for code in codes], dtype=pl.String))
    names = {code: label for code, label in zip(spelled, labels, strict=True) if code and label}
    repeats = Counter(names.values())
    return {code: name if repeats[name] == 1 else f"{name} ({code})" for code, name in names.items()}


def _with_labels(cells: pl.Series, labels: dict[str, str], na: Sequence[str]) -> tuple[pl.Series | None, str]:
    """Categories in the order of their codes, if every value has a label. If only some do, a notice."""
    text = as_text(cells, [""])
    codes = set(text.drop_nulls().unique())
    names = {code: label for code, label in labels.items() if code in codes}
    if not names:
        return None, ""
    if codes - set(names) - set(na):
        return None, Message(
            f"{quoted(cells.name)} keeps its codes, as only some have labels ({listed(names.values(), 3)}). "
            "If one stands for missing, name it, as with ",
            Setting("na", [f"{cells.name}={list(names)[-1]}"]),
            ".",
        )
    return text.replace_strict(names, default=None, return_dtype=pl.String).cast(pl.Enum(names.values())), ""

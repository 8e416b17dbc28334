"""Encode one row, given as a dict, in microseconds: a short cut past `AlignedPieces`.

A plain number stands for itself, and `one_cell.py` reads plain dates, texts and categories. What any other
cell means, and which key is which column, it asks of the general path once, and remembers.
"""

import copy
import datetime
import decimal
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import scipy

from rosenblatt.errors import InputError, TableWarning, warn_caller
from rosenblatt.tables.align.columns import under_model_names
from rosenblatt.tables.align.one_cell import Cell, short_cut
from rosenblatt.tables.align.pieces import AlignedPieces
from rosenblatt.tables.encode.encoding import Encoding
from rosenblatt.tables.read.formats.frames import from_memory, is_one_value
from rosenblatt.tables.read.values import as_cell

MOST_REMEMBERED, LONGEST_REMEMBERED = 20_000, 100
_NUMBERS = frozenset({int, float, np.float64, np.float32, np.int64, np.int32})
_SINGLE_VALUES = _NUMBERS | {str, bool, type(None), decimal.Decimal, datetime.date, datetime.datetime}
_PLAIN = re.compile(r"-?[0-9]{1,15}(\.[0-9]+)?")
_UNMARKED, _AT_MOST_A_POINT = re.compile(r"[^.,]*"), re.compile(r"[^.,]*(\.\d+[^\d.,]*)?")


class RowEncoder:
    def __init__(self, encoding: Encoding) -> None:
        self._encoding, self._width = encoding, encoding.width
        self._empty_row = scipy.sparse.csr_matrix((1, self._width)) if encoding.is_sparse else None
        numbers = [column for column in encoding.schema.columns if column.kind == "number"]
        # Any other decimal mark in one cell can change how the next is read.
        self._stands_alone = _AT_MOST_A_POINT if all(own.decimal == "." for own in numbers) else _UNMARKED
        self._columns = [
            (span.start, column.kind == "number", not column.na and column.symbol != "%", column.limits)
            for column, _, span in encoding.spans
        ]
        self._keys: dict[tuple[Any, ...], list[Any] | None] = {}
        self._cells: dict[tuple[int, str], Cell] = {}
        self._short_cuts = [
            short_cut(column, encoder, span.start) for column, encoder, span in encoding.spans
        ]

    def encode(self, data: Any) -> tuple[list[Any], Any] | None:
        """The row's values and its matrix, with its notices as warnings. Or None, for the general path."""
        row = data[0] if type(data) is list and len(data) == 1 else data
        if type(row) is not dict:
            return None
        if not _SINGLE_VALUES.issuperset(map(type, row.values())):
            if not all(is_one_value(value) and not isinstance(value, Mapping) for value in row.values()):
                return None
            row = {key: as_cell(value) for key, value in row.items()}
        if (keys := self._keys_for(tuple(row))) is None:
            return None
        values: list[Any] = []
        places: list[int] = []
        numbers: list[float] = []
        notices: list[str] = []
        for position, (key, (first, is_number, is_itself, limits)) in enumerate(
            zip(keys, self._columns, strict=True)
        ):
            value = row[key]
            if is_number:
                is_text = type(value) is str
                if is_text and not self._stands_alone.fullmatch(value):
                    return None
                is_plain = is_itself and (_PLAIN.fullmatch(value) if is_text else _is_plain_number(value))
                if is_plain and (not limits or limits[0] <= float(value) <= limits[1]):
                    values.append(float(value))
                    places.append(first)
                    numbers.append(values[-1])
                    continue
            value = as_cell(value)
            found = self._cells.get((position, repr(value))) or self._read(position, value)
            values.append(found.value)
            places += found.places
            numbers += found.numbers
            notices += found.notices
        for notice in notices:
            warn_caller(notice, TableWarning)
        return values, self._matrix(places, numbers)

    def _keys_for(self, given: tuple[Any, ...]) -> list[Any] | None:
        """The key of each column. None unless they match without an error or a notice."""
        if given not in self._keys:
            if len(self._keys) * len(given) > MOST_REMEMBERED:
                self._keys = {}
            self._keys[given] = keys = self._match(given)
            return keys
        return self._keys.get(given)

    def _match(self, given: tuple[Any, ...]) -> list[Any] | None:
        if not (given and self._columns):
            return None
        try:
            table = from_memory({key: place for place, key in enumerate(given)})
            notices = list(table.notices)
            places = under_model_names(table, self._encoding.schema, notices, False).cells.row(0)
        except InputError:
            return None
        return None if notices else [given[place] for place in places]

    def _read(self, position: int, value: Any) -> Cell:
        found = self._short_cuts[position](value)
        recurs = found is None or (self._encoding.spans[position][0].kind == "category" and not found.notices)
        found = found or self._ask(position, value)
        if recurs and len(spelled := repr(value)) <= LONGEST_REMEMBERED:
            if len(self._cells) >= MOST_REMEMBERED:
                self._cells = {}
            self._cells[position, spelled] = found
        return found

    def _ask(self, position: int, value: Any) -> Cell:
        column, encoder, span = self._encoding.spans[position]
        alone = Encoding(replace(self._encoding.schema, columns=(column,)), (encoder,), self._encoding.usual)
        pieces = AlignedPieces({column.name: value}, None, alone, ())
        ((_, rows),) = pieces
        matrix = alone.encode(rows)
        places = matrix.nonzero()[1]
        numbers = matrix.data if alone.is_sparse else matrix[0, places]
        return Cell(rows.values.item(), (span.start + places).tolist(), numbers.tolist(), pieces.notices)

    def _matrix(self, places: list[int], numbers: list[float]) -> Any:
        if self._empty_row is not None:
            values = np.array(numbers, np.float64)
            row = copy.copy(self._empty_row)  # SciPy's checks of a new matrix take as long as the encoding
            row.data, row.indices = values[values != 0], np.array(places, np.int32)[values != 0]
            row.indptr = np.array([0, len(row.data)], np.int32)
            return row
        matrix = np.zeros((1, self._width))
        matrix[0].put(places, numbers)
        return matrix


def _is_plain_number(value: Any) -> bool:
    """Not NaN, infinite or too large for a column of whole numbers."""
    return type(value) in _NUMBERS and -1e18 < value < 1e18

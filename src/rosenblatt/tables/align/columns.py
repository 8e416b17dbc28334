"""Find a model's columns in a new table, by name or by position."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl
import scipy

from rosenblatt.errors import InputError
from rosenblatt.messages import counted, listed
from rosenblatt.tables.align.conventions import Shown, settled_mark
from rosenblatt.tables.encode.encoding import Encoding
from rosenblatt.tables.encode.spelling import respellings
from rosenblatt.tables.options import ColumnRef, ReadOptions
from rosenblatt.tables.parse.cells import FALSE, TRUE
from rosenblatt.tables.parse.numbers import looks_numeric
from rosenblatt.tables.parse.rows import Rows, parse
from rosenblatt.tables.parse.value_labels import as_labels, bare_label, with_both_spellings
from rosenblatt.tables.read.formats.frames import from_array
from rosenblatt.tables.read.trimming import is_blank
from rosenblatt.tables.schema import Column, Schema, codes_for
from rosenblatt.tables.table import Hints, Table, name_key


def hints_for(
    encoding: Encoding, labels: Sequence[str], verbatim: Sequence[ColumnRef], labelled: bool
) -> Hints:
    """What the reader should know about a file that is meant for this encoding."""
    schema = encoding.schema
    spelled = {c.name for c in (*schema.columns, schema.target) if c.kind != "number"}
    refs: list[ColumnRef] = [*verbatim, *spelled]
    for order in _orders(schema):
        refs += [position for position, name in enumerate(order, 1) if name in spelled]
    values = {*labels, *(category for encoder in encoding.encoders for category in encoder.categories)}
    words = frozenset(value for value in values - set(schema.order) if not looks_numeric(value))
    return Hints(
        tuple(dict.fromkeys(refs)), [column.name for column in schema.columns], words, every_row=not labelled
    )


def under_model_names(table: Table, schema: Schema, notices: list[str], labelled: bool) -> Table:
    """Only the columns that the schema needs, under its names. With `labelled`, the target is one."""
    table = _same_shape(table, schema, notices)
    wanted = [column.name for column in schema.columns] + [schema.target.name] * labelled
    if schema.indices is not None:
        found = dict.fromkeys(wanted, table.names[0]) if table.names else {}
    elif table.named and (schema.named or set(wanted) <= set(table.names)):
        found = _by_name(table, wanted)
    else:
        found = _by_position(table, schema, wanted, notices)
    if missing := [name for name in wanted if name not in found]:
        raise InputError(
            f"{table.source} lacks the {'column' if len(missing) == 1 else 'columns'} {listed(missing)}, "
            f"which {'holds the labels' if missing == [schema.target.name] else 'the model needs'}. "
            f"It has {listed(table.names, 20) or 'none'}."
        )
    return table.renamed({name: found[name] for name in wanted})


def parse_new(table: Table, encoding: Encoding, classes: Sequence[str], shown: Shown) -> Rows:
    """Parse what `under_model_names` gave."""
    schema, options, columns = encoding.schema, table.options, []
    for column, encoder, _ in encoding.spans:
        table, column = _by_codes_or_labels(table, column, encoder.categories)
        if column.kind == "number":
            mark = options.decimal or settled_mark(table, column, shown.marks.get(column.name))
            column = replace(column, decimal=mark)
        elif column.name in shown.orders:
            column = replace(column, dates=shown.orders[column.name])
        columns.append(with_both_spellings(_overridden(column, options, schema.order), table))
    table, target = _by_codes_or_labels(table, schema.target, classes)
    if target.is_numeric and target.name in table.names:
        target = replace(
            target, decimal=options.decimal or settled_mark(table, target, shown.marks.get(target.name))
        )
    named_na = [code for code in options.na if target.is_numeric or not looks_numeric(code)]
    target = with_both_spellings(_overridden(target, replace(options, na=named_na), schema.order), table)
    return parse(table, replace(schema, columns=tuple(columns), target=target))


def _by_codes_or_labels(table: Table, column: Column, known: Sequence[str]) -> tuple[Table, Column]:
    """Where the table has value labels and the model has none, use the side that the model knows."""
    name = column.name
    if column.labels or not (own := table.value_labels.get(name)):
        return table, column
    if column.kind == "number":
        if not all(map(looks_numeric, own.values())):
            return table, column
        labels = as_labels(table, column)
        numbers = {other: stored for other, stored in table.numbers.items() if other != name}
        return replace(table, cells=table.cells.with_columns(labels), numbers=numbers), column
    known = (*TRUE, *FALSE) if column.kind == "boolean" else known
    bare = {code: label if label in known else bare_label(label, code) for code, label in own.items()}
    if column.kind == "text" or len(respellings(bare.values(), known)) >= max(
        len(respellings(own, known)), 1
    ):
        return table, replace(column, codes=tuple(bare), labels=tuple(bare.values()))
    return replace(table, cells=table.cells.with_columns(table.codes(name))), column


def _same_shape(table: Table, schema: Schema, notices: list[str]) -> Table:
    """Make a sparse table of a matrix for a sparse schema, and the other way round."""
    indices = schema.indices
    if indices is None:
        if table.format == "libsvm":
            raise InputError(
                f"{table.source} is LIBSVM data, but the model was trained on a table of columns."
            )
        return table if table.sparse is None else from_array(table.sparse.toarray(), table.source)
    if table.format == "libsvm":
        if unseen := indices.count_unseen(table.sparse):
            notices.append(
                f"{table.source}: ignored {counted(unseen, 'value')} of features unseen in training."
            )
        return table
    matrix = table.sparse
    if matrix is None and all(dtype.is_numeric() for dtype in table.cells.dtypes):
        matrix = scipy.sparse.csr_matrix(table.cells.to_numpy())
    if matrix is None or matrix.shape[1] != len(indices.span):
        raise InputError(
            f"The model was trained on LIBSVM data, and {table.source} is neither that nor a matrix of "
            f"{counted(len(indices.span), 'column')}."
        )
    shifted = scipy.sparse.hstack(
        [scipy.sparse.csr_matrix((len(table), indices.span.start)), matrix], format="csr"
    )
    return replace(table, cells=pl.DataFrame(), sparse=shifted)


def _by_name(table: Table, wanted: Sequence[str]) -> dict[str, str]:
    found = {name: name for name in set(wanted) & set(table.names)}
    loose: dict[str, list[str]] = {}
    for name in table.names:
        if name not in found:
            loose.setdefault(name_key(name), []).append(name)
    for name in wanted:
        if name not in found and len(loose.get(name_key(name), ())) == 1:
            found[name] = loose.pop(name_key(name))[0]
    return found


def _orders(schema: Schema) -> list[list[str]]:
    """The columns that a file with no header may have, likeliest first."""
    used = {column.name for column in schema.columns}
    subsets = (set(schema.order), set(schema.order) - {schema.target.name}, used, used | {schema.target.name})
    return [[name for name in schema.order if name in subset] for subset in subsets]


def _by_position(table: Table, schema: Schema, wanted: Sequence[str], notices: list[str]) -> dict[str, str]:
    orders = [order for order in _orders(schema) if set(wanted) <= set(order)]
    names = list(table.names)
    while names:
        for order in orders:
            if len(order) == len(names):
                absent = [name for name in schema.order if name not in order]
                without = f", without {listed(absent)}" if absent else ""
                notices.append(f"{table.source}: columns are matched by position{without}.")
                return dict(zip(order, names, strict=True))
        if not is_blank(table.cells[names.pop()]).all():
            break
    widths = " or ".join(f"{width:,}" for width in sorted({len(order) for order in orders}))
    raise InputError(
        f"{table.source} has {counted(len(table.names), 'column')}, to be matched by position since "
        f"{'the training table had' if table.named else 'it has'} no header, but the model takes {widths}. "
        f"It needs {listed(wanted, 20)}."
    )


def _overridden(column: Column, options: ReadOptions, names: Sequence[str]) -> Column:
    return replace(
        column,
        dates=options.dates or column.dates,
        na=column.na + codes_for(column.name, options.na, names),
        not_na=column.not_na + codes_for(column.name, options.not_na, names),
    )

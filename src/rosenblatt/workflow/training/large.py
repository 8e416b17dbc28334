"""Read a large input once, to disk or to a cluster, and learn what its columns hold."""

import operator
import os
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from functools import partial, reduce
from typing import Any

from rosenblatt.errors import InputError
from rosenblatt.messages import Setting, counted, quoted, without_repeats
from rosenblatt.scale.connection import connect
from rosenblatt.scale.stores import Distributed, Spooled
from rosenblatt.tables import ColumnOptions, ReadOptions
from rosenblatt.tables.infer.labelled import hints_for_training, read_labelled, weightless_notices
from rosenblatt.tables.infer.sampling import Sketch, joined_samples, sample_of, sampling_plan
from rosenblatt.tables.infer.target import Unlabelled
from rosenblatt.tables.parse.rows import Rows, parse, parse_column
from rosenblatt.tables.read.files import is_pipe
from rosenblatt.tables.read.joining import Shape, aligned, cut_both_ways
from rosenblatt.tables.read.pieces import read_pieces
from rosenblatt.tables.read.reading import no_rows, read_tables, source_of
from rosenblatt.tables.read.sizing import evened
from rosenblatt.tables.schema import Schema
from rosenblatt.tables.table import Hints, Table
from rosenblatt.training.progress import Callback, Progress
from rosenblatt.workflow.training.pieces import LabelledPieces, TableGuess


@contextmanager
def open_large(
    data: Any,
    reading: ReadOptions | None,
    columns: ColumnOptions,
    cluster: Any,
    n_partitions: int | None,
    report: Callback,
    may_regress: bool = False,
) -> Iterator[LabelledPieces]:
    """Read `data` once, to disk or to a cluster, and count its rows. The store is dropped afterwards."""
    hints = hints_for_training(columns)
    with ExitStack() as stack:
        client = None if cluster is None else stack.enter_context(connect(cluster))
        while True:
            store = stack.enter_context(closing(_store(data, reading, hints, client, n_partitions, report)))
            sketches = store.read()
            source = source_of(data) or sketches[0].shape.source
            judge = partial(_guess, source, reading or ReadOptions(), columns, may_regress)
            guess = _guess_columns(store, sketches, source, judge)
            if not (codes := _misread_codes(data, guess.schema, sketches, hints)):
                break
            store.close()
            hints = replace(hints, verbatim=(*hints.verbatim, *codes))
        yield _counted(store, sketches, guess, report)


def _store(
    data: Any,
    reading: ReadOptions | None,
    hints: Hints,
    client: Any,
    n_partitions: int | None,
    report: Callback,
) -> Spooled | Distributed:
    if client is None:
        return Spooled(
            evened(read_tables(data, reading, hints)),
            lambda n_rows: report(Progress(stage=f"read {counted(n_rows, 'row')}")),
        )
    report(Progress(stage="the workers are reading"))
    pieces = (
        data
        if hasattr(data, "to_delayed")
        else read_pieces(data, reading or ReadOptions(), hints, "elsewhere")
    )
    return Distributed(client, pieces, n_partitions)


def _guess(
    source: str, reading: ReadOptions, columns: ColumnOptions, may_regress: bool, samples: list[Table]
) -> TableGuess:
    return TableGuess.of(
        read_labelled(
            replace(joined_samples(samples, source), options=reading),
            reading,
            columns,
            may_regress=may_regress,
        )
    )


def _guess_columns(
    store: Spooled | Distributed,
    sketches: list[Sketch],
    source: str,
    judge: Callable[[list[Table]], TableGuess],
) -> TableGuess:
    if not any(sketch.n_rows for sketch in sketches):
        raise no_rows(source, sketches[0].format)
    numbers, every = sampling_plan(sketches)
    sample = partial(sample_of, first=sketches[0].shape, every=every)
    return store.combine(numbers, sample, judge)


def _misread_codes(data: Any, schema: Schema, sketches: list[Sketch], hints: Hints) -> list[str]:
    """Columns of codes that some pieces took for numbers, which would make 250.10 and 250.1 one category."""
    respelled = set(cut_both_ways(sketch.shape for sketch in sketches)) - set(hints.verbatim)
    plain = {column.name for column in schema.columns if column.kind == "number" and column.decimal == "."}
    codes = [column.name for column in schema.columns if column.name in respelled - plain]
    if codes and is_pipe(os.fspath(data)):
        raise InputError(
            f"{source_of(data)}: {quoted(codes[0])} starts out as numbers but holds codes, and a pipe "
            "cannot be read again. Pass ",
            Setting("categorical", codes[:1]),
            ".",
        )
    return codes


def _counted(
    store: Spooled | Distributed, sketches: list[Sketch], guess: TableGuess, report: Callback
) -> LabelledPieces:
    """Put right what the sample could not show: all the sparse features, and all the rows with no label."""
    first, schema = sketches[0].shape, guess.schema
    if schema.indices is not None:
        schema = replace(schema, indices=reduce(operator.or_, (s.indices for s in sketches if s.indices)))
    filled = [number for number, sketch in enumerate(sketches) if sketch.n_rows]
    to_rows = partial(_labelled_rows, first, schema)
    sizes = sum((sketch.text_bytes for sketch in sketches), Counter[str]())
    labelled = LabelledPieces.counted(replace(guess, schema=schema), store, filled, to_rows, report, sizes)
    short = [n for n in filled if labelled.label_counts.get(n, Counter()).total() < sketches[n].n_rows]
    unlabelled = sum(store.map(partial(_unlabelled, first, guess), short), Unlabelled())
    notices = without_repeats((sketch.shape.source, text) for sketch in sketches for text in sketch.notices)
    notices += [*guess.notices, *unlabelled.notices(guess.source)]
    n_left = sum(sketch.n_rows for sketch in sketches) - unlabelled.count
    notices += weightless_notices(guess.source, n_left - labelled.statistics.rows)
    return replace(labelled, unlabelled=unlabelled.count, notices=tuple(notices))


def _labelled_rows(first: Shape, schema: Schema, table: Table) -> Rows:
    table = aligned(table, first)
    labels = parse_column(table, schema.target)
    if labels.has_nulls():
        table = table.filter(labels.is_not_null().to_numpy())
    features = replace(table, cells=table.cells.drop(labels.name))
    return replace(parse(features, schema), labels=labels.drop_nulls()).with_weight()


def _unlabelled(first: Shape, guess: TableGuess, number: int, table: Table) -> Unlabelled:
    table = aligned(table, first)
    labels = parse_column(table, guess.schema.target)
    return Unlabelled.of(table, labels, guess.source)

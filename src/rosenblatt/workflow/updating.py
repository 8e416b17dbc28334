"""Let a trained model learn from further rows."""

import operator
import pickle
import warnings
from collections.abc import Iterator
from contextlib import closing
from dataclasses import asdict, dataclass, replace
from functools import partial, reduce
from typing import Any

import numpy as np
import polars as pl

from rosenblatt.display import Displayed, Layout
from rosenblatt.errors import InputError, message_of
from rosenblatt.messages import Setting, counted, listed, quoted
from rosenblatt.scale.disk import OnDisk
from rosenblatt.scale.scratch import Scratch
from rosenblatt.tables import ReadOptions, TableModel
from rosenblatt.tables.align.drift import DRIFTED, Shift
from rosenblatt.tables.align.wild import find_limits
from rosenblatt.tables.encode.encoding import Encoder, Encoding
from rosenblatt.tables.encode.extending import extended
from rosenblatt.tables.encode.histograms import PieceSample, histograms_of, joined_samples, typical_size
from rosenblatt.tables.encode.statistics import Statistics, bounds_of
from rosenblatt.tables.encode.words import is_word
from rosenblatt.tables.measured.intervals import Intervals
from rosenblatt.tables.options import reading_for
from rosenblatt.tables.parse.rows import Rows
from rosenblatt.tables.schema import Column
from rosenblatt.training.blocks import Block
from rosenblatt.training.progress import Callback, Progress, reporter
from rosenblatt.workflow.drifting import histogram_of_scores
from rosenblatt.workflow.effects.columns import find_effects
from rosenblatt.workflow.evaluation import RowsToMeasure, measure
from rosenblatt.workflow.layouts.measures import headline, lay_out_details
from rosenblatt.workflow.metrics import Errors, Metrics, Outcomes, Residuals
from rosenblatt.workflow.prediction import as_table_model
from rosenblatt.workflow.training.preparing import check_size
from rosenblatt.workflow.training.validation.split import for_kernels

EPOCHS_FOR_WORDS = 4
STEADY_ROWS = 500
LEAST_RATIO = 8  # of a change of unit, so that a factor of 10 is found
FEWEST_ROWS_FOR_INTERVALS = 500
FEWEST_ROWS_FOR_EFFECTS = 200  # fewer would describe the model worse than the old figures do


@dataclass(frozen=True, eq=False, repr=False)
class Update(Displayed):
    """The model that has learned from the new rows, and what was new in them."""

    model: TableModel
    before: Metrics | Errors
    """How the old model did on these rows, which it had not seen."""
    source: str
    rows: int
    unlabelled_rows: int
    new_categories: dict[str, tuple[str, ...]]
    new_words: dict[str, tuple[str, ...]]
    """Both are by column."""
    notices: tuple[str, ...]

    def to_json(self) -> dict[str, Any]:
        own = {name: value for name, value in vars(self).items() if name != "model"}
        return own | {"before": asdict(self.before)}

    def layout(self) -> Layout:
        yield headline("{} before the update", self.before)
        yield from lay_out_details(self.before, "these rows")
        yield ""
        yield f"Learned from {counted(self.rows, 'row')} of {self.source}."
        for what, by_column in (("categories", self.new_categories), ("words", self.new_words)):
            for column, new in by_column.items():
                yield f"New {what} in {quoted(column)}: {listed(new)}."


def update(
    model: TableModel,
    data: Any,
    *,
    weight: str | None = None,
    force: bool = False,
    reading: ReadOptions | None = None,
    callback: Callback | None = None,
    **options: Any,
) -> Update:
    """Do what `rosenblatt update` does: measure a model on labelled rows, then learn from them.

    Parameters
    ----------
    model : TableModel
        It is left as it is.
    data
        Anything that `read_table` takes. It is read in pieces.
    weight : str, optional
        The name of the column that says how much each row counts, against the others of `data`.
    force : bool
        Learn even from a column that seems to be in another unit.
    reading : ReadOptions, optional
    **options
        Any field of `ReadOptions`, such as ``decimal=","``.
    callback : callable, optional
        Called with the `Progress`.

    Returns
    -------
    Update
        With the new `model`, and the old one's measures as `before`.

    Examples
    --------
    >>> from rosenblatt.workflow import train
    >>> model = train({"home": ["sea", "wood"], "bird": ["albatross", "owl"]}).model
    >>> result = update(model, {"home": ["barn", "sea"], "bird": ["owl", "albatross"]})
    >>> result.new_categories, result.model.predict({"home": "barn"}).tolist()
    ({'home': ('barn',)}, ['owl'])
    """
    model, reading = as_table_model(model), reading_for(update, reading, options)
    model.estimator.require_online()
    report, n_classes = reporter(callback, False), len(model.labels.names)
    pieces = RowsToMeasure(data, reading, _with_weight(model.encoding, weight), model.labels)
    # A file that is sorted by class must be mixed, or the last class would have the last word.
    with closing(_NewRows(model)) as new, closing(OnDisk(model.estimator.mixing_seed)) as blocks:
        outcomes = reduce(operator.add, new.read(pieces, weight, report))
        sample = joined_samples(new.samples)
        drifted = [
            name
            for name, own in model.encoding.usual.items()
            if Shift(own, own.count(sample[name])).reaches(DRIFTED)
        ]
        moved = _changes_of_unit(model.encoding, sample, drifted)
        if moved and not force:
            raise _another_unit(pieces.source, moved)
        encoding, places = extended(model.encoding, new.statistics, n_classes, model.estimator.n_rows_seen)
        encoding = _with_wider_limits(encoding, sample, drifted, forced=bool(moved))
        check_size(encoding, model.labels)
        estimator = model.estimator.with_more_features(places, encoding.width)
        blocks.fill(new.encoded(encoding))
        warned = _learn(estimator, blocks, _epochs(encoding, estimator, new.statistics.rows), report)
        updated = replace(model, fitted=estimator, encoding=encoding)
        if new.statistics.rows >= FEWEST_ROWS_FOR_EFFECTS or moved:
            scores = blocks.on_one(partial(histogram_of_scores, updated))
            updated = replace(
                updated, encoding=_with_new_histograms(encoding, sample, drifted), usual_scores=scores
            )
        if model.effects is not None and new.statistics.rows >= FEWEST_ROWS_FOR_EFFECTS:
            updated = replace(updated, effects=blocks.on_one(partial(find_effects, updated)))
    if (
        isinstance(outcomes, Residuals)
        and len(found := outcomes.sample) >= FEWEST_ROWS_FOR_INTERVALS
        and not moved
    ):
        updated = replace(
            updated, intervals=Intervals.of(found["prediction"].to_numpy(), found["truth"].to_numpy())
        )
    if model.has_threshold:
        estimator.keep_score_scale(model.estimator)
    categories, words = _what_is_new(model.encoding, encoding)
    return Update(
        updated,
        outcomes.metrics(model.labels.names),
        pieces.source,
        new.statistics.rows,
        pieces.unlabelled,
        categories,
        words,
        (*pieces.notices, *warned),
    )


def _changes_of_unit(encoding: Encoding, sample: pl.DataFrame, drifted: list[str]) -> dict[str, float]:
    """The numbers that are many times their usual size or a small part of it, with that factor."""
    numbers = {own.name for own in encoding.schema.columns if own.kind == "number"}
    sizes = {
        name: (typical_size(sample[name]), encoding.usual[name].size) for name in drifted if name in numbers
    }
    ratios = {name: own[0] / own[1] for name, own in sizes.items() if 0 < LEAST_RATIO * min(own) <= max(own)}

    def explains(name: str) -> bool:
        usual, values = encoding.usual[name], sample[name]
        if (middle := usual.cuts[2:-1]) and 0 < middle[0] < sizes[name][0] < middle[-1]:
            return False
        return (
            2 * Shift(usual, usual.count(values / ratios[name])).psi < Shift(usual, usual.count(values)).psi
        )

    # In a few rows, the median of a column with two humps or a heavy tail can jump by chance.
    return {name: ratio for name, ratio in ratios.items() if len(sample) >= STEADY_ROWS or explains(name)}


def _with_new_histograms(encoding: Encoding, sample: pl.DataFrame, drifted: list[str]) -> Encoding:
    """A column that has drifted starts afresh, so it may grow slowly, or change its unit by force."""
    usual = histograms_of(sample, encoding.schema)
    for name in encoding.usual.keys() - set(drifted):
        usual[name] = encoding.usual[name].with_more(sample[name])
    return replace(encoding, usual=usual)


def _with_wider_limits(
    encoding: Encoding, sample: pl.DataFrame, drifted: list[str], forced: bool
) -> Encoding:
    """Values that a column has drifted to are no longer wild. In a `forced` new unit, a few are enough.

    A rare code stays wild: the column's weight was learned without it, and would give wild predictions.
    """

    def wider(column: Column) -> Column:
        if not column.limits or column.name not in drifted:
            return column
        values = sample[column.name]
        ends = (values.filter(values != 0).quantile(share) for share in (0.1, 0.9))
        bulk = values if forced or not values.abs().sum() else values.clip(*ends)
        found = find_limits(bulk, np.zeros(len(sample)))
        return replace(column, limits=bounds_of(column.limits + found) if found or not forced else ())

    return replace(
        encoding, schema=replace(encoding.schema, columns=tuple(map(wider, encoding.schema.columns)))
    )


def _another_unit(source: str, ratios: dict[str, float]) -> InputError:
    sizes = ", ".join(
        f"{quoted(name)} is typically {float(f'{ratio:.2g}'):,g} times"
        for name, ratio in list(ratios.items())[:5]
    )
    return InputError(
        f"{source}: {sizes} its size in the rows that the model has learned from. If it is in another unit, "
        "such as cents, convert it: learning from it would spoil the model. If it has really changed, pass ",
        Setting("force", True),
        ".",
    )


def _with_weight(encoding: Encoding, name: str | None) -> Encoding:
    """For reading only: the weights are one more column of numbers, in which no cell may be missing."""
    if name is None:
        return encoding
    schema = encoding.schema
    if schema.indices is not None or name in (column.name for column in (*schema.columns, schema.target)):
        raise InputError(
            Setting("weight"), f" must be a column that the model does not use, not {quoted(name)}."
        )
    columns = (*schema.columns, Column(name, "number"))
    encoders = (*encoding.encoders, Encoder(fill=np.nan))
    return Encoding(replace(schema, columns=columns, weight=None), encoders, encoding.usual)


class _NewRows:
    """Typed rows, which wait on disk until all their categories and words are known.

    Only this process can reach the file, so its pickles can be trusted.
    """

    def __init__(self, model: TableModel) -> None:
        self._model, self._scratch = model, Scratch()
        self._places: list[tuple[int, int]] = []
        self._total_weight = 0.0
        self.samples: list[PieceSample] = []
        self.statistics = Statistics.of_nothing(model.encoding.schema)

    def close(self) -> None:
        self._scratch.close()

    def read(
        self, pieces: RowsToMeasure, weight: str | None, report: Callback
    ) -> Iterator[Outcomes | Residuals]:
        """Keep and count each piece, and yield how the model did on it."""
        for rows, codes in pieces:
            self._refuse_new_classes(pieces.source, rows, codes)
            if weight is not None:
                weights = rows.values[weight].to_numpy()
                if (weights < 0).any():
                    raise InputError(
                        f"{pieces.source}, column {quoted(weight)}: a weight cannot be negative."
                    )
                rows, codes = replace(rows, weights=weights).with_weight(), codes[weights > 0]
                self._total_weight += float(weights.sum())
            if len(rows):
                content = pickle.dumps((rows, codes))
                self._places.append((self._scratch.append(content), len(content)))
                self.statistics += Statistics.of(rows, self._model.encoding.schema)
                self.samples.append(
                    PieceSample.of(rows.values, self._model.encoding.schema, len(self._places))
                )
                report(Progress(stage=f"read {counted(self.statistics.rows, 'row')}"))
                yield measure(self._model, rows, codes)
        if not self._places:
            raise InputError(f"{pieces.source}: every row has a weight of 0.")

    def _refuse_new_classes(self, source: str, rows: Rows, codes: np.ndarray) -> None:
        if rows.labels is not None and not self._model.is_numeric and (codes < 0).any():
            first = int(np.argmax(codes < 0))
            raise InputError(
                f"{source}: {quoted(rows.labels[first])} is a new class, and an update cannot add one. The "
                f"model knows {listed(self._model.labels.known)}. Mend the label if it is misspelled, or "
                "train again on the old and the new rows together."
            )

    def encoded(self, encoding: Encoding) -> Iterator[Block]:
        mean_weight = self._total_weight / self.statistics.rows
        for place in self._places:
            rows, codes = pickle.loads(self._scratch.read(*place))
            weights = None if rows.weights is None else rows.weights / mean_weight
            yield Block(encoding.encode(rows), for_kernels(codes), weights)


def _epochs(encoding: Encoding, estimator: Any, n_rows: int) -> int:
    """One, or the new rows would outweigh the old. But text alone rests on rare words, which need more."""
    n_words = sum(encoder.buckets or len(encoder.terms) for encoder in encoding.encoders)
    scarce = len(encoding.encoders) == 1 and n_rows < n_words * (
        1 if estimator.is_numeric else len(estimator.classes_) - 1
    )
    return EPOCHS_FOR_WORDS if scarce and not estimator.half_life else 1


def _learn(estimator: Any, blocks: OnDisk, epochs: int, report: Callback) -> list[str]:
    """Return the estimator's warnings."""
    estimator.reweigh_past()
    numbers, notices = epochs * list(range(blocks.n_blocks)), []
    for done, number in enumerate(numbers):
        report(Progress(stage=f"learning, {done / len(numbers):.0%} done"))
        if len(block := blocks.block(number)):
            y = block.labels if block.is_numeric else estimator.classes_[block.labels]
            with warnings.catch_warnings(record=True, action="always") as caught:
                estimator.partial_fit(block.matrix, y, sample_weight=block.weights)
            notices += [message_of(warning.message) for warning in caught]
    return list(dict.fromkeys(notices))


def _what_is_new(old: Encoding, new: Encoding) -> tuple[dict[str, tuple[str, ...]], ...]:
    categories, words = {}, {}
    for (column, before, _), after in zip(old.spans, new.encoders, strict=True):
        if added := after.categories[len(before.categories) :]:
            categories[column.name] = added
        if added := tuple(filter(is_word, after.terms[len(before.terms) :])):
            words[column.name] = added
    return categories, words

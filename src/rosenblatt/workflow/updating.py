"""Let a trained model learn from further rows."""

import math
import operator
import pickle
from collections.abc import Iterator
from contextlib import closing
from dataclasses import asdict, dataclass, replace
from functools import partial, reduce
from typing import Any

import numpy as np
import polars as pl

from rosenblatt.errors import InputError
from rosenblatt.messages import Setting, counted, listed, quoted
from rosenblatt.models.growing import with_more_features
from rosenblatt.scale.disk import OnDisk
from rosenblatt.scale.scratch import Scratch
from rosenblatt.tables import ReadOptions, TableModel
from rosenblatt.tables.align.magnitudes import changes_of_unit, find_magnitudes, sample_of_numbers
from rosenblatt.tables.encode.encoding import Encoder, Encoding
from rosenblatt.tables.encode.extending import extended
from rosenblatt.tables.encode.statistics import Statistics
from rosenblatt.tables.encode.words import is_word
from rosenblatt.tables.parse.rows import Rows
from rosenblatt.tables.schema import Column
from rosenblatt.training.blocks import Block
from rosenblatt.training.progress import Callback, Progress, reporter
from rosenblatt.workflow.effects.columns import find_effects
from rosenblatt.workflow.evaluation import RowsToMeasure, measure
from rosenblatt.workflow.metrics import Metrics, Outcomes
from rosenblatt.workflow.training.preparing import check_size

EPOCHS_FOR_WORDS = 4
FEWEST_ROWS_FOR_EFFECTS = 200  # fewer would describe the model worse than the old figures do


@dataclass(frozen=True, eq=False)
class Update:
    """The model that has learned from the new rows, and what was new in them."""

    model: TableModel
    before: Metrics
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


def update(
    model: TableModel,
    data: Any,
    *,
    weight: str | None = None,
    force: bool = False,
    reading: ReadOptions | None = None,
    callback: Callback | None = None,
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
    _require_online(model)
    report, n_classes = reporter(callback, False), len(model.labels.names)
    pieces = RowsToMeasure(data, reading, _with_weight(model.encoding, weight), model.labels)
    with closing(_NewRows(model)) as new, closing(OnDisk(n_classes, _mixing_seed(model.estimator))) as blocks:
        before = reduce(operator.add, new.read(pieces, weight, report)).metrics(model.labels.names)
        sample = pl.concat(new.samples)
        moved = changes_of_unit(model.magnitudes, sample)
        if moved and not force:
            raise _another_unit(pieces.source, moved)
        earlier_rows = math.inf if (stats := model.estimator._stats) is None else stats.n_rows
        encoding, places = extended(model.encoding, new.statistics, n_classes, earlier_rows)
        check_size(encoding, model.labels)
        estimator = with_more_features(model.estimator, places, encoding.width)
        blocks.fill(new.encoded(encoding))
        _learn(estimator, blocks, _epochs(encoding, estimator, new.statistics.rows), report)
        updated = replace(model, predictor=estimator, encoding=encoding)
        # The next file is compared with this one, so a column may grow slowly, or change its unit by force.
        if new.statistics.rows >= FEWEST_ROWS_FOR_EFFECTS or moved:
            updated = replace(
                updated, magnitudes={**model.magnitudes, **find_magnitudes(sample, encoding.schema)}
            )
        if model.effects is not None and new.statistics.rows >= FEWEST_ROWS_FOR_EFFECTS:
            updated = replace(updated, effects=blocks.on_one(partial(find_effects, updated)))
    if model.has_threshold:
        _keep_score_units(model.estimator, estimator)
    categories, words = _what_is_new(model.encoding, encoding)
    return Update(
        updated,
        before,
        pieces.source,
        new.statistics.rows,
        pieces.unlabelled,
        categories,
        words,
        tuple(pieces.notices),
    )


def _require_online(model: TableModel) -> None:
    if not isinstance(model, TableModel):
        raise InputError(f"update takes a TableModel. For a {type(model).__name__}, call partial_fit.")
    estimator, cure = model.estimator, "Train again on the old and the new rows together."
    if not hasattr(estimator, "partial_fit"):
        solver = f" with the solver {estimator.solver}" if hasattr(estimator, "solver") else ""
        raise InputError(f"A {type(estimator).__name__}{solver} needs all its rows at once. {cure}")
    if not estimator._can_go_on():
        raise InputError(f"This model was saved for prediction only, so it cannot learn more. {cure}")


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
    return Encoding(replace(schema, columns=columns, weight=None), (*encoding.encoders, Encoder(fill=np.nan)))


def _mixing_seed(estimator: Any) -> int | None:
    """A file that is sorted by class must be mixed, or the last class would have the last word."""
    return None if getattr(estimator, "half_life", None) else estimator._shuffle_seed()


class _NewRows:
    """Typed rows, which wait on disk until all their categories and words are known.

    Only this process can reach the file, so its pickles can be trusted.
    """

    def __init__(self, model: TableModel) -> None:
        self._model, self._scratch = model, Scratch()
        self._places: list[tuple[int, int]] = []
        self._total_weight = 0.0
        self.samples: list[pl.DataFrame] = []
        """Of the numbers in each piece."""
        self.statistics = Statistics.of_nothing(model.encoding.schema)

    def close(self) -> None:
        self._scratch.close()

    def read(self, pieces: RowsToMeasure, weight: str | None, report: Callback) -> Iterator[Outcomes]:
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
                self.samples.append(sample_of_numbers(rows.values, len(self._places)))
                report(Progress(stage=f"read {counted(self.statistics.rows, 'row')}"))
                yield measure(self._model, rows, codes)
        if not self._places:
            raise InputError(f"{pieces.source}: every row has a weight of 0.")

    def _refuse_new_classes(self, source: str, rows: Rows, codes: np.ndarray) -> None:
        if rows.labels is not None and (codes < 0).any():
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
            yield Block(encoding.encode(rows), codes.astype(np.int32), weights)


def _epochs(encoding: Encoding, estimator: Any, n_rows: int) -> int:
    """One, or the new rows would outweigh the old. But text alone rests on rare words, which need more."""
    n_words = sum(encoder.buckets or len(encoder.terms) for encoder in encoding.encoders)
    scarce = len(encoding.encoders) == 1 and n_rows < n_words * (len(estimator.classes_) - 1)
    return EPOCHS_FOR_WORDS if scarce and not getattr(estimator, "half_life", None) else 1


def _learn(estimator: Any, blocks: OnDisk, epochs: int, report: Callback) -> None:
    _count_old_rows_as_new(estimator)
    numbers = epochs * list(range(blocks.n_blocks))
    for done, number in enumerate(numbers):
        report(Progress(stage=f"learning, {done / len(numbers):.0%} done"))
        if len(block := blocks.block(number)):
            estimator.partial_fit(block.matrix, estimator.classes_[block.labels], sample_weight=block.weights)


def _count_old_rows_as_new(estimator: Any) -> None:
    """The new rows weigh 1 on average. Next to old ones that weighed thousands they would teach nothing."""
    if estimator._stats is not None:
        by_class = estimator.class_weight if isinstance(estimator.class_weight, dict) else {}
        totals = [estimator._stats.n_rows * by_class.get(label, 1.0) for label in estimator.classes_.tolist()]
        estimator._weight_seen = float(np.clip(estimator._weight_seen, min(totals), max(totals)))


def _keep_score_units(old: Any, new: Any) -> None:
    """A `Perceptron` of format 1 goes on in log-odds, where its threshold would mean something else."""
    if getattr(old, "_log_odds", True):
        return
    learned = old._memory.average if old.average else old._memory.last
    factor = float(np.linalg.norm(old.coef_) / np.linalg.norm(learned.coef)) if learned.coef.any() else 1.0
    new.coef_, new.intercept_, new._log_odds = factor * new.coef_, factor * new.intercept_, False


def _what_is_new(old: Encoding, new: Encoding) -> tuple[dict[str, tuple[str, ...]], ...]:
    categories, words = {}, {}
    for (column, before, _), after in zip(old.spans, new.encoders, strict=True):
        if added := after.categories[len(before.categories) :]:
            categories[column.name] = added
        if added := tuple(filter(is_word, after.terms[len(before.terms) :])):
            words[column.name] = added
    return categories, words

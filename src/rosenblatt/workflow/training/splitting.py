"""The second step of training: decide which rows must stay together, and which are held out."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from rosenblatt.errors import InputError
from rosenblatt.messages import Setting, counted, quoted
from rosenblatt.scale.shuffling import joined
from rosenblatt.tables.encode.encoding import Encoding
from rosenblatt.tables.encode.labels import Labels
from rosenblatt.tables.parse.rows import Rows
from rosenblatt.training.blocks import Block
from rosenblatt.training.validation.copies import find_copies, often_repeat
from rosenblatt.workflow.training.pieces import LabelledPieces
from rosenblatt.workflow.training.preparing import Prepared
from rosenblatt.workflow.training.request import Request
from rosenblatt.workflow.training.validation.folds import assign_folds
from rosenblatt.workflow.training.validation.split import Split, Together, as_block


@dataclass(frozen=True, eq=False)
class Splits:
    holdout: Split
    known_groups: Split | None
    """Where the groups were guessed, a holdout that ignores them."""
    folds: np.ndarray | None

    @property
    def need_the_table(self) -> bool:
        """Whether measuring takes more than the encoded rows, to split them anew or count their groups."""
        return bool(self.known_groups or self.folds is not None or self.holdout.together)


def split(table: Prepared, request: Request) -> Splits:
    labelled, schema = table.labelled, table.labelled.schema
    is_guessed = schema.group is not None and request.columns.group is None
    if request.columns.group is not None:
        request.tell(_check_groups(labelled))
    copies: Together | None = None
    if (request.holdout or request.cv) and schema.time is None and request.columns.group is None:
        share = _share_of_copies(table)
        copies = "copies" if share else None
        notice = (
            f"{labelled.source}: {share:.0%} of the rows are copies of others, and are held out with them."
        )
        request.tell([notice] if share else ())
    by = partial(Split, labelled, table.labels, request.holdout, request.seed)
    holdout = by("groups" if schema.group else copies)
    if request.holdout and not holdout.n_held:
        units = "groups" if schema.group else "rows or times" if schema.time else "rows"
        what = "the error" if table.labels.is_numeric else "accuracy"
        request.tell([f"There are too few {units} to hold any out, so {what} on new rows is not estimated."])
    known = by(copies) if is_guessed and holdout.n_held else None
    folds = None if request.cv is None else assign_folds(holdout, request.cv)
    return Splits(holdout, known if known and known.n_held else None, folds)


def _check_groups(labelled: LabelledPieces) -> list[str]:
    """A row with no group stands alone. Where that would undo the groups, it is an error."""
    assert labelled.schema.group is not None
    missing, repeated = sum(labelled.map(_count_ungrouped, "checking the groups"), np.zeros(2, int)).tolist()
    name, n_rows = quoted(labelled.schema.group.name), labelled.statistics.rows
    problem = f"{labelled.source}: {name} is empty in {missing:,} of the {counted(n_rows, 'row')}"
    if missing and (2 * missing >= n_rows or repeated < missing):
        raise InputError(
            f"{problem}, so ",
            Setting("group"),
            " cannot keep their groups together. If only a group's first row names it, fill the column down.",
        )
    return [f"{problem}. Each of those is a group by itself."] if missing else []


def _count_ungrouped(number: int, rows: Rows) -> np.ndarray:
    """The rows with no group, and those whose group has had an earlier row."""
    assert rows.groups is not None
    named = rows.groups[rows.groups >= 0]
    return np.array([len(rows) - len(named), len(named) - len(np.unique(named))])


def _share_of_copies(table: Prepared) -> float:
    """Judged on a sample, which is encoded only if its fingerprints repeat."""
    prints = table.labelled.prints
    if not often_repeat(prints.lowest):
        return 0.0
    sample = partial(_encoded_below, prints.limit, table.encoding, table.labels)
    return table.labelled.combine(sample, _share_among, "looking for copies")


def _share_among(blocks: list[Block]) -> float:
    sets = find_copies(joined(*blocks))
    return 0.0 if sets is None else 1 - (int(sets.max()) + 1) / len(sets)


def _encoded_below(limit: int, encoding: Encoding, labels: Labels, rows: Rows) -> Block:
    rows = rows.take(rows.fingerprints() < limit)
    assert rows.labels is not None
    return as_block(encoding, rows, labels.codes(rows.labels))

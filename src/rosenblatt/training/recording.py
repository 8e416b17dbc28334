"""Record the updates of a real training run, in bounded memory."""

from dataclasses import dataclass

import numpy as np

from rosenblatt.errors import InputError
from rosenblatt.kernels.margin import SURE
from rosenblatt.predictors.line import Weights
from rosenblatt.training.blocks import Block
from rosenblatt.training.linear.classic import ClassicRule
from rosenblatt.training.linear.cycles import Cycle, CycleFinder
from rosenblatt.training.margin.rule import MarginRule
from rosenblatt.training.rules import Rule, VisitCounts
from rosenblatt.training.sources import visiting_order

MOST_BYTES = 128 * 2**20
_NEVER = 2**62


@dataclass(frozen=True, eq=False)
class WeightUpdate:
    """A visit that changed the weights. Weights and scores are in the caller's units."""

    number: int  # among all the run's updates, from 1
    epoch: int  # from 1
    visit: int  # among all the run's row visits, from 1
    mistakes: int  # wrong rows in the run so far, this one included if it was wrong
    row: int  # in the caller's matrix, from 0
    scores: np.ndarray  # of the row, before the update
    before: Weights
    after: Weights
    doubt: float | None = None  # under a soft margin: the probability that `scores` gave the other classes

    @property
    def by_chance(self) -> bool:
        """Whether the row was beyond the margin, where only a few are drawn to update."""
        return self.doubt is not None and self.doubt < SURE


class Recorder:
    """Pass one to a linear model's `fit`, and it holds that run's updates afterwards.

    The first half of `max_updates` are kept in full, and later ones at an even spacing that widens as
    the run goes on. Fewer are kept if their weights would take more than 128 MB. Recording pauses the
    kernel to look at the weights, and never changes the result. With `repeats=False`, no update is kept
    once the weights have been round a cycle.

    Attributes
    ----------
    updates : list of Update
    n_updates : int
        How many visits changed the weights, recorded or not.
    n_epochs, n_visits : int
    start, last : Weights
        Before the first update and after the final one. A model that averages or pockets returns others.
    ties : str
        What the rule made of a score of 0.
    cycle : Cycle or None
        Where the classic rule, unshuffled, first came back to the weights that an earlier epoch ended with.

    Examples
    --------
    >>> from rosenblatt import ClassicPerceptron
    >>> recorder = Recorder()
    >>> model = ClassicPerceptron().fit([[1.0], [-1.0]], [1, 0], recorder=recorder)
    >>> [(update.row, update.after.coef.item()) for update in recorder.updates]
    [(0, 1.0)]
    """

    def __init__(self, max_updates: int = 1000, *, repeats: bool = True) -> None:
        if max_updates < 2:
            raise InputError(f"max_updates must be at least 2, not {max_updates}.")
        self.max_updates, self.repeats = max_updates, repeats
        self.cycle: Cycle | None = None
        self.updates: list[WeightUpdate] = []
        self.n_updates = self.n_epochs = self.n_visits = 0

    def __repr__(self) -> str:
        return f"<Recorder: {len(self.updates):,} of {self.n_updates:,} updates in {self.n_epochs:,} epochs>"

    @property
    def thinned(self) -> bool:
        """Whether some updates were left out."""
        return len(self.updates) < self.n_updates

    def order(self, epoch: int) -> np.ndarray:
        """The rows of the caller's matrix in the order in which `epoch` (from 1) visited them."""
        order = self._order.epoch(self._first_epoch + epoch - 1).copy()
        return order if self._numbers is None else self._numbers[order]

    def begin(self, rule: Rule, block: Block, seed: int | None, first_epoch: int) -> None:
        """Start afresh, on a run over the raw rows of `block`."""
        self.updates = []
        self.n_updates = self.n_epochs = self.n_visits = self._mistakes = 0
        self.start = self.last = self._before = rule.weights()
        self._matrix, self._labels, self._numbers = block.matrix, block.labels, block.numbers
        self._order, self._first_epoch = visiting_order(rule, block, seed), first_epoch
        self._room = min(self.max_updates, max(MOST_BYTES // (2 * self.start.coef.nbytes), 2))
        self._spacing = self._next = 1
        self.cycle, self.ties = None, rule.ties if isinstance(rule, ClassicRule) else "negative"
        self._cycles = CycleFinder(self.start) if isinstance(rule, ClassicRule) and seed is None else None

    def countdown(self) -> int:
        # An update is seen in two pauses: after the one before it, and after itself.
        return max(self._next - 1 - self.n_updates, 1)

    def advance(self, rule: Rule, tally: VisitCounts, row: int) -> None:
        self.n_updates += tally.corrections
        self.n_visits += tally.visited
        self._mistakes += tally.mistakes
        changed = tally.corrections or not tally.visited  # a penalty is charged between visits
        if changed and self.n_updates >= self._next - 1:
            current = rule.weights()
            if self.n_updates == self._next:
                self._keep(rule, row, current)
            self._before = current

    def end_epoch(self, rule: Rule) -> None:
        self.n_epochs += 1
        self.last = rule.weights()
        if self._cycles and not self.cycle:
            self.cycle = self._cycles.after_epoch(self.n_epochs, self.n_updates, self.last)
            if self.cycle and not self.repeats:
                self._next = _NEVER

    def _keep(self, rule: Rule, row: int, after: Weights) -> None:
        scores = self._before.scores(self._matrix[row : row + 1])[0]
        doubt = rule.doubt(scores, int(self._labels[row])) if isinstance(rule, MarginRule) else None
        row = row if self._numbers is None else int(self._numbers[row])
        counters = self.n_updates, self.n_epochs + 1, self.n_visits, self._mistakes
        self.updates.append(WeightUpdate(*counters, row, scores, self._before, after, doubt))
        head = self._room // 2
        if len(self.updates) > self._room:
            self._spacing *= 2
            self.updates[head:] = [
                kept for kept in self.updates[head:] if (kept.number - head) % self._spacing == 0
            ]
        self._next = self.n_updates + self._spacing - (self.n_updates - head) % self._spacing

"""The kernel perceptron in training: the rows that it has stored, and an epoch in blocks."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from rosenblatt.kernels.dual import UpdateLog, Updates, Visit, run_block
from rosenblatt.matrices import Matrix
from rosenblatt.predictors.line import Weights
from rosenblatt.training.dual.functions import Similarity, squared_lengths

BLOCK_ROWS = 256


def stacked(upper: Matrix, lower: Matrix) -> Matrix:
    """Sparse if either part is."""
    if sparse.issparse(upper) or sparse.issparse(lower):
        return sparse.vstack([sparse.csr_array(upper), sparse.csr_array(lower)], format="csr")
    return np.concatenate([upper, lower])


@dataclass(frozen=True)
class DualRule:
    similarity: Similarity
    margin: float
    bias_input: float  # 1, or 0 to hold the bias still
    budget: int


class DualTrainer:
    """Learns from scaled `rows`, carrying on from the `stored` ones and the weights over them.

    `last` and `lags` have a column per stored row. As in the linear rule, `lags` sums each update times the
    visits before it, so the average is `last − lags / visits`. If `log` is a list, updates are added to it.
    """

    def __init__(
        self,
        rule: DualRule,
        rows: Matrix,
        stored: Matrix,
        last: Weights,
        lags: Weights,
        visits: int,
        log: list[UpdateLog] | None,
    ) -> None:
        self.rule, self.visits, self.log = rule, visits, log
        self.added: list[int] = []  # the numbers of the newly stored rows
        self._rows, self._slots = rows, np.full(rows.shape[0], -1)
        self._size = stored.shape[0]
        self._lengths = squared_lengths(stored)
        room = max(min(rule.budget - self._size, rows.shape[0]), 0)
        if sparse.issparse(rows) or sparse.issparse(stored):
            self._stored = sparse.csr_array(stored)
        else:  # memory that is never written costs nothing
            self._stored = np.empty((self._size + room, rows.shape[1]), rows.dtype)
            self._stored[: self._size] = stored
        self._coef, self._coef_lags = (np.pad(part.coef.T, ((0, room), (0, 0))) for part in (last, lags))
        self._biases, self._bias_lags = np.array(last.intercept), np.array(lags.intercept)

    def weights(self) -> tuple[Weights, Weights]:
        """The last weights and the lags."""
        return (
            Weights(self._coef[: self._size].T.copy(), self._biases).require_finite(),
            Weights(self._coef_lags[: self._size].T.copy(), self._bias_lags).require_finite(),
        )

    def run_epoch(self, labels: np.ndarray, weights: np.ndarray, order: np.ndarray) -> tuple[int, int]:
        """Visit the rows in `order`. Return the numbers of wrong rows and of updates."""
        mistakes = n_updates = 0
        while len(order):
            block = order[:BLOCK_ROWS]
            visit = self._prepare(block, labels, weights)
            updates = Updates(np.zeros((len(block), len(self._biases))), np.zeros(len(block)))
            visited, wrong = run_block(
                visit, updates, self.rule.margin, self.rule.bias_input, self.rule.budget
            )
            self._keep(block, visit.slots)
            n_updates += self._apply(updates, visit.slots)
            mistakes += wrong
            self.visits += visited
            order = order[visited:]
        return mistakes, n_updates

    def _prepare(self, block: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> Visit:
        similarity, rows = self.rule.similarity, self._rows[block]
        stored = self._stored if sparse.issparse(self._stored) else self._stored[: self._size]
        across = similarity.between(rows, stored, self._lengths)
        within = similarity.between(rows, rows, squared_lengths(rows))
        scores = across @ self._coef[: self._size].astype(across.dtype) + self._biases
        own = similarity.own(self._lengths)
        return Visit(scores.T.copy(), within, labels[block], weights[block], self._slots[block], across, own)

    def _keep(self, block: np.ndarray, slots: np.ndarray) -> None:
        """Store the rows that were given new slots."""
        new = block[slots >= self._size]
        if len(new):
            rows, end = self._rows[new], self._size + len(new)
            if sparse.issparse(self._stored):
                self._stored = stacked(self._stored, rows)
            else:
                self._stored[self._size : end] = rows
            self._lengths = np.concatenate([self._lengths, squared_lengths(rows)])
            self._slots[new], self._size = np.arange(self._size, end), end
            self.added += new.tolist()

    def _apply(self, updates: Updates, slots: np.ndarray) -> int:
        places, problems = updates.steps.nonzero()
        signed, times = updates.steps[places, problems], self.visits + places
        steps, bias_steps = signed * updates.shares[places], signed * self.rule.bias_input
        np.add.at(self._coef, (slots[places], problems), steps)
        np.add.at(self._coef_lags, (slots[places], problems), steps * times)
        np.add.at(self._biases, problems, bias_steps)
        np.add.at(self._bias_lags, problems, bias_steps * times)
        if self.log is not None:
            self.log.append(UpdateLog(times, problems, slots[places], steps, bias_steps))
        return len(places)

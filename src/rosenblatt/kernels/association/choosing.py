"""Choose each test of a group from several drawn at random: the one with the largest split gain."""

from typing import Any, NamedTuple

import numpy as np

from rosenblatt.kernels.base import simd
from rosenblatt.kernels.base.compiler import inlined, kernel
from rosenblatt.kernels.base.rows import REGISTER

_TWO_REGISTERS = 2 * REGISTER
SLOTS = _TWO_REGISTERS // 4  # tests tried at once. The last one passes every row, and so gives the totals.
_ROWS_IN_CACHE = 1024
RIDGE = 1.0  # added to a cell's hessian, so that a few rows count for little
SHRINKAGE = 0.3  # how much of what a group could explain is taken from the gradients, before the next group


class CandidateTests(NamedTuple):
    """The tests to choose from. Those for one place test the sensors of one *panel*, a slot for each."""

    bins: np.ndarray  # (panels, rows, SLOTS), uint8
    panels: np.ndarray  # (groups, depth)
    limits: np.ndarray  # (groups, depth, SLOTS), float32, with −1 in the last slot


class Derivatives(NamedTuple):
    """For each row, the gradient and the hessian of its loss (float32), and room for its cell."""

    gradients: np.ndarray
    hessians: np.ndarray
    cells: np.ndarray


@kernel
def fill_panels(bins: np.ndarray, members: np.ndarray, panels: np.ndarray) -> None:
    """Put side by side, row by row, the `bins` of the sensors that are each panel's `members`."""
    n_rows = panels.shape[1]
    for first in range(0, n_rows, _ROWS_IN_CACHE):
        for panel in range(len(members)):
            some = panels[panel, first : first + _ROWS_IN_CACHE]
            for slot in range(SLOTS):
                own = bins[members[panel, slot], first : first + _ROWS_IN_CACHE]
                for i in range(len(own)):
                    some[i, slot] = own[i]


@inlined
def _fill_sums(bins: np.ndarray, limits: np.ndarray, derivatives: Derivatives, sums: np.ndarray) -> None:
    """Add up the gradients and hessians of the rows that pass each test, cell by cell."""
    zeros = simd.zeros(sums, _TWO_REGISTERS)
    limit = simd.load(limits, 0, zeros)
    for i in range(len(bins)):
        passes = simd.heaviside(simd.load(bins, i * SLOTS, zeros) - limit)
        at, gradient, hessian = (
            np.int64(derivatives.cells[i]) * 2 * SLOTS,
            derivatives.gradients[i],
            derivatives.hessians[i],
        )
        simd.store(sums, at, simd.load(sums, at, zeros) + passes * simd.repeat(gradient, zeros))
        at += SLOTS
        simd.store(sums, at, simd.load(sums, at, zeros) + passes * simd.repeat(hessian, zeros))


@inlined
def _split_gain(gradient: Any, hessian: Any, noise: Any) -> Any:
    """How far a weight for these rows would lower the loss, less how far it would by chance."""
    return (gradient * gradient - noise * hessian) / (abs(hessian) + np.float32(RIDGE))


@inlined
def _best_slot(sums: np.ndarray, n_cells: int, noise: Any) -> int:
    best, most = 0, np.float32(-np.inf)
    for slot in range(SLOTS - 1):
        gain = np.float32(0)
        for cell in range(n_cells):
            gradient, hessian = sums[cell, 0, slot], sums[cell, 1, slot]
            gain += _split_gain(gradient, hessian, noise)
            gain += _split_gain(
                sums[cell, 0, SLOTS - 1] - gradient, sums[cell, 1, SLOTS - 1] - hessian, noise
            )
        if gain > most:
            best, most = slot, gain
    return best


@kernel
def choose_tests(
    drawn: CandidateTests, derivatives: Derivatives, noise: float, sums: np.ndarray, slots: np.ndarray
) -> None:
    """Fill `slots`, of shape (groups, depth), and take what the groups explain from the gradients.

    `noise` is the rows' squared gradient for each unit of hessian. `sums` is room: (cells, 2, SLOTS) float32.
    """
    gradients, hessians, cells = derivatives
    depth, zeros = slots.shape[1], simd.zeros(sums, _TWO_REGISTERS)
    for group in range(len(slots)):
        for i in range(len(cells)):
            cells[i] = 0
        slot = 0
        for level in range(depth):
            bins, limits = drawn.bins[drawn.panels[group, level]], drawn.limits[group, level]
            for line in range(2 << level):
                simd.store(sums, line * SLOTS, zeros)
            _fill_sums(bins, limits, derivatives, sums)
            slots[group, level] = slot = _best_slot(sums, 1 << level, np.float32(noise))
            limit = np.uint8(limits[slot])
            for i in range(len(cells)):
                cells[i] += cells[i] + (bins[i, np.uint64(slot)] > limit)
        for cell in range(1 << (depth - 1)):  # the last test's sums become the weights of the two halves
            gradient, hessian = sums[cell, 0, slot], sums[cell, 1, slot]
            rest = (sums[cell, 0, SLOTS - 1] - gradient) / (abs(sums[cell, 1, SLOTS - 1] - hessian) + RIDGE)
            sums[cell, 0, 0], sums[cell, 0, 1] = SHRINKAGE * rest, SHRINKAGE * gradient / (hessian + RIDGE)
        for i in range(len(cells)):
            gradients[i] -= hessians[i] * sums[np.uint64(cells[i] >> 1), 0, np.uint64(cells[i] & 1)]

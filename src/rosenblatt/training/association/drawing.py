"""Wire groups of units: at random, or with each test the best of several drawn at random."""

from collections.abc import Sequence

import numpy as np

from rosenblatt.kernels.association.choosing import (
    SLOTS,
    CandidateTests,
    Derivatives,
    choose_tests,
    fill_panels,
)
from rosenblatt.matrices import read_only
from rosenblatt.training.association.sensors import Sensors
from rosenblatt.training.association.tuning import TUNING

GROUPS_PER_CALL = 16  # Ctrl-C has to wait for a call
MOST_REDRAWS = 16  # a table may have fewer distinct tests than a group has places

Tests = tuple[np.ndarray, np.ndarray]
"""The sensor and the limit of each test, with a row per group."""


def joined_tests(parts: Sequence[Tests], depth: int) -> Tests:
    sensors, limits = zip(
        (np.empty((0, depth), np.int64), np.empty((0, depth), np.uint8)), *parts, strict=True
    )
    return np.vstack(sensors), np.vstack(limits)


def _draw_sensors(probabilities: np.ndarray, shape: tuple[int, int], rng: np.random.Generator) -> np.ndarray:
    """Each sensor comes up as often as its probability says, give or take one."""
    marks = (np.arange(count := shape[0] * shape[1]) + rng.random()) / count
    return rng.permutation(np.searchsorted(np.cumsum(probabilities)[:-1], marks)).reshape(shape)


def draw_at_random(sensors: Sensors, n_groups: int, depth: int, rng: np.random.Generator) -> Tests:
    """A test that its group already has would split nothing, so it is drawn again."""
    chosen = _draw_sensors(sensors.probabilities, (n_groups, depth), rng)
    limits = sensors.draw_limits(chosen, rng)
    for _ in range(MOST_REDRAWS):
        same = (chosen[:, :, None] == chosen[:, None]) & (limits[:, :, None] == limits[:, None])
        repeats = np.tril(same, -1).any(axis=2)
        chosen[repeats] = rng.choice(len(sensors.probabilities), repeats.sum())
        limits[repeats] = sensors.draw_limits(chosen[repeats], rng)
    return chosen, limits


def with_crosses(tests: Tests, count: int, rng: np.random.Generator) -> Tests:
    """With `count` more groups. Each has the first tests of one group, and the last tests of another."""
    (n_groups, depth), half = tests[0].shape, (tests[0].shape[1] + 1) // 2
    others = rng.permutation(n_groups)[:count]
    sensors, limits = (np.c_[own[:count, :half], own[others, half:]] for own in tests)
    return joined_tests([tests, (sensors, limits)], depth)


def room_for_panels(n_rows: int) -> np.ndarray:
    return np.empty((TUNING.n_panels, n_rows, SLOTS), np.uint8)


def draw_by_gain(
    sensors: Sensors,
    bins: np.ndarray,
    room: np.ndarray,
    gradients: np.ndarray,
    hessians: np.ndarray,
    shape: tuple[int, int],
    rng: np.random.Generator,
) -> Tests:
    """Groups whose tests have the largest split gain. `gradients` and `hessians` have a column per score.

    Among many classes, each few groups serve one random contrast of the classes.
    """
    (n_groups, depth), (n_rows, n_scores) = shape, gradients.shape
    members = _draw_sensors(sensors.probabilities, (TUNING.n_panels, SLOTS), rng)
    fill_panels(read_only(bins), read_only(members), room)
    panels = rng.integers(TUNING.n_panels, size=shape)
    limits = sensors.draw_limits(members[panels], rng).astype(np.float32)
    limits[..., -1] = -1
    slots, sums = np.empty(shape, np.int64), np.empty((2 ** (depth - 1), 2, SLOTS), np.float32)
    at_once = max(GROUPS_PER_CALL // n_scores, 2)
    for first in range(0, n_groups, at_once):
        if n_scores > 1 or not first:
            contrast = np.array(rng.normal(size=n_scores), np.float32)
            contrast -= contrast.mean() * (n_scores > 1)
            contrast /= np.sqrt(np.square(contrast).mean())
            derivatives = Derivatives(
                gradients @ contrast, hessians @ np.square(contrast), np.empty(n_rows, np.uint8)
            )
        noise = float(np.square(derivatives.gradients).sum()) / (float(derivatives.hessians.sum()) or 1.0)
        these = slice(first, first + at_once)
        choose_tests(
            CandidateTests(read_only(room), panels[these], limits[these]),
            derivatives,
            noise,
            sums,
            slots[these],
        )
    return members[panels, slots], np.take_along_axis(limits, slots[..., None], 2)[..., 0].astype(np.uint8)

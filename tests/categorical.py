"""Tables whose class depends on a category of many levels, on a pair of small ones, and on a number."""

import numpy as np
import polars as pl

N_STATES = 40
_EFFECTS = np.random.default_rng(99)
OF_STATE, OF_PAIR = 1.5 * _EFFECTS.normal(size=N_STATES), 2 * _EFFECTS.normal(size=(7, 8))


def coded(n_rows, seed=0, n_classes=2):
    """The codes of a state, a shop and an item, and then the number."""
    random = np.random.default_rng(seed)
    state, shop, item = (random.integers(count, size=n_rows) for count in (N_STATES, *OF_PAIR.shape))
    x = random.normal(size=n_rows).round(4)
    score = OF_STATE[state] + OF_PAIR[shop, item] + x + random.logistic(size=n_rows)
    return np.c_[state, shop, item, x], np.searchsorted([0, 2][: n_classes - 1], score)


def shops(n_rows, seed=0, n_classes=2):
    X, y = coded(n_rows, seed, n_classes)
    named = {name: [f"{name[:2]}{code:.0f}" for code in X[:, j]] for j, name in enumerate(NAMES[:3])}
    return pl.DataFrame(named | {"x": X[:, 3], "y": y})


def strange_shops(n_rows):
    """Fresh rows, with unseen and missing levels and missing numbers among them."""
    row = pl.int_range(n_rows)
    return shops(n_rows, seed=7).select(
        *(
            pl.when(row % step == 1).then(pl.lit("unseen")).when(row % step > 1).then(name).alias(name)
            for name, step in zip(NAMES[:3], (5, 7, 9), strict=True)
        ),
        x=pl.when(row % 11 > 0).then("x"),
    )


NAMES = ["state", "shop", "item", "x"]

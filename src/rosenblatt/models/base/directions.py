"""Read `monotonic_cst`, as scikit-learn's boosted trees do."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from rosenblatt.errors import InputError
from rosenblatt.messages import Setting, listed


def directions_by_column(setting: Any, n_columns: int, names: Any) -> np.ndarray:
    """1, -1 or 0 for each.

    >>> directions_by_column({"debt": -1}, 2, ["age", "debt"])
    array([ 0., -1.])
    """
    named = Setting("monotonic_cst")
    if isinstance(setting, Mapping):
        if names is None:
            raise InputError(named, " names columns, and X has no names. Give a list of 1, -1 and 0.")
        if unknown := setting.keys() - set(names):
            raise InputError(named, f" names {listed(sorted(map(str, unknown)))}, which X lacks.")
        setting = [setting.get(name, 0) for name in names]
    if len(setting) != n_columns:
        raise InputError(named, f" has {len(setting):,} entries, and X has {n_columns:,} columns.")
    return np.array(setting, np.float64)

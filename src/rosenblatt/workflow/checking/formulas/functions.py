"""What a formula may call: formulaic's functions and Python's, and R's meaning where those differ."""

import builtins
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from formulaic.transforms import TRANSFORMS, poly

from rosenblatt.errors import InputError


@dataclass(frozen=True)
class Levels:
    """What `C` gives: values that are to be a factor, and its other arguments, such as the contrasts."""

    values: Any
    arguments: tuple[Any, ...]
    keywords: dict[str, Any]


def _log(x: Any, base: Any = None) -> Any:
    return np.log(as_numbers(x)) / (1 if base is None else np.log(as_numbers(base)))


def _poly(x: Any, degree: int = 1, raw: bool = False) -> Any:
    """Past this degree the columns would be nothing but rounding errors, which can separate anything."""
    if not raw and degree >= (count := len(np.unique(x))):
        raise InputError(f"poly needs more different values than its degree, and has {count}. Lower it.")
    return poly(as_numbers(x), degree, raw)


NAMES: dict[str, Any] = {
    **{name: value for name, value in vars(builtins).items() if name not in ("id", "type", "dir", "input")},
    **TRANSFORMS,
    **{"TRUE": True, "FALSE": False, "abs": np.abs, "sqrt": np.sqrt, "log": _log, "poly": _poly},
    "exp10": lambda x: 10.0 ** as_numbers(x),  # formulaic's is x to the tenth
    "offset": lambda x: as_numbers(x),
    "C": lambda data, *arguments, **keywords: Levels(data, arguments, keywords),
}


def as_numbers(values: Any) -> Any:
    """As floats, which neither overflow nor take + for "or"."""
    if isinstance(values, pd.Series | np.ndarray) and values.dtype.kind in "biu":
        return values.astype(np.float64)
    return int(values) if isinstance(values, bool | np.bool) else values

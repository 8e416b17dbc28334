"""Import scikit-learn in half the time, in a process that is all our own."""

import importlib
import sys
from types import ModuleType
from typing import Any


class _Deferred(ModuleType):
    """Stands in `sys.modules` until something is asked of it."""

    def __getattr__(self, name: str) -> Any:
        if sys.modules.get(self.__name__) is self:
            del sys.modules[self.__name__]
        return getattr(importlib.import_module(self.__name__), name)


def load_scikit_learn() -> None:
    """It imports pandas and SciPy's statistics, which training does not use. Both can still load later."""
    if not sys.modules.keys().isdisjoint(names := ("sklearn", "pandas", "scipy.stats")):
        return
    sys.modules.update({name: _Deferred(name) for name in names[1:]})
    try:
        importlib.import_module("sklearn.base")
    finally:
        for name in names[1:]:
            if isinstance(sys.modules.get(name), _Deferred):
                del sys.modules[name]

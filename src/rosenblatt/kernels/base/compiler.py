"""How kernels are compiled: on first use, cached on disk, and with the GIL released."""

import contextlib
import gc
import logging
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event, sigutils
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from numba.extending import register_jitable

from rosenblatt.errors import InputError

Function = TypeVar("Function", bound=Callable[..., Any])

# Kernels allocate nothing, so Numba's reference counting is switched off. No fast-math flag is set:
# every sum is taken in the order written, and gives the same bits on every processor.
OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
INLINED = {**OPTIONS, "forceinline": True, "no_cpython_wrapper": True}

if numba.config.DISABLE_JIT:
    raise InputError("Unset NUMBA_DISABLE_JIT: rosenblatt's kernels use vector code that has to be compiled.")

_PACKAGE = "rosenblatt.kernels"
# Numba notices a change to a kernel's own file only, not to the helpers it calls.
_SOURCES = zlib.crc32(b"".join(path.read_bytes() for path in sorted(Path(__file__).parents[1].rglob("*.py"))))


class _OptionalCache(FunctionCache):
    """Numba's own cache lets a damaged file or a full disk stop the program. This one only saves time."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            # Numba's `load_overload` first imports all that compiling needs, which loading does not.
            rtsys.initialize(target_context)
            found = self._load_overload(sig, target_context)
        except Exception:  # unpickling a damaged file can raise anything
            self._start_afresh()
            return None
        # The index is written before the code, so it may point to a file that holds another signature's.
        return found if found and found.signature.args == sigutils.normalize_signature(sig)[0] else None

    def save_overload(self, sig: Any, data: Any) -> None:
        try:
            super().save_overload(sig, data)
        except Exception:  # it reads the index too
            self._start_afresh()

    def _start_afresh(self) -> None:
        with contextlib.suppress(OSError):
            self.flush()


def kernel(function: Function) -> Function:
    """Compile a function that Python calls."""
    function.__qualname__ += f"_{_SOURCES:08x}"
    compiled = numba.njit(**OPTIONS)(function)
    with contextlib.suppress(RuntimeError):  # No folder is writable: compile afresh in each process.
        compiled._cache = _OptionalCache(function)
    return cast(Function, compiled)


def inlined(function: Function) -> Function:
    """Compile a function that only kernels call."""
    return cast(Function, numba.njit(**INLINED)(function))


def formula(function: Function) -> Function:
    """Let kernels call a function on numbers, while Python calls it as it is, on arrays too."""
    return cast(Function, register_jitable(**INLINED)(function))


class _Compiling(event.Listener):
    """Explain the pause, once. Collecting garbage among the compiler's many objects would lengthen it."""

    def __init__(self) -> None:
        self.explained, self.depth, self.was_collecting = False, 0, False

    def on_start(self, compilation: event.Event) -> None:
        if not self.depth and compilation.data["dispatcher"].py_func.__module__.startswith(_PACKAGE):
            if not self.explained:
                logging.getLogger("rosenblatt").info(
                    "Compiling for this processor. Later runs reuse the result."
                )
            self.explained, self.depth, self.was_collecting = True, 1, gc.isenabled()
            gc.disable()
        elif self.depth:
            self.depth += 1

    def on_end(self, compilation: event.Event) -> None:
        if self.depth == 1 and self.was_collecting:
            gc.enable()
        self.depth = max(self.depth - 1, 0)


event.register("numba:compile", _Compiling())

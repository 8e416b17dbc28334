"""A temporary file with no name, which the system removes however the process ends."""

import errno
import os
import tempfile
import threading
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from rosenblatt.errors import InputError


class Scratch:
    """Append arrays or bytes, and read parts of them back."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile(prefix="rosenblatt-")  # noqa: SIM115
        self._lock = threading.Lock()
        self._reused = self._released = 0  # between these offsets, the file may be overwritten

    def close(self) -> None:
        with self._lock, suppress(OSError):  # what could not be written is no longer wanted
            self._file.close()

    def release(self, end: int) -> None:
        """What was first stored before this offset is no longer needed."""
        self._released = end

    def append(self, content: Any) -> int:
        """Store it in released room if it fits, or else at the end. Return the offset at which it starts."""
        size = memoryview(content).nbytes
        try:
            with self._lock:
                if self._reused + size <= self._released:
                    offset, self._reused = self._file.seek(self._reused), self._reused + size
                else:
                    offset = self._file.seek(0, os.SEEK_END)
                self._file.write(content)
                self._file.flush()
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
                raise
            raise InputError(
                f"There is no room for the cache in {tempfile.gettempdir()}. Set TMPDIR to a larger disk."
            ) from None
        return offset

    def read(self, offset: int, size: int) -> bytes:
        with self._lock:
            self._file.seek(offset)
            return self._file.read(size)

    def gather(self, parts: Sequence[tuple[int, int, int]], dtype: Any) -> np.ndarray:
        """Join items `start` to `stop` of the array at `offset`, for each (offset, start, stop)."""
        joined = np.empty(sum(stop - start for _, start, stop in parts), dtype)
        filled = 0
        with self._lock:
            for offset, start, stop in parts:
                self._file.seek(offset + start * joined.itemsize)
                self._file.readinto(joined[filled : filled + stop - start].data)
                filled += stop - start
        return joined

"""Output files: checked before the work starts, and written whole or not at all."""

import errno
import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

from rosenblatt.errors import InputError

StrPath = str | os.PathLike[str]
Version = tuple[int, ...]


def check_destinations(outputs: Iterable[StrPath | None], inputs: Iterable[StrPath | None] = ()) -> None:
    """Refuse outputs that cannot be written, or that would replace an input or one another.

    `None` stands for an optional file that was not asked for.
    """
    taken = [(Path(path), "an input") for path in inputs if path is not None]
    for path in (Path(output) for output in outputs if output is not None):
        _check_writable(path)
        for other, role in taken:
            if _same_file(path, other):
                raise InputError(f"{path} is also {role}, and would be overwritten. Choose another name.")
        taken.append((path, "another output"))


def version_of(path: StrPath) -> Version:
    """What changes whenever the file is written. Empty if there is no file."""
    try:
        status = Path(path).stat()
    except FileNotFoundError:
        return ()
    return status.st_ino, status.st_size, status.st_mtime_ns


@contextmanager
def atomic_write(path: StrPath, replaces: Version | None = None) -> Iterator[Path]:
    """Yield a scratch path that replaces `path` if the block ends without an error.

    The scratch file keeps the suffix, for writers that choose a format by it. With `replaces`, it is an
    error if `path` is no longer that version.
    """
    _check_writable(Path(path))
    target = Path(path).resolve()
    scratch = target.with_name(f".partial-{secrets.token_hex(6)}{Path(path).suffix}")
    try:
        scratch.touch(exist_ok=False)
        if target.exists():
            shutil.copymode(target, scratch)
        yield scratch
        with scratch.open("r+b") as written:
            os.fsync(written.fileno())
        with nullcontext() if replaces is None else _still(target, replaces):
            scratch.replace(target)
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        raise cannot_write(path, error.strerror) from None
    finally:
        scratch.unlink(missing_ok=True)


def cannot_write(path: StrPath, reason: object) -> InputError:
    return InputError(f"Cannot write {path}: {reason}. Make room on the disk, or choose another place.")


@contextmanager
def _still(path: Path, version: Version) -> Iterator[None]:
    """The lock is held only for a comparison and a renaming, so a run that is killed does not leave it."""
    lock, cure = path.with_name(f".{path.name}.lock"), "Nothing was saved. Run the command again"
    try:
        lock.touch(exist_ok=False)
    except FileExistsError:
        raise InputError(f"Another run is writing {path}. {cure}; if there is none, delete {lock}.") from None
    try:
        if version_of(path) != version:
            raise InputError(f"Another run has written {path} since this one began. {cure}.")
        yield
    finally:
        lock.unlink()


def _check_writable(path: Path) -> None:
    folder = path.resolve().parent
    if str(path) == "-":
        raise InputError("This output cannot go to standard output (-). Give the name of a file to write.")
    if path.exists() and not path.is_file():
        kind = "a folder" if path.is_dir() else "not an ordinary file"
        raise InputError(f"{path} is {kind}. Give the name of a file to write.")
    if not folder.is_dir():
        raise InputError(f"Cannot write {path}: the folder {path.parent} does not exist. Create it first.")
    if not os.access(folder, os.W_OK) or (path.exists() and not os.access(path, os.W_OK)):
        raise InputError(f"Cannot write {path}: permission denied. Choose another place.")


def _same_file(first: Path, second: Path) -> bool:
    if first.exists() and second.exists():
        return first.samefile(second)
    return first.resolve() == second.resolve()

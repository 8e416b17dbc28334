"""Save and load models as safetensors files. docs/model-files.md describes the format."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from rosenblatt.destinations import StrPath, Version, atomic_write, cannot_write
from rosenblatt.errors import InputError
from rosenblatt.messages import Setting
from rosenblatt.models.loaded import LOADERS
from rosenblatt.models.registry import BY_CLASS_NAME
from rosenblatt.storage.codec import Allowance, Tensors, decode, encode
from rosenblatt.storage.migrations import FORMAT_VERSION, migrated
from rosenblatt.version import __version__


def save(model: Any, path: StrPath, *, trainable: bool = True) -> None:
    """Write a fitted model to one file, which replaces `path` only once it is complete.

    Parameters
    ----------
    model : estimator, TableModel or TableClassifier
        A `TableClassifier` is saved as its `TableModel`.
    path : str or path
    trainable : bool, default=True
        If False, leave out what only `partial_fit` and a warm start need. The file is smaller.

    Examples
    --------
    >>> import tempfile
    >>> from rosenblatt import Perceptron
    >>> model = Perceptron().fit([[0], [1]], ["off", "on"])
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save(model, f"{folder}/switch.safetensors")
    ...     load(f"{folder}/switch.safetensors").predict([[0.9]]).tolist()
    ['on']
    """
    write_contents(path, *contents_of(model, trainable))


def contents_of(model: Any, trainable: bool = True) -> tuple[dict[str, Any], Any]:
    """The sections and the table that `write_contents` takes."""
    model = getattr(model, "model_", model)  # of a TableClassifier
    estimator, table = model, None
    if hasattr(model, "to_metadata"):
        estimator, table = model.estimator, model.to_metadata()
    kind = type(estimator).__name__
    if kind not in BY_CLASS_NAME or type(estimator) is not BY_CLASS_NAME[kind].load():
        raise InputError(
            f"save takes one of rosenblatt's own models, once it is fitted, not a {kind}. "
            "Of what train or update returns, save the model."
        )
    estimator._require_fitted()
    parts = {part: estimator._part(part) for part in _parts(trainable and estimator._can_go_on())}
    return {"estimator": kind, "settings": estimator.get_params(), **parts}, table


def load(path: StrPath) -> Any:
    """Read a model that `save` or the command wrote. No code in the file is ever run.

    Returns
    -------
    estimator or TableModel
        A file from the command gives a `TableModel`, which predicts from a table with the original columns.
        For a linear or an association model it loads scikit-learn only when you ask for its `estimator`.
    """
    contents = read_contents(path)
    if "checkpoint" in contents:
        raise InputError(
            f"{path} is a checkpoint, not a model. Finish the run with ", Setting("resume", True), "."
        )
    with _checking(path):
        if contents["estimator"] not in BY_CLASS_NAME:
            raise ValueError(f"unknown model {contents['estimator']!r}")
        entry, build = BY_CLASS_NAME[contents["estimator"]], partial(_estimator, path, contents)
        table = contents["table"]
        loaded = LOADERS[entry.loader](entry, contents, build) if table and entry.loader else None
    fitted = loaded or build()
    if table is None:
        return fitted
    from rosenblatt.tables.model import TableModel  # loads Polars, which a bare estimator does not need

    with _checking(path):
        return TableModel.from_metadata(table, fitted)


def _estimator(path: StrPath, contents: dict[str, Any]) -> Any:
    with _checking(path):
        estimator = BY_CLASS_NAME[contents["estimator"]].load()(**contents["settings"])
        estimator._restore({part: contents[part] for part in _parts(bool(contents.get("training")))})
        return estimator


@contextmanager
def _checking(path: StrPath) -> Iterator[None]:
    try:
        yield
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise _damaged(path, error) from None


def write_contents(
    path: StrPath, sections: dict[str, Any], table: Any = None, replaces: Version | None = None
) -> None:
    """Write sections (strings, or dicts of values) with a version and a checksum. `table` is plain JSON."""
    tensors: Tensors = {}
    encoded = {
        title: section
        if isinstance(section, str)
        else {name: encode(value, _tensor_name(title, name), tensors) for name, value in section.items()}
        for title, section in sections.items()
    }
    text = json.dumps(
        {"format_version": FORMAT_VERSION, "written_by": __version__, **encoded, "table": table}
    )
    with atomic_write(path, replaces) as scratch:
        mode = scratch.stat().st_mode
        try:
            save_file(tensors, scratch, metadata={"rosenblatt": text, "sha256": _checksum(text, tensors)})
        except SafetensorError as error:
            raise cannot_write(path, error) from None
        scratch.chmod(mode)


def read_contents(path: StrPath) -> dict[str, Any]:
    """Undo `write_contents`, in the current format. This loads no estimator, nor scikit-learn."""
    if not Path(path).is_file():
        raise InputError(f"There is no model file {path}. Check the name, or train and save one.")
    try:
        with safe_open(path, framework="numpy") as file:
            metadata = file.metadata() or {}
            if "rosenblatt" not in metadata:
                raise InputError(f"{path} is a safetensors file, but not a rosenblatt model.")
            contents = json.loads(metadata["rosenblatt"])
            if contents["format_version"] > FORMAT_VERSION:
                raise InputError(
                    f"{path} has model format {contents['format_version']}, which is newer than this release "
                    f"reads ({FORMAT_VERSION}). Upgrade rosenblatt."
                )
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        if metadata["sha256"] != _checksum(metadata["rosenblatt"], tensors):
            raise ValueError("the checksum does not match")
        allowance = Allowance(str(path), Path(path).stat().st_size)
        contents = {
            title: {name: decode(value, tensors, allowance) for name, value in section.items()}
            if isinstance(section, dict) and title != "table"
            else section
            for title, section in contents.items()
        }
        return migrated(contents)
    except InputError:
        raise
    except (
        SafetensorError,
        ArithmeticError,
        AttributeError,
        LookupError,
        MemoryError,
        RecursionError,
        TypeError,
        ValueError,
    ) as error:
        raise _damaged(path, error) from None


def _tensor_name(section: str, name: str) -> str:
    """What other programs look for, such as `coef_`, goes by its bare name."""
    return name if section == "prediction" else f"{section}.{name}"


def _parts(trainable: bool) -> tuple[str, ...]:
    return ("prediction", "run", "training") if trainable else ("prediction", "run")


def _checksum(text: str, tensors: Tensors) -> str:
    digest = hashlib.sha256(text.encode())
    for name, tensor in sorted(tensors.items()):
        digest.update(json.dumps([name, tensor.dtype.name, tensor.shape]).encode())
        digest.update(tensor.reshape(-1).view(np.uint8).data)
    return digest.hexdigest()


def _damaged(path: StrPath, cause: Exception) -> InputError:
    detail = f"it lacks {cause}" if isinstance(cause, KeyError) else cause
    return InputError(f"{path} is damaged or is not a model file ({detail}). Copy it again, or train again.")

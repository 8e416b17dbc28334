"""Turn labels of any type into class numbers, and weigh rows and classes."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from sklearn.utils import check_array, column_or_1d

from rosenblatt.errors import InputError
from rosenblatt.messages import Setting

_FEW_CLASSES = 16
_SAMPLE = 1024


def as_labels(y: Any, n_rows: int) -> np.ndarray:
    if y is None:
        raise InputError("The model requires y to be passed, but the target y is None.")
    if isinstance(y, list | tuple) and len(y) > 1 and any(isinstance(label, str) for label in y):
        find_classes(
            np.array(list(set(y)), object)
        )  # NumPy would turn a NaN among strings into the label "nan"
    if hasattr(getattr(y, "dtype", None), "numpy_dtype") and not y.isna().any():
        y = y.to_numpy()  # scikit-learn would turn pandas' nullable integers and booleans into floats
    if isinstance(y, list | tuple) and len(y) == 1 and isinstance(y[0], str | int | float | np.integer):
        y = np.array(y)  # scikit-learn would take longer than learning from the row
    labels = y if type(y) is np.ndarray and y.ndim == 1 else column_or_1d(y, warn=True)
    if len(labels) != n_rows:
        raise InputError(
            f"X and y have inconsistent numbers of samples: {n_rows} rows and {len(labels)} labels."
        )
    return labels


def as_numbers(y: Any, n_rows: int) -> np.ndarray:
    """A numeric target, as finite float64."""
    numbers = as_labels(y, n_rows)
    if numbers.dtype.kind in "fiub" and np.isfinite(numbers).all():  # far quicker than scikit-learn's check
        return numbers.astype(np.float64, order="C", copy=False)
    return check_array(numbers, ensure_2d=False, dtype=np.float64, order="C", input_name="y")


def find_classes(labels: Any) -> np.ndarray:
    """The distinct labels, sorted."""
    try:
        classes = np.unique(labels)
    except TypeError:
        raise InputError(
            "y has missing labels, or labels of mixed types. Drop those rows or convert them."
        ) from None
    if classes.dtype == object and any(isinstance(label, tuple | list | set) for label in classes):
        raise InputError("Each label must be one value, such as a number or a string, and not a collection.")
    if classes.dtype == object and all(isinstance(label, int | float | np.number) for label in classes):
        classes = np.array(classes.tolist())
    if any(label is None or label != label for label in classes):
        raise InputError("y contains NaN or a missing label. Drop the rows that have no label.")
    if classes.dtype.kind == "c":
        raise InputError("Complex data not supported: y must hold class labels.")
    if classes.dtype.kind == "f" and np.isinf(classes).any():
        raise InputError("y contains infinity. Drop the rows that have no label.")
    if classes.dtype.kind == "f" and (fractions := classes[classes != classes.round()]).size:
        raise InputError(
            f"Unknown label type: the target looks continuous (it holds {fractions[0]}). A classifier needs "
            "classes: cut the values into ranges, pass them as text, or use a regressor."
        )
    return classes


def find_and_number(labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The classes, and each row's class number. Sorting all labels would cost as much as an epoch."""
    classes = find_classes(labels[:: len(labels) // _SAMPLE + 1])
    numbers = _numbers(labels, classes)
    if numbers.min() < 0:
        classes = find_classes(np.concatenate([classes.astype(labels.dtype), labels[numbers < 0]]))
        numbers = _numbers(labels, classes)
    return classes, numbers


def number_labels(labels: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """Each row's place in the known `classes`."""
    if len(labels) == 1 and labels.dtype != object and len(places := (classes == labels).nonzero()[0]):
        return places.astype(np.int32)
    numbers = _numbers(labels, classes)
    if numbers.min() < 0:
        unknown = labels[numbers < 0][:1].tolist()[0]
        raise InputError(f"y holds the label {unknown!r}, which is not among the classes {classes.tolist()}.")
    return numbers


def _numbers(labels: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """-1 stands for a label that is not among the classes."""
    try:
        if len(classes) <= _FEW_CLASSES:
            numbers = np.full(len(labels), -1, np.int8)
            for place, label in enumerate(classes, 1):
                numbers += (labels == label) * np.int8(place)
            return numbers.astype(np.int32)
        places = np.searchsorted(classes, labels).clip(max=len(classes) - 1)
        return np.where(classes[places] == labels, places, -1).astype(np.int32)
    except TypeError:  # pandas' NA, or mixed types: these cannot be compared
        return np.full(len(labels), -1, np.int32)


def as_sample_weights(sample_weight: Any, n_rows: int) -> np.ndarray | None:
    if sample_weight is None:
        return None
    if np.isscalar(sample_weight):
        sample_weight = np.full(n_rows, sample_weight)
    weights = np.asarray(sample_weight) if isinstance(sample_weight, list) else sample_weight
    if type(weights) is np.ndarray and weights.dtype.kind in "fiub" and np.isfinite(weights).all():
        weights = weights.astype(np.float64, order="C", copy=False)  # far quicker than scikit-learn's check
    else:
        weights = check_array(
            weights, ensure_2d=False, dtype=np.float64, order="C", input_name="sample_weight"
        )
    if weights.shape != (n_rows,):
        raise InputError(
            f"sample_weight has shape {weights.shape}, but needs one number for each of {n_rows} rows."
        )
    if weights.min() < 0:
        raise InputError("sample_weight holds a negative number. Use 0 to leave a row out.")
    return weights


def class_weights(setting: Any, classes: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """The weight for a row of each class. `totals` is how much each class weighs in the data."""
    if setting is None:
        return np.ones(len(classes))
    if not isinstance(setting, Mapping):
        return totals.sum() / len(classes) / np.where(totals > 0, totals, np.inf)
    labels = list(classes)
    strangers = [label for label in setting if label not in labels]
    # A fold of a cross-validation may lack a class, so spare keys are fine once every class has one.
    if strangers and len(setting) - len(strangers) < len(classes):
        raise InputError(
            Setting("class_weight"), f" names {strangers[0]!r}, but the classes are {classes.tolist()}."
        )
    weights = np.array([setting.get(label, 1.0) for label in labels], np.float64)
    if not weights.any():
        raise InputError(
            Setting("class_weight"), " is zero for every class. Give at least one a weight above 0."
        )
    return weights

"""Train on a table: read it, fit on all rows, and measure on rows that a fit has not seen."""

from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

from rosenblatt.destinations import StrPath
from rosenblatt.errors import InputError
from rosenblatt.messages import Setting
from rosenblatt.tables import ColumnOptions, ReadOptions
from rosenblatt.tables.options import COLUMN_KEYWORDS, READING_KEYWORDS, check_keywords, with_keywords
from rosenblatt.training.progress import Callback
from rosenblatt.training.recording import Recorder
from rosenblatt.workflow.estimators import AUTO, make_estimator, setting_names
from rosenblatt.workflow.steps.visits import StepRecorder
from rosenblatt.workflow.training.fitting import fit
from rosenblatt.workflow.training.measuring import measure
from rosenblatt.workflow.training.placement import Placement
from rosenblatt.workflow.training.preparing import prepare
from rosenblatt.workflow.training.request import Request
from rosenblatt.workflow.training.splitting import split
from rosenblatt.workflow.training.summary import Training, summarise

DEFAULT_MODEL = "perceptron"


def train(
    data: Any,
    estimator: Any = None,
    *,
    model: Any = None,
    columns: ColumnOptions | None = None,
    reading: ReadOptions | None = None,
    positive: object = None,
    threshold: float | str | None = None,
    class_weight: Any = "auto",
    start: Any = None,
    holdout: float = 0.2,
    cv: int | None = None,
    test: Any = None,
    seed: int = 0,
    stream: bool = False,
    cluster: Any = None,
    partitions: int | None = None,
    checkpoint: StrPath | None = None,
    resume: bool = False,
    recorder: Recorder | None = None,
    callback: Callback | None = None,
    notify: Callable[[str], object] | None = None,
    **options: Any,
) -> Training:
    """Train a model on a table and say how good it is, as `rosenblatt train` does.

    Parameters
    ----------
    data, test
        A pandas or Polars frame, a path, or anything else that `read_table` takes. The final model is
        measured on `test`.
    estimator, model : str or one of this package's estimators, default "perceptron"
        Under either name. A string is a model's name, as the command takes it; an estimator is copied, not
        fitted. "auto" takes the default unless association units have a clearly lower loss on validation
        rows. A name stands for a regressor if the target looks continuous, or with ``task="regression"``.
    **options
        Any field of `ColumnOptions`, such as ``target="churn"`` or ``drop=["id"]``; any of `ReadOptions`,
        such as ``na=["-999"]``; and any parameter of the model, such as ``depth=4``.
    columns : ColumnOptions, optional
    reading : ReadOptions, optional
        The same options as objects, which a keyword overrides.
    positive : label, optional
        Train this class against the rest.
    threshold : float or str, optional
        With two classes, the score above which the positive one is predicted, or a goal for the `positive`
        or else the rarer class: ``"p=0.2"``, ``"recall=0.8"``, ``"precision=0.9"`` or ``"cost=5"``. By
        default it is 0, unless that would catch few rows of a rare class.
    class_weight : "auto", "balanced", None, or a mapping from labels to weights
        "auto" takes the estimator's own setting. With any other, no threshold is chosen.
    start : list of float, optional
        Where `ClassicPerceptron` starts: a weight for each feature, and then the bias.
    holdout : float
        The share of the rows to measure on. For a numeric target, they also set the intervals.
    cv : int, optional
        Also cross-validate, with this many folds.
    seed : int
        Chooses the held-out rows and the folds, and seeds a model that is given by name.
    stream : bool
        Read in pieces, and train from a cache on disk.
    cluster : distributed.Client, a scheduler's address, or "local"
        Read and train on its workers. `data` may then be a Dask data frame too.
    partitions : int, optional
        Number of partitions on a cluster.
    checkpoint : path, optional
        With `stream` or `cluster`, keep the state here after each epoch. Delete it once the model is safe.
    resume : bool
        Carry on from `checkpoint`.
    recorder : Recorder, optional
        Keeps the updates of a linear model's fit on all rows, in memory.
    callback, notify : callable, optional
        Called with each epoch's `Progress`, and with each notice as it arises.

    Returns
    -------
    Training
        With `model`, a `TableModel`, and `summary`. It prints as the command's summary.

    Examples
    --------
    >>> summary = train("example:iris", positive="setosa").summary
    >>> summary.classes, summary.holdout_accuracy
    (('not setosa', 'setosa'), 1.0)
    >>> train("example:iris", "association", target="species", drop=[1], depth=2).model.estimator.depth
    2
    """
    check_keywords(train, options, [*COLUMN_KEYWORDS, *READING_KEYWORDS, *sorted(setting_names())])
    placement = Placement(stream, cluster, partitions, checkpoint, resume)
    settings = {name: options[name] for name in options if name in setting_names()}
    by_hand = placement.in_memory and (start is not None or isinstance(recorder, StepRecorder))
    estimator = make_estimator(given := _given_once(estimator, model), settings, seed, by_hand=by_hand)
    columns = with_keywords(ColumnOptions, columns, options)
    if estimator is not AUTO:
        columns = _with_own_directions(columns, estimator)
    if estimator is not AUTO and estimator.is_numeric:
        columns = replace(columns, task=columns.task or "regression")
    request = Request(
        estimator=make_estimator(DEFAULT_MODEL, {}, seed) if estimator is AUTO else estimator,
        is_auto=estimator is AUTO,
        by_name=isinstance(given, str),
        columns=columns,
        reading=with_keywords(ReadOptions, reading, options),
        positive=positive,
        threshold=threshold,
        class_weight=class_weight,
        start=start,
        holdout=holdout,
        cv=cv,
        test=test,
        seed=seed,
        placement=placement,
        recorder=recorder,
        callback=callback,
        notify=notify,
    )
    with ExitStack() as stack:
        table = prepare(data, request, stack)
        splits = split(table, request)
        fits = fit(table, splits, request, stack)
        measures = measure(table, splits, fits, request)
        return summarise(table, splits, fits, measures, request)


def _with_own_directions(columns: ColumnOptions, estimator: Any) -> ColumnOptions:
    """Take `monotonic_cst` off the estimator, which will see features and not columns."""
    if "monotonic_cst" not in estimator.get_params():
        if columns.increasing or columns.decreasing:
            models = Setting("model", "perceptron"), " or ", Setting("model", "association")
            raise InputError(f"{estimator.class_name} cannot keep an effect monotone. Use ", *models, ".")
        return columns
    estimator._check_settings()
    given, estimator.monotonic_cst = estimator.monotonic_cst, None
    if not isinstance(given := {} if given is None else given, Mapping):
        cure = Setting("increasing"), " and ", Setting("decreasing"), "."
        raise InputError(
            "A list for ", Setting("monotonic_cst"), " is for a matrix. For a table, pass ", *cure
        )
    up, down = ([name for name in given if given[name] == sign] for sign in (1, -1))
    return replace(columns, increasing=[*columns.increasing, *up], decreasing=[*columns.decreasing, *down])


def _given_once(estimator: Any, model: Any) -> Any:
    if estimator is not None and model is not None:
        raise InputError("estimator and model are two names for one setting. Give one.")
    return next(each for each in (estimator, model, DEFAULT_MODEL) if each is not None)

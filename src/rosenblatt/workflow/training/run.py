"""Train on a table: read it, fit on all rows, and measure on rows that a fit has not seen."""

from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

from rosenblatt.destinations import StrPath
from rosenblatt.models.perceptron import Perceptron
from rosenblatt.tables import ColumnOptions, ReadOptions
from rosenblatt.training.progress import Callback
from rosenblatt.training.recording import Recorder
from rosenblatt.workflow.training.fitting import fit
from rosenblatt.workflow.training.measuring import measure
from rosenblatt.workflow.training.placement import Placement
from rosenblatt.workflow.training.preparing import prepare
from rosenblatt.workflow.training.request import Request
from rosenblatt.workflow.training.splitting import split
from rosenblatt.workflow.training.summary import Training, summarise


def train(
    data: Any,
    estimator: Any = None,
    *,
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
) -> Training:
    """Do what `rosenblatt train` does.

    Parameters
    ----------
    data, test
        Anything that `read_table` takes. The final model is measured on `test`.
    estimator : one of this package's classifiers, or "auto", default `Perceptron(random_state=seed)`
        It is copied, not fitted. "auto" takes the default unless `AssociationPerceptron` has a clearly
        lower log loss on validation rows.
    columns : ColumnOptions, optional
    reading : ReadOptions, optional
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
        The share of each class to measure on.
    cv : int, optional
        Also cross-validate, with this many folds.
    seed : int
        Chooses the held-out rows and the folds.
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
        With `model`, a `TableModel`, and `summary`.

    Examples
    --------
    >>> summary = train("example:iris", positive="setosa").summary
    >>> summary.classes, summary.holdout_accuracy
    (('not setosa', 'setosa'), 1.0)
    """
    is_auto = isinstance(estimator, str) and estimator == "auto"
    request = Request(
        estimator=Perceptron(random_state=seed) if estimator is None or is_auto else estimator,
        is_auto=is_auto,
        columns=columns or ColumnOptions(),
        reading=reading,
        positive=positive,
        threshold=threshold,
        class_weight=class_weight,
        start=start,
        holdout=holdout,
        cv=cv,
        test=test,
        seed=seed,
        placement=Placement(stream, cluster, partitions, checkpoint, resume),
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

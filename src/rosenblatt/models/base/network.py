"""What the two networks share: their settings, their layers, and the course of a fit."""

import copy
import math
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Literal

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from rosenblatt.errors import InputError, warn_caller
from rosenblatt.features import Widening
from rosenblatt.matrices import Matrix, explain_non_finite
from rosenblatt.messages import Message, Setting
from rosenblatt.models.base import saved
from rosenblatt.models.base.estimator import TRAIN_AGAIN
from rosenblatt.models.base.online import OnlineLearner
from rosenblatt.training.activations import ACTIVATIONS
from rosenblatt.training.blocks import Block
from rosenblatt.training.network import descent, trials
from rosenblatt.training.network.descent import Ending, Monitor, Objective
from rosenblatt.training.network.layers import Network, count_parameters
from rosenblatt.training.network.losses import Loss
from rosenblatt.training.network.predictor import NetworkPredictor
from rosenblatt.training.network.trials import TrialMonitor
from rosenblatt.training.order import RowOrder
from rosenblatt.training.progress import Callback, Progress, reporter
from rosenblatt.training.scaling import ColumnStats, Scaling
from rosenblatt.training.solvers import SOLVERS, Solver
from rosenblatt.training.stopping import unfinished
from rosenblatt.training.validation.shrinking import Shrinking
from rosenblatt.training.validation.splitting import Fold, Splitter

ActivationName = Literal["sigmoid", "tanh", "relu", "identity"]
SolverName = Literal["sgd", "momentum", "adam", "lbfgs"]

MOST_PARAMETERS = 200_000_000
FEW_PARAMETERS = 100  # a hidden layer with fewer has no units to spare, and gets stuck on plateaus
DIVERGED = 10  # times the loss at the start


@dataclass(kw_only=True, eq=False, repr=False)
class LayeredModel(OnlineLearner):
    """A subclass supplies the targets and the loss. The parameters are kept in scaled units."""

    hidden_layer_sizes: tuple[int, ...] = (100,)
    activation: ActivationName = "relu"
    solver: SolverName = "adam"
    learning_rate: float | None = None
    alpha: float | None = None
    batch_size: int = 200
    max_iter: int = 2000
    tol: float = 0.02
    n_iter_no_change: int | None = 10
    early_stopping: bool | None = None
    validation_fraction: float = 0.1
    average: bool = True
    standardize: bool = True
    shuffle: bool = True
    random_state: int | np.random.RandomState | None = 0
    verbose: bool = False

    _fixed: ClassVar[tuple[str, ...]] = ("activation", "solver", "standardize", "hidden_layer_sizes")
    _saved = saved.Saved(
        prediction={
            "design": ("_design", saved.plain(dict)),
            "scaling": ("_scaling", saved.scaling()),
            "layer_sizes": ("_sizes", saved.plain(list)),
            "parameters": ("_parameters", saved.floats("parameters")),
        },
        training={
            "solver_memory": ("_solver_memory", saved.floats("memories", "parameters")),
            "steps": ("_steps", saved.count()),
        },
    )

    @property
    def coefs_(self) -> list[np.ndarray]:
        """Each layer's weights, shaped (inputs, units), in the caller's units. These are copies."""
        return self._raw_layers()[0]

    @property
    def intercepts_(self) -> list[np.ndarray]:
        """Each layer's biases, in the caller's units. These are copies."""
        return self._raw_layers()[1]

    def hidden_activations(self, X: Any) -> list[np.ndarray]:
        """The outputs of each hidden layer for these rows, shaped (rows, units)."""
        predictor, matrix = self.predictor_, self._matrix(X, reset=False)
        if len(self._sizes) == 2:
            return []
        joined = predictor.hidden_outputs(matrix)
        return np.split(joined, np.cumsum(self._sizes[1:-2], dtype=int), axis=1)

    def _network(self) -> Network:
        """A copy of the fitted network, in float64."""
        self._require_fitted()
        return self._network_of(self._parameters.astype(np.float64))

    def _network_of(self, parameters: np.ndarray) -> Network:
        return Network(self._sizes, ACTIVATIONS[self._design["activation"]], np.asarray(parameters))

    def _raw_layers(self) -> tuple[list[np.ndarray], list[np.ndarray]]:
        network, scaling = self._network(), self._scaling
        network.weights[0] *= scaling.factors[:, None]
        network.biases[0] -= scaling.centres @ network.weights[0]
        return network.weights, network.biases

    @property
    def predictor_(self) -> NetworkPredictor:
        """What gives the outputs for encoded rows by the present weights, without scikit-learn."""
        return NetworkPredictor(self._network(), self._scaling)

    def require_online(self) -> None:
        if self.solver == "lbfgs":
            raise InputError(
                f"A {type(self).__name__} with the solver lbfgs needs all its rows at once. {TRAIN_AGAIN}"
            )
        super().require_online()

    def _takes_batches(self) -> bool:
        if self.solver == "lbfgs":
            raise AttributeError('partial_fit needs a solver that works on batches, and "lbfgs" does not.')
        return True

    def _current_design(self) -> dict[str, Any]:
        hidden = [int(size) for size in np.ravel(self.hidden_layer_sizes)]
        return super()._current_design() | {"hidden_layer_sizes": hidden}

    def _restore(self, parts: dict[str, dict[str, Any]]) -> None:
        super()._restore(parts)
        sizes = [self.n_features_in_, *self._design["hidden_layer_sizes"], self._n_outputs()]
        if self._sizes != sizes or len(self._parameters) != count_parameters(sizes):
            raise ValueError(f"the parameters do not fit layers of sizes {sizes}")

    def _n_outputs(self) -> int:
        raise NotImplementedError

    def _forget(self, dtype: np.dtype) -> None:
        super()._forget(dtype)
        self._design = design = self._current_design()
        self._sizes = [self.n_features_in_, *design["hidden_layer_sizes"], self._n_outputs()]
        if (count := count_parameters(self._sizes)) > MOST_PARAMETERS:
            raise InputError(
                f"Layers of sizes {self._sizes} need {count:,} weights, and the limit is "
                f"{MOST_PARAMETERS:,}. Use fewer columns, or smaller ",
                Setting("hidden_layer_sizes"),
                ".",
            )
        # Scaled values need no more than float32, which is twice as fast. L-BFGS's line search needs more.
        precision = np.float64 if self.solver == "lbfgs" else np.float32 if self.standardize else dtype
        self._parameters: np.ndarray = np.zeros(count, precision)
        self._steps: int = 0
        self._solver_memory = np.empty((0, count))
        self._network_of(self._parameters).randomize(self._seed)

    def _widen(self, wider: Widening) -> None:
        """The first layer's weights open the vector of parameters, a run of them for each feature."""
        super()._widen(wider)
        n_features, n_units = self._sizes[:2]

        def widened(vectors: np.ndarray) -> np.ndarray:
            first, rest = np.split(vectors, [n_features * n_units], axis=1)
            wide = np.zeros((len(vectors), wider.width, n_units), vectors.dtype)
            wide[:, wider.places] = first.reshape(len(vectors), n_features, n_units)
            return np.hstack([wide.reshape(len(vectors), wider.width * n_units), rest])

        self._parameters, self._solver_memory = (
            widened(self._parameters[None])[0],
            widened(self._solver_memory),
        )
        self._scaling: Scaling = Scaling(
            wider.columns(self._scaling.centres), wider.columns(self._scaling.factors, 1)
        )
        self._sizes = [wider.width, *self._sizes[1:]]

    def _objective(self, matrix: Matrix, targets: np.ndarray, weights: np.ndarray, loss: Loss) -> Objective:
        """Take in the rows' statistics. Their weights average 1 over all batches, so only ratios matter."""
        earlier = None if self._stats is None else self._scaling
        with explain_non_finite(matrix):
            stats = self._see_columns(ColumnStats.of(matrix))
        self._scaling = stats.rescaling(earlier, self.standardize, centre=True)
        # A copy: the fitted array may be read-only, and must outlast a failure.
        self._parameters = np.array(self._parameters)
        if earlier is not None and self.standardize:
            self._network_of(self._parameters).follow_inputs(earlier, self._scaling, self._steps)
        dtype, weights = self._parameters.dtype, self._relative(weights, stats)
        # A fixed penalty would outweigh the few rows of a truth table.
        penalty = min(2 / stats.n_rows, 0.001) if self.alpha is None else float(self.alpha) / stats.n_rows
        return Objective(self._scaling.apply(matrix, dtype), targets, weights.astype(dtype), loss, penalty)

    def _objective_for(self, block: Block) -> Objective:
        raise NotImplementedError

    def _train_with_trials(
        self, block: Block, splitter: Splitter, shrinking: Shrinking, callback: Callback | None, shrinks: bool
    ) -> None:
        """Trials on folds tell how long to train, and how far to shrink the scores."""
        report = reporter(callback, self.verbose)
        folds = (
            trials.validation_folds(splitter, block.matrix, self._seed)
            if self._guards_against_noise()
            else []
        )
        tried = [
            self._trial(block, fold, shrinking, report, f"trial {number} of {len(folds)}")
            for number, fold in enumerate(folds, 1)
        ]
        epochs = trials.useful_epochs([own.held_out_losses for own in tried]) if tried else math.inf
        self._train(self._objective_for(block), splitter, report, epochs)
        if tried and shrinks:
            scores = [own.scores[min(self.n_iter_, len(own.scores)) - 1] for own in tried]
            boldest = trials.outlying_lead(np.vstack(scores) - shrinking.constant)
            factor = shrinking.factor([shrinking.judged(fold.held) for fold in folds], scores, boldest)
            self._network_of(self._parameters).shrink(factor, shrinking.constant)

    def _trial(
        self, block: Block, fold: Fold, shrinking: Shrinking, report: Callback, name: str
    ) -> TrialMonitor:
        """Train a copy of the untrained network on the kept rows, with their own scaling."""

        def report_stage(progress: Progress) -> None:
            report(replace(progress, stage=f"finding when to stop, {name}: {progress}"))

        trial, held = copy.copy(self), block.take(rows := shrinking.judged(fold.held))
        kept, weights = trial._objective_for(block.take(fold.kept)), shrinking.weights[rows]
        matrix = trial._scaling.apply(held.matrix, np.float64)
        judged = Objective(matrix, held.labels, weights / (weights.mean() or 1), kept.loss, 0.0)
        monitor = TrialMonitor(self.max_iter, self.tol, self._patience(kept), judged, report_stage)
        trial._run(kept, monitor)
        return monitor

    def _train(
        self, objective: Objective, splitter: Splitter, report: Callback, useful_epochs: float
    ) -> None:
        """Train to the end."""
        held_out = None
        if self.early_stopping:
            held = splitter.holdout(self.validation_fraction, self._seed)
            objective, held_out = objective[~held], replace(objective[held], penalty=0.0)
            if not len(held_out):
                raise InputError(
                    Setting("validation_fraction", float(self.validation_fraction)),
                    f" of {len(objective)} sample(s) leaves no row for early stopping to judge by. ",
                    Message("Raise it, or set ", Setting("early_stopping", False), "."),
                )
        patience = self._patience(objective)
        if self.solver == "lbfgs" and len(self._sizes) == 2 and held_out is None:
            patience = math.inf  # the loss is convex, and can level off far from its minimum's coefficients
        monitor = Monitor(self.max_iter, self.tol, patience, held_out, report, useful_epochs)
        self._run(objective, monitor)
        if monitor.best is not None:
            self._parameters = monitor.best
        self._describe_run(monitor.losses, monitor.held_out_losses, monitor.ending or "tol")
        if monitor.ending == "max_iter" and self.n_iter_no_change is not None:
            warn_caller(unfinished(self.max_iter, "the loss"), ConvergenceWarning)

    def _patience(self, objective: Objective) -> float:
        return max(
            self.n_iter_no_change or math.inf, descent.LEAST_PATIENCE / self._steps_per_epoch(objective)
        )

    def _run(self, objective: Objective, monitor: Monitor) -> None:
        network = self._network_of(self._parameters)
        with np.errstate(all="ignore"):
            start = objective.value(network)
            if not math.isfinite(start):
                raise InputError(
                    "The loss overflowed before any training. Set ", Setting("standardize", True), "."
                )
            if self.solver == "lbfgs":
                descent.run_lbfgs(network, objective, monitor)
            else:
                self._descend(network, objective, monitor, start)

    def _guards_against_noise(self) -> bool:
        """Whether the network can memorise, and the caller has not said how to deal with that."""
        left_to_us = self.early_stopping is None and self.alpha is None and self.n_iter_no_change is not None
        return left_to_us and len(self._sizes) > 2

    def _descend(self, network: Network, objective: Objective, monitor: Monitor, start: float) -> None:
        solver = self._new_solver()
        if self._is_small():
            monitor.plateaus = descent.PlateauCheck(objective, start)
        while monitor.ending is None:
            loss, mean = self._epoch(network, objective, solver)
            monitor.finish_epoch(network, loss, self._network_of(mean) if self.average else None)
        last = objective.value(network)
        if not last <= DIVERGED * start:
            raise self._divergence(solver, f"rose from {start:.3g} to {last:.3g}")
        # Steps jitter about a minimum, and the last may be a bad one.
        if self.average and objective.value(self._network_of(mean)) < last:
            self._parameters = mean

    def _train_on_batch(self, objective: Objective) -> None:
        solver = self._new_solver()
        solver.memory, solver.steps = np.array(self._solver_memory), self._steps
        with np.errstate(all="ignore"):
            loss, _ = self._epoch(self._network_of(self._parameters), objective, solver)
        self._describe_run([loss], [], "partial_fit")

    def _new_solver(self) -> Solver:
        assert self._stats is not None
        solver = SOLVERS[self.solver](self.learning_rate)
        if self.learning_rate is None and self.solver == "adam":  # few rows give few steps, and little noise
            solver.learning_rate *= min(max(math.sqrt(10_000 / self._stats.n_rows), 1), 5)
            if self._is_small():  # Adam moves each weight at one pace, so a few must each go further
                solver.learning_rate *= min(FEW_PARAMETERS / len(self._parameters), 8)
        return solver

    def _is_small(self) -> bool:
        return len(self._sizes) > 2 and len(self._parameters) < FEW_PARAMETERS

    def _epoch(self, network: Network, objective: Objective, solver: Solver) -> tuple[float, np.ndarray]:
        order = RowOrder(len(objective), self._shuffle_seed()).epoch(self._epochs_seen)
        try:
            result = descent.run_epoch(network, objective, solver, order, self._steps_per_epoch(objective))
        except FloatingPointError:
            raise self._divergence(solver, "overflowed") from None
        self._solver_memory, self._steps = solver.memory, solver.steps
        self._epochs_seen += 1
        return result

    def _steps_per_epoch(self, objective: Objective) -> int:
        return 1 if self.solver == "lbfgs" else math.ceil(len(objective) / self.batch_size)

    def _divergence(self, solver: Solver, what: str) -> InputError:
        scale = "" if self.standardize else Message(", or set ", Setting("standardize", True))
        rate = Setting("learning_rate", float(f"{solver.learning_rate:.3g}"))
        cause = f"Training diverged: the loss {what}. The learning rate is too high for this data"
        return InputError(cause, ": try a tenth of ", rate, scale, ".")

    def _describe_run(self, losses: list[float], held_out_losses: list[float], ending: Ending) -> None:
        self.history_ = descent.loss_history(losses, held_out_losses)
        self.n_iter_, self.stop_reason_ = len(losses), ending
        self.converged_ = ending not in ("max_iter", "partial_fit")

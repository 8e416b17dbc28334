"""Fit the ensemble's networks on the units' folds, and weigh both members on rows that neither has seen."""

from dataclasses import dataclass

import numpy as np

from rosenblatt.features import Features
from rosenblatt.predictors.ensemble import NetworkInputs, TableNetworks
from rosenblatt.training.association.categories import FoldedCategories
from rosenblatt.training.association.pilot import PilotRows
from rosenblatt.training.blocks import Block
from rosenblatt.training.ensemble.inputs import RampRows, choose_inputs
from rosenblatt.training.ensemble.network import FittedNetwork, fit_networks
from rosenblatt.training.ensemble.tuning import TUNING
from rosenblatt.training.network.descent import Objective
from rosenblatt.training.network.losses import cross_entropy, squared
from rosenblatt.training.progress import Callback
from rosenblatt.training.targets import Target
from rosenblatt.training.validation.blending import LEAST_FACTOR, Validation
from rosenblatt.training.validation.splitting import Splitter


@dataclass(frozen=True, eq=False)
class Networks:
    """One for each fold. `judged` marks those of the pilot's held rows that were held here too."""

    inputs: NetworkInputs
    fitted: list[FittedNetwork]
    judged: np.ndarray
    validation: Validation
    constant: np.ndarray

    @classmethod
    def fit(
        cls,
        block: Block,
        features: Features | None,
        target: Target,
        categories: FoldedCategories | None,
        pilot: PilotRows,
        seed: int,
        report: Callback,
    ) -> "Networks | None":
        """None if there are no rows to validate on, or nothing for a network to see."""
        statistics = None if categories is None else categories.statistics(block)
        usable = np.empty(0) if categories is None else ~np.isnan(categories.strengths)
        if not pilot.folds or not (inputs := choose_inputs(block.matrix, features, statistics, usable)):
            return None
        weights = target.row_weights(block)
        weights = weights / (weights.mean() or 1)
        constant = target.constant(block.labels, weights)
        splitter, held = Splitter.of(block), [pilot.numbers[fold.held] for fold in pilot.folds]
        judged = np.ones(sum(map(len, held)), bool)
        if len(held) == 1 and len(judged) >= 2 * TUNING.enough_to_validate:
            half = splitter.take(held[0]).holdout(0.5, seed)
            judged = half if half.any() else judged
            held = [held[0][judged]]
        loss, truth = (
            (squared, target.truth(block.labels).astype(np.float32))
            if target.is_numeric
            else (cross_entropy, block.labels)
        )
        objectives = []
        for own in held:
            apart = None if categories is None else categories.statistics_apart(block, own, target)
            rows = RampRows.of(inputs, block.matrix, apart)
            objectives.append(Objective(rows, truth, weights.astype(np.float32), loss, 0.0))
        fitted = fit_networks(objectives, list(map(splitter.around, held)), constant, seed, report)
        validated = np.concatenate(held)
        own_weights = weights[validated] * splitter.n_independent() / len(block)
        validation = Validation(block.labels[validated], own_weights, np.array(TUNING.usual_factors))
        return cls(inputs, fitted, judged, validation, constant)

    def blended(self, unit_scores: np.ndarray) -> tuple[float, TableNetworks, np.ndarray]:
        """The units' factor, the networks with theirs, and what to add to the scores."""
        own = np.vstack([each.scores for each in self.fitted])
        scores = np.array(
            [unit_scores[self.judged], own, np.broadcast_to(self.constant, own.shape)], np.float32
        )
        with_units, with_networks, of_constant = self.validation.blend(scores.transpose(0, 2, 1))[0].tolist()
        parameters = np.array([each.network.parameters for each in self.fitted])
        sizes = np.array(self.fitted[0].network.sizes)
        networks = TableNetworks(self.inputs, sizes, parameters).times(with_networks / len(parameters))
        return max(with_units, LEAST_FACTOR - with_networks), networks, of_constant * self.constant

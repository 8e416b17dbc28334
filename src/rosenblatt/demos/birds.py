"""Raw units: one long run against 100 short ones, then birds that no line parts."""

import numpy as np

from rosenblatt.datasets import Dataset, example
from rosenblatt.demos import DemoPicture, Story
from rosenblatt.messages import counted
from rosenblatt.models.classic import ClassicPerceptron
from rosenblatt.models.multistart import MultiStartPerceptron
from rosenblatt.models.perceptron import Perceptron
from rosenblatt.models.separator import linear_model
from rosenblatt.separability import check_separability
from rosenblatt.visual import plot_boundary, plot_history, plot_race, plot_race_curves, plot_separability
from rosenblatt.visual.drawing import marks
from rosenblatt.visual.drawing.canvas import head, new_figure, share

LONG = 100_000
SPREAD = 100_000


def run() -> Story:
    owls = example("albatross-owl")
    yield from _long_run(owls)
    yield from _race(owls)
    yield from _condor()


def _long_run(birds: Dataset) -> Story:
    early, whole = (ClassicPerceptron(max_iter=epochs).fit(*birds) for epochs in (LONG, 100 * LONG))
    assert whole.converged_
    yield (
        "Albatrosses and owls, by weight in grams and wingspan in centimetres, lie far apart. Yet the "
        f"classic rule, from zero, still gets only {share(early.score(*birds))} right after "
        f"{counted(early.n_iter_, 'epoch')}. A line exists, so the run must end, and it does: at epoch "
        f"{whole.n_iter_:,}, after {counted(whole.n_updates_, 'update')}. The units are to blame. An update "
        f"moves a weight by thousands and the bias by 1, and the bias ends at {whole.intercept_[0]:,.0f}."
    )
    figure = new_figure(14, 4.4)
    *planes, curve = figure.subplots(1, 3, width_ratios=(4, 4, 5))
    for ax, model in zip(planes, (early, whole), strict=True):
        plot_boundary(model, birds, ax=ax)
        wrong = np.count_nonzero(model.predict(birds.X) != birds.y)
        key = marks.class_key([*map(str, model.classes_)]) + [marks.ring_key(ax, "wrong")] * bool(wrong)
        head(ax, f"Epoch {model.n_iter_:,}: {wrong or 'none'} wrong", key=key)
    plot_history(whole, ax=curve).set_xticks([1, 1000, 10**6])
    yield DemoPicture("birds-long-run.png", figure)


def _race(birds: Dataset) -> Story:
    race = MultiStartPerceptron(n_starts=100, max_iter=100, init_scale=SPREAD, standardize=False).fit(*birds)
    lucky = (race.histories_["mistakes"][:, 0] == 0).sum()
    assert race.initial_coefs_ is not None
    first = linear_model(
        race.initial_coefs_[race.winner_], race.initial_intercepts_[race.winner_], race.classes_
    )
    yield (
        "Now 100 runs of at most 100 epochs each, on the same raw units. Their weights and biases are drawn "
        f"with a spread of {SPREAD:,}, so some begin with a bias that is large enough. {lucky or 'None'} of "
        f"them are right from the start, and {(race.accuracies_ == 1).sum()} end with every bird right. The "
        f"winner goes from {share(first.score(*birds))} right to {share(race.score(*birds))}, by "
        f"{counted(race.history_['updates'].sum(), 'update')} in {counted(race.n_iter_, 'epoch')}. Here, "
        "where a run starts matters more than how long it lasts."
    )
    figure = new_figure(11, 4.8)
    left, right = figure.subplots(1, 2)
    plot_race(race, birds, ax=left)
    plot_race_curves(race, ax=right)
    yield DemoPicture("birds-race.png", figure)


def _condor() -> Story:
    birds = example("albatross-condor")
    classic, averaged = ClassicPerceptron(max_iter=LONG).fit(*birds), Perceptron().fit(*birds)
    proof = check_separability(*birds)
    assert proof.witness_rows is not None
    yield (
        f"The condor is another matter. After {counted(classic.n_iter_, 'epoch')} the classic rule gets "
        f"{share(classic.score(*birds))} right, and more epochs would never get them all: among just "
        f"{len(proof.witness_rows)} of the birds, a weighted mean of the albatrosses equals a weighted mean "
        "of the condors. The default Perceptron, which scales the columns and averages its weights, gets "
        f"{share(averaged.score(*birds))}."
    )
    figure = new_figure(11, 4.6)
    left, right = figure.subplots(1, 2)
    plot_boundary(classic, birds, ax=left)
    plot_separability(birds, result=proof, ax=right)
    yield DemoPicture("birds-condor.png", figure)

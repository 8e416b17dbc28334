import numpy as np
import pytest
from matplotlib import pyplot, rcParams
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import confusion_matrix

from rosenblatt import (
    AssociationPerceptron,
    ClassicPerceptron,
    InputError,
    KernelPerceptron,
    MultilayerPerceptron,
    MultiStartPerceptron,
    Perceptron,
    visual,
)
from rosenblatt.datasets import example
from rosenblatt.models.separator import linear_model
from rosenblatt.visual.drawing.canvas import new_figure
from rosenblatt.visual.drawing.points import read_values
from rosenblatt.visual.weights import draw_influence
from rosenblatt.workflow import ColumnOptions, train
from rosenblatt.workflow.influence import influential_columns, influential_words

pytestmark = pytest.mark.filterwarnings(
    "ignore::sklearn.exceptions.ConvergenceWarning", "ignore::rosenblatt.errors.RareClassWarning"
)


@pytest.fixture
def ax():
    return new_figure().add_subplot()


def test_history_shows_accuracy_with_up_better_and_the_matching_mistakes(ax):
    model = ClassicPerceptron(ties="mistake").fit(*example("and"))
    visual.plot_history(model, ax=ax).figure.canvas.draw()
    assert ax.lines[0].get_xydata().tolist() == [[i, 1 - n / 4] for i, n in enumerate(model.mistakes_, 1)]
    (mistakes,) = ax.child_axes
    assert not ax.yaxis_inverted()
    assert mistakes.transData.transform((0, 3))[1] == pytest.approx(ax.transData.transform((0, 0.25))[1])


def test_a_long_history_is_averaged_without_losing_its_range(ax):
    model = ClassicPerceptron(max_iter=20_000).fit(*example("albatross-condor"))
    visual.plot_history(model, ax=ax)
    (epochs, means), accuracy = ax.lines[0].get_data(), model.history_["accuracy"]
    band = ax.collections[0].get_paths()[0].vertices[:, 1]
    assert len(epochs) < 500 and (epochs[-1], means[-1]) == (20_000, accuracy[-1])
    assert (band.min(), band.max()) == (accuracy.min(), accuracy.max())
    assert "averaged" in ax.texts[0].get_text()


def test_a_network_shows_its_losses(ax):
    model = MultilayerPerceptron(max_iter=20, early_stopping=True).fit(*example("moons"))
    visual.plot_history(model, ax=ax)
    for line, field in zip(ax.lines, ("loss", "validation_loss"), strict=True):
        np.testing.assert_allclose(line.get_ydata(), model.history_[field])


def test_influence_does_not_depend_on_a_column_s_unit(ax):
    X = np.array([[0, 0], [1000, 1], [2000, 2.0]])
    model = linear_model([0.01, -2], 0, [0, 1])
    visual.plot_weights(model, X, feature_names=["g", "m"], ax=ax)
    assert [label.get_text() for label in ax.get_yticklabels()] == ["g", "m"]
    np.testing.assert_allclose([bar.get_width() for bar in ax.patches], np.array([10, 2]) / 12)


def test_the_plot_ranks_columns_as_the_summary_does(ax):
    result = train("example:wine", holdout=0)
    visual.plot_weights(result.model, "example:wine", top=10, ax=ax)
    assert [label.get_text() for label in ax.get_yticklabels()] == [
        each.column for each in result.summary.influence
    ]
    assert [bar.get_width() for bar in ax.patches] == [each.share for each in result.summary.influence]


@pytest.mark.parametrize("estimator", [Perceptron(), KernelPerceptron(), AssociationPerceptron()])
def test_influence_is_one_measure_for_every_model(estimator):
    random = np.random.default_rng(0)
    X = random.normal(size=(190, 3))
    table = {"a": X[:, 0], "b": X[:, 1], "c": X[:, 2], "y": X @ [3, 2, 1] > 0}
    result, moves = train(table, estimator, holdout=0), []
    for column in np.eye(3, dtype=bool):
        shuffled = np.vstack([np.where(column, random.permutation(X), X) for _ in range(20)])
        moves.append(np.std(result.model.scores(shuffled).reshape(20, -1) - result.model.scores(X).ravel()))
    shares = {each.column: each.share for each in result.summary.influence}
    assert [shares[name] for name in "abc"] == pytest.approx(moves / np.sum(moves), abs=0.04)


@pytest.mark.filterwarnings("ignore::rosenblatt.errors.TableWarning")
def test_a_word_favours_the_class_that_it_pushes_a_text_towards(data):
    model = train(
        table := data / "titanic_train.csv", columns=ColumnOptions(target="Survived"), holdout=0
    ).model
    row = {"Pclass": 1, "Sex": "male", "Age": 30, "SibSp": 0, "Parch": 0, "Fare": 9, "Embarked": "S"}
    words = [each for each in influential_words(model, read_values(model, table)) if " " not in each.column]
    texts = [row | {"Name": name} for name in ("?!", *(each.column for each in words))]
    neither, *scores = model.scores(model.encode(texts))
    assert words and [each.favours for each in words] == [str(int(score > neither)) for score in scores]


@pytest.mark.filterwarnings("ignore::rosenblatt.errors.TableWarning")
def test_a_word_counts_by_its_whole_effect_even_with_no_weight_of_its_own(data, ax):
    training = train(data / "titanic_train.csv", target="Survived", holdout=0)
    model, values = training.model, training.encoded.table.rows.values
    ranked = influential_words(model, values)
    assert ranked[0].column == "master" and "Name has “master”" not in model.feature_names
    row = {"Pclass": 1, "Sex": "male", "Age": 30, "SibSp": 0, "Parch": 0, "Fare": 9, "Embarked": "S"}
    neither, *scores = model.decision_function([row | {"Name": name} for name in ("?!", "master", "mr")])
    spreads = [values["Name"].str.contains(rf"(?i)\b{word}\b").std() for word in ("master", "mr")]
    moves, shares = abs(np.array(scores) - neither) * spreads, {each.column: each.share for each in ranked}
    assert shares["master"] / shares["mr"] == pytest.approx(moves[0] / moves[1])
    draw_influence(ranked, model, ax, of_words=True)
    assert ax.get_yticklabels()[-1].get_text() == "(others)"
    assert sum(bar.get_width() for bar in ax.patches) == pytest.approx(1)


def test_the_history_of_a_model_with_a_threshold_gives_that_as_the_reason(ax):
    visual.plot_history(train("example:albatross-condor", threshold="p=0.1").model, ax=ax)
    assert "without the threshold" in " ".join(ax.texts[0].get_text().split())


def test_a_model_of_text_alone_has_its_words_ranked(ax):
    table = {"note": ["win the prize", "see the game", "win a game", "see a prize"] * 5, "y": [*"abab"] * 5}
    visual.plot_weights(train(table, columns=ColumnOptions(text="note")).model, table, top=2, ax=ax)
    assert {label.get_text() for label in ax.get_yticklabels()} == {"win", "see", "(others)"}


def test_the_confusion_matrix_has_true_classes_down(ax):
    X, y = example("iris")
    model = ClassicPerceptron(max_iter=5).fit(X, y)
    visual.plot_confusion(model, X, y, ax=ax)
    expected = confusion_matrix(y, model.predict(X))
    assert (expected != expected.T).any()
    written = {text.get_position()[::-1]: text.get_text() for text in ax.texts if text.get_text().isdigit()}
    assert written == {place: str(count) for place, count in np.ndenumerate(expected)}


def test_the_race_draws_each_start_s_own_line_under_the_winner_s(ax):
    birds = example("albatross-condor")
    race = MultiStartPerceptron(n_starts=12, max_iter=5).fit(*birds)
    visual.plot_race(race, birds, ax=ax)
    starts, winner = (next(c for c in ax.collections if c.get_gid() == gid) for gid in ("starts", "boundary"))
    for ends, coef, bias in zip(
        starts.get_segments(), race.final_coefs_, race.final_intercepts_, strict=True
    ):
        np.testing.assert_allclose(ends @ coef[0] + bias, 0, atol=1e-8)
    np.testing.assert_allclose(race.decision_function(winner.get_segments()[0]), 0, atol=1e-8)
    assert winner.get_zorder() > starts.get_zorder() and starts.get_alpha() < 1


def test_the_race_draws_each_start_s_curve(ax):
    race = MultiStartPerceptron(n_starts=6, max_iter=9).fit(*example("moons"))
    *starts, winner = visual.plot_race_curves(race, ax=ax).lines
    assert [line.get_ydata().tolist() for line in starts] == race.histories_["accuracy"].tolist()
    assert winner.get_ydata().tolist() == race.history_["accuracy"].tolist()
    finals, best = (each.get_offsets()[:, 1].tolist() for each in ax.collections)
    assert (finals, best) == (race.accuracies_.tolist(), [max(finals)]) and not ax.yaxis_inverted()


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("albatross-owl", "All 100 starts end with 100% right, and of these it has the widest margin"),
        ("albatross-condor", "the most rows right, {best:.1%}. The other 99 end with {worst:.1%} to"),
    ],
)
def test_the_race_says_which_start_won_and_why(ax, name, reason):
    X, y = example(name)
    race = MultiStartPerceptron().fit(X, y)
    right = (race.final_coefs_[:, 0] @ X.T + race.final_intercepts_ > 0) == (y == race.classes_[1])
    note = " ".join(visual.plot_race_curves(race, ax=ax).texts[0].get_text().split())
    assert f"Start {race.winner_ + 1} of 100 wins" in note
    assert reason.format(best=right.mean(axis=1).max(), worst=right.mean(axis=1).min()) in note
    assert ("made no update" in note) == (race.n_iter_ == 1)


@pytest.mark.parametrize("ties", ["negative", "positive"])
def test_a_row_on_the_line_is_called_a_tie_and_judged_as_predict_does(ax, ties):
    gate = example("and")
    model = ClassicPerceptron(ties=ties).fit(*gate)
    assert 0 in model.decision_function(gate.X)
    assert visual.plot_boundary(model, gate, ax=ax).get_title("left") == "100% of 4 rows right"
    assert f"a tie, and is predicted as “{int(ties == 'positive')}”" in ax.texts[-1].get_text()
    assert visual.plot_confusion(model, gate, ax=ax).get_title("left") == "100% of 4 rows right"


def test_a_model_of_the_wrong_kind_is_explained(ax):
    gate = example("and")
    with pytest.raises(InputError, match="MultiStartPerceptron"):
        visual.plot_race(Perceptron().fit(*gate), gate, ax=ax)
    with pytest.raises(InputError, match="linear model"):
        visual.plot_weights(KernelPerceptron().fit(*gate), gate, ax=ax)
    with pytest.raises(InputError, match="no history"):
        visual.plot_history(linear_model([1], 0, [0, 1]), ax=ax)


def test_pyplot_is_involved_only_when_no_axes_are_given(ax):
    gate = example("and")
    model, settings, figures = Perceptron().fit(*gate), dict(rcParams.copy()), pyplot.get_fignums()
    visual.plot_boundary(model, gate, ax=ax)
    assert pyplot.get_fignums() == figures
    assert [key for key in settings if key != "backend" and rcParams[key] != settings[key]] == []
    first, second = visual.plot_history(model), visual.plot_history(model)
    assert first.figure is not second.figure and pyplot.gcf() is second.figure
    pyplot.close("all")


def test_the_weights_of_a_linear_model_from_scikit_learn_are_drawn():
    X = np.random.default_rng(0).normal(size=(200, 3))
    ax = visual.plot_weights(LogisticRegression().fit(X, X[:, 1] > 0), X, feature_names=["a", "b", "c"])
    assert ax.get_yticklabels()[0].get_text() == "b"


def test_the_influence_of_every_column_extends_that_of_the_leading_ones():
    X = np.random.default_rng(0).normal(size=(300, 14))
    table = {f"x{j}": column for j, column in enumerate(X.T)} | {"y": X.sum(axis=1) > 0}
    model = train(table, AssociationPerceptron(n_units=8), holdout=0).model
    every = influential_columns(model, model.encode(table), None)
    assert (len(every), sum(each.share for each in every)) == (14, pytest.approx(1))
    assert {each.column: each.share for each in every[:10]} == pytest.approx(model.effects.shares)

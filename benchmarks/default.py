"""Measure `Perceptron()` beside the linear classifiers that people use, for docs/performance.md.

`python -m benchmarks.default` runs everything, in about five minutes. Name parts to run only those.
"""

import sys
import warnings
from collections.abc import Callable, Iterator
from dataclasses import astuple
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.harness import DATA, extra_memory, markdown_table, mnist, publish
from benchmarks.rivals import LIBLINEAR, LOGISTIC, OURS, RIVALS, SGD, VOWPAL, Outcome, Split, fitted, within
from rosenblatt import Perceptron
from rosenblatt.datasets import make_clouds, make_gate

PAGE = "performance.md"
TIME_LIMIT = 15  # seconds, for LIBLINEAR and averaged SGD
QUICK = 2  # seconds; a fit that takes less is run three times


def independent() -> Split:
    return Split.at(10**6, *make_clouds(1_200_000, 100, margin=0, label_noise=0.05, dtype=np.float32))


def correlated() -> Split:
    random, places = np.random.default_rng(0), np.arange(100)
    mixing = np.linalg.cholesky(0.9 ** abs(places[:, None] - places)).T.astype(np.float32)
    X = random.standard_normal((1_200_000, 100), np.float32) @ mixing
    y = (X @ random.standard_normal(100, np.float32) > 0) ^ (random.random(len(X)) < 0.05)
    X += random.normal(0, 3, 100).astype(np.float32)
    X *= (10 ** random.uniform(-2, 3, 100)).astype(np.float32)
    return Split.at(10**6, X, y.astype(int), mixed_units=True)


def words(
    n_kept: int = 500_000, width: int = 2**18, per_row: int = 50, noise: float = 0.05, seed: int = 0
) -> Split:
    n_rows = n_kept + 100_000
    random, shares = np.random.default_rng(seed), np.cumsum(1 / np.arange(1, width + 1))
    ranks = np.searchsorted(shares / shares[-1], random.random(n_rows * per_row))
    columns, starts = random.permutation(width).astype(np.int32)[ranks], np.arange(n_rows + 1) * per_row
    X = sparse.csr_array((np.ones(len(columns)), columns, starts.astype(np.int32)), (n_rows, width))
    X.sum_duplicates()
    scores = X @ random.standard_normal(width)
    y = (scores > np.median(scores)) ^ (random.random(n_rows) < noise)
    return Split.at(n_kept, X, y.astype(int))


WORKS = {
    "1M×100 float32, independent": independent,
    "1M×100 float32, correlated, mixed units": correlated,
    "MNIST": lambda: Split(*(part.astype(int) if part.ndim == 1 else part for part in mnist())),
    "500,000 rows of 50 words in 2¹⁸ columns": words,
}


def _median(rival: Callable[[Split], Outcome], split: Split) -> Outcome:
    outcomes = [rival(split)]
    if outcomes[0].seconds < QUICK:
        outcomes += [rival(split) for _ in range(2)]
    return sorted(outcomes, key=lambda outcome: outcome.seconds)[len(outcomes) // 2]


def _cells(outcome: Outcome | None, baseline: Outcome) -> list[str]:
    if outcome is None:
        return [f"over {TIME_LIMIT} s", "", "", ""]
    speed_up = baseline.seconds / outcome.seconds
    return [
        f"{outcome.seconds:.2f} s",
        f"{speed_up:.1f}×",
        f"{outcome.accuracy:.2%}",
        f"{outcome.log_loss:.3f}",
    ]


def large() -> None:
    rows = []
    for work, make in WORKS.items():
        split = make()
        fit = partial(Perceptron().fit, split.X, split.y)
        fit()  # compiles
        memory = extra_memory(fit)
        outcomes = {
            OURS: _median(RIVALS[OURS], split),
            "The same, `n_jobs=2`": _median(partial(fitted, Perceptron(n_jobs=2)), split),
            LOGISTIC: _median(RIVALS[LOGISTIC], split),
            **{name: within(TIME_LIMIT, RIVALS[name], split) for name in (LIBLINEAR, SGD)},
            VOWPAL: RIVALS[VOWPAL](split),
        }
        for name, outcome in outcomes.items():
            cells = _cells(outcome, outcomes[LOGISTIC])
            rows.append([work, name, *cells, memory] if name == OURS else ["", name, *cells, ""])
            print(*rows[-1], file=sys.stderr)
    header = ["Work", "Model", "Time", "Speed-up", "Accuracy", "Log loss", "Extra memory"]
    publish(PAGE, "large", markdown_table(header, rows))


def _one_hot(table: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """The last column is the label."""
    X = np.ascontiguousarray(pd.get_dummies(table.iloc[:, :-1]).to_numpy(float))
    return X, pd.factorize(table.iloc[:, -1], sort=True)[0]


def public_tables(data: Path) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """Categories become a 0/1 column for each level, for every contender."""
    paths = sorted((data / "suite").glob("*.csv.gz"))
    tables = {path.name.removesuffix(".csv.gz"): _one_hot(pd.read_csv(path)) for path in paths}
    return tables | {"adult": _one_hot(pd.read_csv(data / "adult.data", header=None))}


def folds(X: np.ndarray, y: np.ndarray) -> Iterator[Split]:
    """The training rows are shuffled, which Vowpal Wabbit would not do for itself."""
    for train, test in StratifiedKFold(5, shuffle=True, random_state=0).split(X, y):
        train = np.random.default_rng(0).permutation(train)
        yield Split(X[train], y[train], X[test], y[test], mixed_units=True)


def tables() -> None:
    found = {}
    for table, (X, y) in public_tables(DATA).items():
        Perceptron().fit(X, y)  # compiles
        outcomes = [[astuple(rival(split)) for rival in RIVALS.values()] for split in folds(X, y)]
        found[table] = np.mean(outcomes, axis=0)
    means = np.mean(list(found.values()), axis=0)
    rows = [
        [table, *(f"{accuracy:.2%}, {loss:.3f}" for _, accuracy, loss in own)]
        for table, own in (found | {"**Mean**": means}).items()
    ]
    totals = dict(zip(RIVALS, means[:, 0] * 5 * len(found), strict=True))
    rows.append(["**Time for all fits**", *(f"{seconds:.2f} s" for seconds in totals.values())])
    rows.append(["**Speed-up**", *(f"{totals[LOGISTIC] / seconds:.1f}×" for seconds in totals.values())])
    publish(PAGE, "tables", markdown_table(["Accuracy, log loss", *RIVALS], rows))


def one_wild_cell() -> Split:
    X, y = make_clouds(10_000, 10, margin=0)
    X[0, 0] = 9999
    return Split.at(5000, X, y, mixed_units=True)


def log_normal() -> Split:
    random = np.random.default_rng(0)
    X = random.lognormal(0, 3, (10_000, 10))
    scores = X @ random.normal(size=10)
    return Split.at(5000, X, (scores > np.median(scores)).astype(int), mixed_units=True)


def lending_club(data: Path) -> Split:
    train, test = (pd.read_csv(data / "work" / f"lending_club_{part}.csv.gz") for part in ("train", "test"))
    return Split.at(len(train), *_one_hot(pd.concat([train, test])), mixed_units=True)


def few_useful_columns() -> Split:
    random = np.random.default_rng(0)
    X = random.normal(size=(12_000, 1000))
    return Split.at(2000, X, (X[:, :10].sum(axis=1) + random.normal(size=len(X)) > 0).astype(int))


def boolean_functions() -> np.ndarray:
    """The labels of `make_gate`'s 16 rows under each separable function of four inputs, if not constant."""
    sums = np.array(list(product(range(-3, 4), repeat=4))) @ make_gate("and", 4).X.T
    return np.unique(np.vstack([sums > threshold for threshold in range(-13, 13)]), axis=0)[1:-1]


def awkward() -> None:
    def both(split: Split) -> list:
        models = Perceptron(), make_pipeline(StandardScaler(), LogisticRegression())
        return [(model, fitted(model, split)) for model in models]

    rows = [
        [f"{name}: accuracy", *(f"{outcome.accuracy:.1%}" for _, outcome in both(split))]
        for name, split in [
            ("5,000 separable rows, with one cell of 9999", one_wild_cell()),
            ("5,000 separable rows of log-normal columns, σ = 3", log_normal()),
        ]
    ]
    results = both(loans := lending_club(DATA))
    areas = (roc_auc_score(loans.y_test, model.decision_function(loans.X_test)) for model, _ in results)
    rows.append(["lending_club, 5% bad loans: ROC AUC", *(f"{area:.3f}" for area in areas)])
    rows.append(["The same: log loss", *(f"{outcome.log_loss:.3f}" for _, outcome in results)])

    split, alpha = few_useful_columns(), 0.015
    lasso = LogisticRegression(l1_ratio=1, solver="liblinear", C=1 / (alpha * len(split.y)))
    models = Perceptron(penalty="l1", alpha=alpha), lasso
    accuracies = [f"{fitted(model, split).accuracy:.1%}" for model in models]
    rows.append([f"L1 with `alpha={alpha}`, 2,000 rows, 10 useful columns of 1,000: accuracy", *accuracies])
    zeros = (np.mean(model.coef_[0, 10:] == 0) for model in models)
    rows.append(["The same: zeros among the other weights", *(f"{share:.1%}" for share in zeros)])

    X, functions = make_gate("and", 4).X, boolean_functions()
    learned = sum((Perceptron().fit(X, y).predict(X) == y).all() for y in functions)
    rows.append([f"Separable Boolean functions of four inputs, of {len(functions):,}", f"{learned:,}", ""])
    publish(PAGE, "awkward", markdown_table(["Data", OURS, LOGISTIC], rows))


def day_ahead_accuracy(model: Perceptron, data: Path, day: int = 48) -> float:
    """Predict each day of the electricity prices, and then learn it."""
    X, y = _one_hot(pd.read_csv(data / "work" / "electricity.csv.gz"))
    right = 0
    for start in range(day, len(y), day):
        model.partial_fit(X[start - day : start], y[start - day : start], [0, 1])
        right += np.sum(model.predict(X[start : start + day]) == y[start : start + day])
    return right / (len(y) - day)


def drift() -> None:
    lives = [None, 5000, 500, 100, 48, 24]
    cells = [f"{day_ahead_accuracy(Perceptron(half_life=life), DATA):.1%}" for life in lives]
    publish(PAGE, "drift", markdown_table(["`half_life`", *map(str, lives)], [["Accuracy", *cells]]))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    parts = {part.__name__: part for part in (large, tables, awkward, drift)}
    for chosen in sys.argv[1:] or parts:
        parts[chosen]()

"""Each kind of table through each interface, beside scikit-learn, for docs/performance.md.

`python -m benchmarks.interfaces` takes about six minutes. Name parts to run only those. The tables are drawn
at random, and no setting was tuned on them.
"""

import sys
import tempfile
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from scipy.stats import gmean
from sklearn.linear_model import LogisticRegression, Ridge
from threadpoolctl import threadpool_limits

from benchmarks import pipeline
from benchmarks.default import words
from benchmarks.harness import DATA, alternate, markdown_table, publish
from benchmarks.real_tables import real_table, table_uses
from benchmarks.waiting import command, python
from rosenblatt import LinearRegressor, Perceptron, TableClassifier, TableRegressor, load, save, train

PAGE = "performance.md"
KINDS = ("Numbers", "Many levels", "Dates", "Text", "Many classes", "Numeric target")
SIZES, N_REQUESTS = (2000, 200_000), 500


def drawn(kind: str, n_rows: int, seed: int = 0) -> pl.DataFrame:
    """Ten numbers, a category, what the kind adds, and a target `y` that depends on them all."""
    random, truth = np.random.default_rng([seed, 1]), np.random.default_rng(0)
    X = random.normal(size=(n_rows, 10)).round(3)
    columns: dict[str, Any] = {f"x{j}": X[:, j] for j in range(10)}
    scores = X @ truth.normal(0, 0.5, (10, 30 if kind == "Many classes" else 2))

    def add_levels(n_levels: int, width: int = 1) -> np.ndarray:
        levels = (n_levels ** random.random((n_rows, width))).astype(int)  # Zipf's law
        scores[:] += truth.normal(0, width**-0.5, (n_levels, scores.shape[1]))[levels].sum(axis=1)
        return levels

    many = {"shop": 5000, "town": 500} if kind == "Many levels" else {}
    for name, n_levels in ({"plan": 6} | many).items():
        columns[name] = np.char.add(name, add_levels(n_levels)[:, 0].astype(str))
    if kind == "Dates":
        seconds = random.integers(10**8, size=n_rows)
        columns["sent"] = np.datetime_as_string(np.datetime64("2022-01-01", "s") + seconds)
        scores[:, 0] += np.sin(2 * np.pi * seconds / 86_400)
    if kind == "Text":
        spelled = np.array(["".join(truth.choice([*"abcdeghilmnoprstu"], 3 + k % 6)) for k in range(20_000)])
        columns["note"] = [" ".join(row) for row in spelled[add_levels(len(spelled), 15)].tolist()]
    noisy = scores + random.gumbel(size=scores.shape)
    labels = np.char.add("c", noisy.argmax(axis=1).astype(str))
    return pl.DataFrame(columns | {"y": noisy[:, 0] if kind == "Numeric target" else labels})


def race(ours: Callable[[], Any], peer: Callable[[], Any], repeats: int = 3) -> tuple[float, float]:
    ours()  # compiles
    own, theirs = (timing.seconds for timing in alternate({"ours": ours, "peer": peer}, repeats).values())
    return own, theirs


def cell(own: float, theirs: float) -> str:
    return f"{1000 * own:,.0f} ms, **{theirs / own:.1f}×**"


def through_each(table: pl.DataFrame, folder: Path) -> Iterator[tuple[float, float]]:
    frame, is_numeric, repeats = (
        table.to_pandas(),
        table["y"].dtype.is_float(),
        3 if len(table) < 10**4 else 1,
    )
    X, y, peer = frame.drop(columns="y"), frame["y"], pipeline.for_table(frame)
    table.write_csv(path := folder / "table.csv")
    ours = command("train", path, "--holdout", 0, "-o", folder / "model")
    yield race(ours, python(pipeline.__file__, path, folder / "peer"), repeats)
    yield race(partial(train, frame, holdout=0), fit := partial(peer.fit, X, y), repeats)
    yield race(
        partial((model := (TableRegressor if is_numeric else TableClassifier)("perceptron")).fit, X, y),
        fit,
        repeats,
    )
    matrix = model.model_.encode(X)
    bare = (LinearRegressor(), Ridge()) if is_numeric else (Perceptron(), LogisticRegression(max_iter=1000))
    yield race(partial(bare[0].fit, matrix, y), partial(bare[1].fit, peer[0].transform(X), y), repeats)
    yield race(partial(model.model_.predict, X), partial(peer.predict, X))


def interfaces() -> None:
    with tempfile.TemporaryDirectory() as folder:
        rows = [
            [kind, f"{size:,}", *(cell(*own) for own in through_each(drawn(kind, size), Path(folder)))]
            for kind, size in product(KINDS, SIZES)
        ]
    header = ["Table", "Rows", "The command", "`train`", "`TableClassifier`", "Bare estimator", "`predict`"]
    publish(PAGE, "interfaces", markdown_table(header, rows))


def requests() -> None:
    def microseconds(answer: Callable[[Any], Any], batches: list[list[Any]]) -> str:
        waiting = iter(batches)  # so that no row comes twice
        (timing,) = alternate({"": lambda: list(map(answer, next(waiting)))}, len(batches)).values()
        return f"{1e6 * timing.seconds / len(batches[0]):,.0f}"

    rows = []
    for kind in KINDS:
        table, cells = drawn(kind, 20_000), []
        fresh = [
            [drawn(kind, N_REQUESTS, 3 * use + k).drop("y").to_dicts() for k in (1, 2, 3)] for use in (0, 1)
        ]
        for name in "perceptron", "association":
            with tempfile.TemporaryDirectory() as folder:
                save(train(table, name, holdout=0).model, path := Path(folder) / "model")
                model = load(path)
            cells += map(microseconds, (model.predict, model.explain), fresh)
        frame = table.to_pandas()
        peer = pipeline.for_table(frame).fit(frame.drop(columns="y"), frame["y"])
        frames = [[type(frame)([row]) for row in batch[:30]] for batch in fresh[0]]
        rows.append([kind, *cells, microseconds(peer.predict, frames)])
    header = ["Microseconds", "Line", "Its reasons", "Units", "Their reasons", "The pipeline"]
    publish(PAGE, "requests", markdown_table(header, rows))


def real_frames() -> None:
    found = {}
    for name in table_uses(DATA):
        frame = real_table(DATA, name).training.to_pandas()
        fit = partial(pipeline.for_table(frame, False).fit, frame.iloc[:, :-1], frame.iloc[:, -1])
        found[name] = race(partial(train, frame, holdout=0), fit)
    ratios = {name: theirs / own for name, (own, theirs) in found.items()}
    ours, peer = np.sum(list(found.values()), axis=0)
    text = (
        f"All {len(found)} take {ours:.1f} s, against {peer:.1f} s. The geometric mean of the speed-ups is "
        f"**{gmean(list(ratios.values())):.1f}×**, and {sum(own >= 2 for own in ratios.values())} reach 2×. "
        f"The least is {min(ratios.values()):.1f}×, on {min(ratios, key=ratios.__getitem__)}."
    )
    publish(PAGE, "real-frames", text)


def sparse_words() -> None:
    rows, noises = [], (0, 0.02, 0.1)
    for n_rows, bits in (20_000, 14), (50_000, 17), (200_000, 17), (500_000, 18):
        rows.append([f"{n_rows:,}", f"{2**bits:,}"])
        for noise in noises:
            split = words(n_rows, 2**bits, 40, noise, seed=1)
            models = Perceptron(), LogisticRegression()
            own, theirs = race(*(partial(model.fit, split.X, split.y) for model in models), 1)
            ahead = np.subtract(*(model.score(split.X_test, split.y_test) for model in models))
            rows[-1].append(f"**{theirs / own:.1f}×**, {100 * ahead:+.2f}")
    header = ["Rows", "Columns", *(f"{noise:.0%} of labels flipped" for noise in noises)]
    publish(PAGE, "sparse-words", markdown_table(header, rows))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    parts = {part.__name__: part for part in (interfaces, requests, real_frames, sparse_words)}
    for chosen in sys.argv[1:] or parts:
        with threadpool_limits(1):  # BLAS's threads slow the peer down
            parts[chosen]()

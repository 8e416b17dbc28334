"""The units and the ensemble beside boosted trees, on real tables, for docs/real-tables.md.

`python -m benchmarks.boosters` measures our models, and writes the tables and the chart. The peers take
over an hour, so their figures are kept in `boosters.json`: delete it to time them on your own machine. Name a
contender, and perhaps tables, to measure only those afresh.
"""

import json
import os
import sys
import time
import warnings
from collections.abc import Callable, Iterable
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

os.environ |= dict.fromkeys(("POLARS_MAX_THREADS", "NUMBA_NUM_THREADS", "OMP_NUM_THREADS"), "1")

import numpy as np
import polars as pl
from matplotlib.figure import Figure
from threadpoolctl import threadpool_limits

from benchmarks.harness import DATA, DOCS, markdown_table, publish
from benchmarks.real_tables import MOST_TRAINING_ROWS, PAGE, RealTable, real_table, spelled, table_uses
from rosenblatt import AssociationPerceptron, AssociationRegressor, train

KEPT = Path(__file__).with_suffix(".json")
UNITS, ENSEMBLE, CATBOOST, CHIMERA = "Units", "Ensemble", "CatBoost", "ChimeraBoost"
BARE, LIGHTGBM, STOPPED = "Units, bare", "LightGBM", "LightGBM, early stopping"
PACKAGES = {CATBOOST: "catboost", CHIMERA: "chimeraboost", LIGHTGBM: "lightgbm", STOPPED: "lightgbm"}
LARGE, ALL_ROWS = ("fremtpl2", "airline_satisfaction", "sleep"), 10**9
UNFINISHED = ("fars",)  # by CatBoost, after 80 minutes

Fit = Callable[[], Any]
Prepared = tuple[Fit, Any]  # and the test rows, as the fitted model takes them


def ours(model: str, table: RealTable) -> Prepared:
    return lambda: train(table.training, model, task=table.task, holdout=0, n_jobs=1).model, table.test


def frames(table: RealTable) -> tuple[Any, np.ndarray, Any, list[str]]:
    """As pandas frames, and the names of the categories. A missing one is a level of its own."""
    X, X_test = (rows.drop(table.target) for rows in (table.training, table.test))
    names = [name for name, kind in X.schema.items() if not (kind.is_numeric() or kind == pl.Boolean)]
    levels = pl.col(names).cast(pl.String).fill_null("")
    own, test = (rows.with_columns(levels).to_pandas() for rows in (X, X_test))
    return own, table.training[table.target].to_numpy(), test, names


def catboost(table: RealTable) -> Prepared:
    from catboost import CatBoostClassifier, CatBoostRegressor

    X, y, test, names = frames(table)
    kind = CatBoostRegressor if table.is_numeric else CatBoostClassifier
    model = kind(thread_count=1, verbose=0, allow_writing_files=False, random_seed=0)
    return partial(model.fit, X, y, cat_features=names), test


def chimera(table: RealTable) -> Prepared:
    from chimeraboost import ChimeraBoostClassifier, ChimeraBoostRegressor

    X, y, test, names = frames(table)
    kind = ChimeraBoostRegressor if table.is_numeric else ChimeraBoostClassifier
    model = kind(thread_count=1, random_state=0)
    return partial(model.fit, X, y, cat_features=[X.columns.get_loc(name) for name in names] or None), test


def typed_frames(table: RealTable) -> tuple[Any, np.ndarray, Any]:
    X, y, test, names = frames(table)
    X, test = (
        rows.astype(dict.fromkeys(names, "category")).set_axis(range(rows.shape[1]), axis=1)
        for rows in (X, test)
    )
    return X, y, test


def bare(table: RealTable) -> Prepared:
    X, y, test = typed_frames(table)
    return partial((AssociationRegressor if table.is_numeric else AssociationPerceptron)().fit, X, y), test


def lightgbm(stops: bool, table: RealTable) -> Prepared:
    from lightgbm import LGBMClassifier, LGBMRegressor, early_stopping

    X, y, test = typed_frames(table)
    model = (LGBMRegressor if table.is_numeric else LGBMClassifier)(n_jobs=1, verbose=-1, random_state=0)
    if not stops:
        return partial(model.fit, X, y), test
    kept = np.arange(len(y)) < 0.85 * len(y)  # the rows were shuffled
    kept[np.unique(y, return_index=True)[1]] |= not table.is_numeric
    model.set_params(n_estimators=5000, learning_rate=0.04, num_leaves=50)
    how = {"eval_set": [(X[~kept], y[~kept])], "callbacks": [early_stopping(50, verbose=False)]}
    return partial(model.fit, X[kept], y[kept], **how), test


CONTENDERS: dict[str, Callable[[RealTable], Prepared]] = {
    UNITS: partial(ours, "association"),
    BARE: bare,
    ENSEMBLE: partial(ours, "ensemble"),
    CATBOOST: catboost,
    CHIMERA: chimera,
    LIGHTGBM: partial(lightgbm, False),
    STOPPED: partial(lightgbm, True),
}


@cache
def warm_up(contender: str, is_numeric: bool) -> None:
    """Load the compiled code, for sparse and dense rows and for two classes and more."""
    names = ("flights_delay", "california") if is_numeric else ("amazon", "heloc", "covertype_20k")
    for name in names * (contender != CATBOOST):
        CONTENDERS[contender](real_table(DATA, name, 1500))[0]()


def measure(contender: str, name: str, most_rows: int = MOST_TRAINING_ROWS) -> tuple[float, float]:
    """The log loss or RMSE on the test rows, and the fit's CPU seconds. Both are kept."""
    table = real_table(DATA, name, most_rows)
    warm_up(contender, table.is_numeric)
    fit, test = CONTENDERS[contender](table)
    start = time.process_time()
    model = fit()
    seconds = time.process_time() - start
    loss = table.error(model, test)
    print(f"  {contender} on {name}: {loss:.4f} in {seconds:.2f} s", file=sys.stderr)
    known = read_kept()
    known.setdefault(titled(contender), {})[key(name, most_rows)] = [float(f"{loss:.6g}"), round(seconds, 3)]
    KEPT.write_text(json.dumps(known, indent=1, sort_keys=True) + "\n")
    return loss, seconds


def read_kept() -> dict[str, dict[str, list[float]]]:
    return json.loads(KEPT.read_text()) if KEPT.exists() else {}


def titled(contender: str) -> str:
    return f"{contender} {version(PACKAGES[contender])}" if contender in PACKAGES else contender


def key(name: str, most_rows: int) -> str:
    return f"{name}, all rows" if most_rows == ALL_ROWS else name


def figures(contender: str, names: Iterable[str], most_rows: int = MOST_TRAINING_ROWS) -> np.ndarray:
    """A row of losses and one of seconds. What is not kept is measured."""
    known = read_kept().get(titled(contender), {})
    return np.array(
        [known.get(key(name, most_rows)) or measure(contender, name, most_rows) for name in names]
    ).T


def against_catboost(contender: str, names: list[str]) -> tuple[np.ndarray, float]:
    """By what share each table's loss is higher, and the geometric mean of the speeds."""
    losses, seconds = figures(contender, names) / figures(CATBOOST, names)
    return losses - 1, float(np.exp(-np.log(seconds).mean()))


def summary(names: list[str], is_numeric: bool) -> str:
    rows = []
    for contender in (name for name in CONTENDERS if name != CATBOOST):
        excess, speed = against_catboost(contender, names)
        matters = abs(figures(contender, names)[0] - figures(CATBOOST, names)[0]) > 0.002 * (not is_numeric)
        worst = int(np.where(matters, excess, 0).argmax())
        cells = f"{np.median(excess):+.1%}", f"{(excess < 0).sum()} of {len(names)}"
        gap = f"{excess[worst]:+.1%}" if excess[worst] < 10 else f"{excess[worst] + 1:,.0f} times"
        rows.append([contender, *cells, f"{gap} ({names[worst]})", f"{speed:.{int(speed < 9.95)}f}×"])
    loss = "Median RMSE" if is_numeric else "Median log loss"
    return markdown_table(["Against CatBoost", loss, "Lower on", "Worst table", "Speed"], rows)


def by_table(contenders: Iterable[str], names: Iterable[str], most_rows: int = MOST_TRAINING_ROWS) -> str:
    rows = []
    for name in names:
        found = [figures(contender, [name], most_rows)[:, 0] for contender in contenders]
        best = spelled(min(loss for loss, _ in found))
        rows.append(
            [name, *(spelled(loss).replace(best, f"**{best}**") + f" ({took:.1f} s)" for loss, took in found)]
        )
    return markdown_table(["Table", *contenders], rows)


def draw_chart(sets: dict[str, list[str]]) -> None:
    figure = Figure(figsize=(9.5, 4.2), layout="constrained")
    for axes, (title, names) in zip(
        figure.subplots(1, 2, sharex=True, sharey=True), sets.items(), strict=True
    ):
        for contender in (name for name in CONTENDERS if name != BARE):
            excess, speed = against_catboost(contender, names)
            point, colour = (
                (100 / speed, 100 * np.median(excess)),
                "#777777" if contender in PACKAGES else "#0072B2",
            )
            axes.scatter(*point, 80, colour, zorder=3)
            offset = (0, -17) if contender == CHIMERA else (-12, 9) if contender == STOPPED else (0, 9)
            side = "left" if contender == STOPPED else "center"
            axes.annotate(contender, point, offset, textcoords="offset points", ha=side, color=colour)
        axes.set(
            xscale="log", xlabel="Time to fit, as % of CatBoost's", title=f"{len(names)} tables, {title}"
        )
        axes.xaxis.set_major_formatter("{x:g}")
        axes.margins(0.14, 0.14)
        axes.grid(color="#e3e5e9")
        axes.spines[["top", "right"]].set_visible(False)
    figure.axes[0].set_ylabel("Median log loss above CatBoost's (%)")
    figure.savefig(DOCS / "images" / "speed-and-loss.png", dpi=100)


def table_sets(kind: str) -> dict[str, list[str]]:
    uses = table_uses(DATA, kind)
    return {
        title: [name for name in uses if uses[name] == tuned and name not in UNFINISHED]
        for tuned, title in enumerate(("kept out", "tuned on"))
    }


def write() -> None:
    publish(PAGE, "versions", ", ".join(map(titled, (CATBOOST, CHIMERA, LIGHTGBM))) + ".")
    for kind, prefix in (("classes", ""), ("numbers", "numbers-")):
        for title, names in table_sets(kind).items():
            slot = prefix + title.replace(" ", "-")
            publish(PAGE, f"{slot}-summary", summary(names, kind == "numbers"))
            publish(PAGE, f"{slot}-boosters", by_table(CONTENDERS, names))
    publish(PAGE, "unfinished", by_table([own for own in CONTENDERS if own != CATBOOST], UNFINISHED))
    publish(PAGE, "all-rows", by_table((UNITS, BARE, ENSEMBLE, LIGHTGBM, STOPPED), LARGE, ALL_ROWS))
    draw_chart(table_sets("classes"))


def main(arguments: list[str]) -> None:
    names = arguments[1:] or [*table_uses(DATA), *table_uses(DATA, "numbers")]
    for contender in arguments[:1] or (UNITS, BARE, ENSEMBLE):
        for name in names:
            measure(contender, name)
            if name in LARGE and contender not in (CATBOOST, CHIMERA):
                measure(contender, name, ALL_ROWS)
    if not arguments:
        write()


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with threadpool_limits(1):
        main(sys.argv[1:])

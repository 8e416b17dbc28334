"""The line for numbers beside ridge regression, and the intervals' coverage, for docs/real-tables.md.

`python -m benchmarks.regression` takes about five minutes. Name `tables` or `speed` to run only that part.
"""

import sys
import warnings
from functools import partial

import numpy as np
from sklearn.linear_model import Ridge, SGDRegressor
from sklearn.metrics import root_mean_squared_error
from threadpoolctl import threadpool_limits

from benchmarks.harness import DATA, alternate, markdown_table, publish
from benchmarks.real_tables import PAGE, RealTable, linear_peer, real_table, spelled, table_uses
from rosenblatt import LinearRegressor, train
from rosenblatt.tables import TableModel

MODELS = {"Line": "perceptron", "Units": "association", "Ensemble": "ensemble"}


def coverage(table: RealTable, model: TableModel) -> str:
    truth, (lower, upper) = table.test[table.target].to_numpy(), model.predict_interval(table.test).T
    covered = ((lower <= truth) & (truth <= upper))[np.argsort(lower + upper, kind="stable")]
    return f"{covered.mean():.1%} ({min(own.mean() for own in np.array_split(covered, 5)):.0%})"


def tables() -> None:
    rows, excess = [], []
    for name, is_tuned_on in table_uses(DATA, "numbers").items():
        table = real_table(DATA, name)
        models = [train(table.training, model, task=table.task).model for model in MODELS.values()]
        line, peer = table.error(models[0], table.test), linear_peer(table)
        excess.append(line / peer - 1)
        cells = [name + r"\*" * (not is_tuned_on), f"{len(table.training):,}", spelled(peer)]
        rows.append([*cells, f"{spelled(line)} ({excess[-1]:+.1%})", *map(partial(coverage, table), models)])
    rows.append(["Median", "", "", f"{np.median(excess):+.2%}", *[""] * len(MODELS)])
    header = [
        "Table",
        "Rows",
        "Ridge",
        "Line (against that)",
        *(f"Coverage: {name.lower()}" for name in MODELS),
    ]
    publish(PAGE, "ridge", markdown_table(header, rows))


def speed() -> None:
    random, cut = np.random.default_rng(0), 10**6
    X = random.standard_normal((1_200_000, 100), np.float32)
    y = X @ random.standard_normal(100, np.float32) + 5 * random.standard_normal(len(X), np.float32)
    LinearRegressor().fit(X[:100_000], y[:100_000])  # compile first
    fits = {
        kind.__name__: partial(kind().fit, X[:cut], y[:cut])
        for kind in (LinearRegressor, Ridge, SGDRegressor)
    }
    timings, rows = alternate(fits, 3), []
    for name, own in timings.items():
        error = root_mean_squared_error(y[cut:], own.result.predict(X[cut:]))
        ratio = own.seconds / timings["LinearRegressor"].seconds
        rows.append([f"`{name}`", f"{own.seconds:.2f} s", f"{ratio:.1f}×", f"{error:.4f}"])
    publish(PAGE, "line-speed", markdown_table(["Model", "Fit", "Against ours", "RMSE"], rows))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with threadpool_limits(1):
        for part in sys.argv[1:] or ("tables", "speed"):
            {"tables": tables, "speed": speed}[part]()

"""Measure `train` on real tables, beside a constant and logistic regression, for docs/real-tables.md.

`python -m benchmarks.real_tables` takes about five minutes. Name tables to print only those.
"""

import csv
import sys
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from sklearn.metrics import log_loss, root_mean_squared_error

from benchmarks.harness import DATA, markdown_table, publish
from benchmarks.pipeline import for_table
from rosenblatt import AssociationPerceptron
from rosenblatt.messages import figure
from rosenblatt.workflow import train

PAGE = "real-tables.md"
MOST_TRAINING_ROWS = 40_000


@dataclass(frozen=True)
class RealTable:
    """The last column is the target. Test rows of a class that training lacks are left out."""

    name: str
    is_tuned_on: bool
    is_numeric: bool
    training: pl.DataFrame
    test: pl.DataFrame

    @property
    def target(self) -> str:
        return self.training.columns[-1]

    @property
    def task(self) -> str | None:
        """Some numeric targets have few values, and would pass for classes."""
        return "regression" if self.is_numeric else None

    def error(self, model: Any, test: Any) -> float:
        """The RMSE or the log loss. `test` is the test rows, as the model takes them."""
        if self.is_numeric:
            return root_mean_squared_error(self.test[self.target], model.predict(test))
        return self.loss(model.predict_proba(test), model.classes_)

    def loss(self, probabilities: np.ndarray, classes: np.ndarray) -> float:
        positions = {str(label): position for position, label in enumerate(classes.tolist())}
        truth = [positions[str(label)] for label in self.test[self.target]]
        return log_loss(truth, probabilities, labels=range(len(classes)))


def table_uses(data: Path, kind: str = "classes") -> dict[str, bool]:
    """Each table of classes or of numbers, and whether it may be tuned on."""
    with (data / "tables" / "SOURCES.tsv").open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file, delimiter="\t") if row["file"].startswith(kind)]
    return {Path(row["file"]).stem: row["use"] == "tune" for row in rows}


def real_table(data: Path, name: str, most_rows: int = MOST_TRAINING_ROWS) -> RealTable:
    kind = "classes" if name in table_uses(data) else "numbers"
    rows = pl.read_parquet(data / "tables" / kind / f"{name}.parquet")
    rows, cut = rows[np.random.default_rng(0).permutation(len(rows))], round(0.7 * len(rows))
    training, target = rows[: min(cut, most_rows)], rows.columns[-1]
    test = rows[cut:].filter(kind == "numbers" or pl.col(target).is_in(training[target].unique().implode()))
    return RealTable(name, table_uses(data, kind)[name], kind == "numbers", training, test)


def spelled(loss: float) -> str:
    return f"{loss:.4f}" if 0.0002 <= loss < 10 else figure(loss)


def constant(table: RealTable) -> float:
    classes, counts = np.unique(table.training[table.target].to_numpy(), return_counts=True)
    return table.loss(np.tile(counts / counts.sum(), (len(table.test), 1)), classes)


def linear_peer(table: RealTable) -> float:
    X, X_test = (rows.drop(table.target).to_pandas() for rows in (table.training, table.test))
    model = for_table(table.training.to_pandas(), table.is_numeric)
    return table.error(model.fit(X, table.training[table.target].to_numpy()), X_test)


def ours(table: RealTable, estimator: object = None) -> tuple[float, float]:
    """The log loss on the test rows, and the one that `train` reported."""
    result = train(table.training, estimator)
    return table.loss(
        result.model.predict_proba(table.test), result.model.classes_
    ), result.summary.holdout.log_loss


def main(names: list[str]) -> None:
    rows: dict[bool, list[list[str]]] = {True: [], False: []}
    for name in names or table_uses(DATA):
        table = real_table(DATA, name)
        peer, (line, line_said), (units, units_said) = (
            linear_peer(table),
            ours(table),
            ours(table, AssociationPerceptron()),
        )
        cells = [name, f"{len(table.training):,}", f"{constant(table):.4f}", f"{peer:.4f}"]
        cells += [f"{line:.4f} ({line / peer - 1:+.1%})", f"{line_said:.3f}"]
        cells += [f"{units:.4f} ({units / line - 1:+.1%})", f"{units_said:.3f}"]
        print(*cells, sep="\t", file=sys.stderr)
        rows[table.is_tuned_on].append(cells)
    header = ["Table", "Rows", "Constant", "Logistic regression", "Line (against that)", "Its holdout"]
    header += ["Units (against the line)", "Their holdout"]
    for section, own in (("tuned-on", rows[True]), ("kept-out", rows[False])):
        if not names:
            publish(PAGE, section, markdown_table(header, own))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main(sys.argv[1:])

"""What people wait for: whole commands from file to answer, and one row in a running program.

`python -m benchmarks.waiting` takes about five minutes. Add `commands` or `serving` for one table.
"""

import os
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from benchmarks.harness import DATA, alternate, markdown_table, publish
from benchmarks.large import ROWS_PER_GB, write_csv
from rosenblatt import AssociationPerceptron, Perceptron, load, save
from rosenblatt.workflow import train

PAGE = "performance.md"
TELCO = DATA / "work" / "telco.csv.gz"
IMPORTS = "import sklearn.linear_model, numba, polars"
SCAN = "import sys, polars as pl; pl.scan_csv(sys.argv[1]).select(pl.all().sum()).collect(engine='streaming')"


def python(*arguments: object) -> Callable[[], Any]:
    return partial(subprocess.run, [sys.executable, *map(str, arguments)], capture_output=True, check=True)


command = partial(python, "-m", "rosenblatt")


def against(name: str, peer: Callable[[], Any], ours: dict[str, Callable[[], Any]]) -> list[tuple[str, ...]]:
    alternate(ours, repeats=1)  # compiles, and fills the page cache
    os.sync()
    bar, *timings = (timing.seconds for timing in alternate({name: peer} | ours).values())
    return [
        (work, f"{seconds:.2f} s", name, f"{bar:.2f} s", f"**{seconds / bar:.1f}×**")
        for work, seconds in zip(ours, timings, strict=True)
    ]


def commands(folder: Path) -> None:
    large, model, out = write_csv(folder / "large.csv", ROWS_PER_GB, seed=2), folder / "m", folder / "out.csv"
    rows = against(
        "A Polars scan",
        python("-c", SCAN, large),
        {
            "`train`, 1 GB": command("train", large, "-o", model),
            "`train --stream`, 1 GB": command("train", large, "--stream", "-o", model),
            "`predict`, 1 GB": command("predict", model, large, "-o", out),
        },
    )
    telco = pl.read_csv(TELCO, infer_schema=False).sample(fraction=1, shuffle=True, seed=0)
    telco.write_csv(small := folder / "telco.csv")
    quick = {}
    for name, kind in {"": "perceptron", ", association units": "association"}.items():
        command("train", small, "--model", kind, "-o", folder / kind)()
        quick[f"`predict`, telco{name}"] = command("predict", folder / kind, small, "-o", out)
        quick[f"`inspect`, telco{name}"] = command("inspect", folder / kind)
    rows += against("`import polars, numpy`", python("-c", "import polars, numpy"), quick)
    rows += against(
        "Importing scikit-learn, Numba and Polars",
        python("-c", IMPORTS),
        {"`train`, telco": command("train", small)},
    )
    (parts := folder / "parts").mkdir()
    for number in range(300):
        telco.gather_every(300, number).write_csv(parts / f"{number}.csv")
    for name, *arguments in (
        ("train", "train"),
        ("train --stream", "train", "--stream"),
        ("predict", "predict", folder / "perceptron"),
    ):
        work = {f"`{name}`, telco in 300 files": command(*arguments, parts)}
        rows += against("The same in one file", command(*arguments, small), work)
    publish(PAGE, "commands", markdown_table(["Command", "Time", "Against", "Its time", "As long"], rows))


def serving(folder: Path) -> None:
    table = pl.read_csv(TELCO, null_values=" ").drop_nulls().drop("customerID")
    rows = table.drop("Churn").to_dicts()
    vectorizer = DictVectorizer()
    with warnings.catch_warnings(action="ignore"):
        peer = LogisticRegression().fit(vectorizer.fit_transform(rows), table["Churn"])
    answers: dict[str, Callable[[Any], Any]] = {
        "`DictVectorizer` and `LogisticRegression`": lambda row: peer.predict_proba(vectorizer.transform(row))
    }
    for estimator in Perceptron(), AssociationPerceptron():
        save(train(table, estimator).model, folder / "m")
        answers[f"`{type(estimator).__name__}`"] = load(folder / "m").predict_proba
    timings = alternate({name: lambda own=own: list(map(own, rows)) for name, own in answers.items()})
    bar = next(iter(timings.values())).seconds
    lines = [
        (name, f"{1e6 * timing.seconds / len(rows):.0f} µs", f"**{bar / timing.seconds:.1f}×**")
        for name, timing in timings.items()
    ]
    publish(PAGE, "serving", markdown_table(["From a dict to a probability", "Time", "Speed-up"], lines))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (commands, serving)}
    for chosen in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as scratch:
            parts[chosen](Path(scratch))

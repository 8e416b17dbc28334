"""Reading a clean 200 MB CSV, beside a bare `polars.read_csv`.

Run `python -m benchmarks.reading` to rewrite the table in docs/files.md.
"""

import tempfile
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.harness import alternate, markdown_table, publish
from rosenblatt.tables import read_table
from rosenblatt.tables.infer.labelled import read_labelled
from rosenblatt.workflow.training.preparing import encode_for_training

MEGABYTES = 200


def numbers(rows: int) -> pl.DataFrame:
    random = np.random.default_rng(0)
    columns = {f"x{j}": random.normal(size=rows).round(6) for j in range(20)}
    return pl.DataFrame(columns | {"label": random.choice(["yes", "no"], rows)})


def mixed(rows: int) -> pl.DataFrame:
    random = np.random.default_rng(0)
    towns = ["Genève", "Lyon", "Paris", "Washington, D.C.", "Zürich"]
    columns = {f"x{j}": random.normal(size=rows).round(4) for j in range(8)}
    columns |= {f"count{j}": random.integers(0, 1000, rows) for j in range(4)}
    columns |= {f"town{j}": random.choice(towns, rows) for j in range(3)}
    frame = pl.DataFrame(columns | {"label": random.choice(["yes", "no"], rows)})
    return frame.with_columns(pl.when(pl.col("x0") < 1.5).then("x0"))


def measure(path: Path) -> list[str]:
    timings = alternate(
        {
            "polars": lambda: pl.read_csv(path).height,
            "cells": lambda: len(read_table(path)),
            "typed": lambda: len(read_labelled(path).rows),
            "matrix": lambda: encode_for_training(read_labelled(path)).X.shape[0],
        }
    )
    assert len({timing.result for timing in timings.values()}) == 1
    bare, *ours = (timing.seconds for timing in timings.values())
    return [f"{bare:.2f} s", *(f"{seconds:.2f} s ({seconds / bare:.1f}×)" for seconds in ours)]


def main() -> None:
    lines = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        for title, make in (
            ("20 numbers", numbers),
            ("12 numbers, 3 categories; gaps, quotes, accents", mixed),
        ):
            rows = MEGABYTES * 10**6 * 1000 // len(make(1000).write_csv().encode())
            make(rows).write_csv(path)
            lines.append([title, f"{rows:,}", *measure(path)])
    header = ["Columns", "Rows", "`polars.read_csv`", "`read_table`", "and column types", "and the matrix"]
    publish("files.md", "reading", markdown_table(header, lines))


if __name__ == "__main__":
    main()

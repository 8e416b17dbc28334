"""The command as a process, in the environments that it meets."""

import os
import subprocess
import sys
import time

import pytest

from rosenblatt import Perceptron, save

COMMAND = [sys.executable, "-m", "rosenblatt"]


def test_a_stale_plotting_backend_is_ignored(tmp_path):
    arguments = ["animate", "example:and", "--max-updates", "2", "-o", "and.gif"]
    environment = os.environ | {"MPLBACKEND": "no_longer_installed"}
    run = subprocess.run(
        [*COMMAND, *arguments], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert run.returncode == 0, run.stderr
    assert (tmp_path / "and.gif").read_bytes().startswith(b"GIF")


@pytest.mark.skipif(sys.platform == "win32", reason="Windows ends a process without a signal")
@pytest.mark.parametrize("name", ["predict", "animate"])
def test_termination_leaves_no_files_behind(name, tmp_path):
    (work := tmp_path / "work").mkdir()
    if name == "predict":
        save(Perceptron().fit([[0], [1]], [0, 1]), tmp_path / "model")
        (tmp_path / "rows.csv").write_text("0.25\n0.75\n" * 3_000_000)
        arguments = ["../model", "../rows.csv", "-o", "out.parquet"]
    else:
        arguments = ["example:moons", "--max-updates", "200", "-o", "out.gif"]
    environment = os.environ | {"TMPDIR": str(work)}
    with subprocess.Popen(
        [*COMMAND, name, *arguments], cwd=work, env=environment, stderr=subprocess.PIPE
    ) as run:
        while run.poll() is None and not any(work.glob(".partial-*")) and not any(work.glob("rosenblatt-*")):
            time.sleep(0.005)
        run.terminate()
        errors = run.communicate()[1]
    assert run.returncode == 143, errors
    assert b"Traceback" not in errors
    assert list(work.iterdir()) == []


def test_train_leaves_pandas_and_scipys_statistics_unloaded_and_usable(faults):
    script = """
import contextlib, sys
from rosenblatt.cli.app import run
with contextlib.suppress(SystemExit):
    run(["train", sys.argv[1]])
print([name for name in ("pandas", "scipy.stats") if name in sys.modules])
import pandas, scipy.stats
from sklearn.neighbors import KNeighborsClassifier
rows = pandas.DataFrame({"x": [1, 2, 8]})
print(KNeighborsClassifier(1).fit(rows, [0, 0, 1]).predict(rows), scipy.stats.mode([3, 3, 4]).mode)
"""
    done = subprocess.run(
        [sys.executable, "-c", script, faults / "sectors.csv"], capture_output=True, text=True, check=True
    )
    assert done.stdout.endswith("\n[]\n[0 0 1] 3\n")

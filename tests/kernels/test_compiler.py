import gc
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from numba import TypingError

import rosenblatt
from rosenblatt.kernels import classic, margin, race
from rosenblatt.kernels.shuffle import fill_orders

SCRIPT = """
import logging
from rosenblatt.training.order import RowOrder
logging.basicConfig(level=logging.INFO)
print(sorted(RowOrder(3, seed=0).epoch(0).tolist()))
"""


@pytest.fixture
def install(tmp_path):
    """A copy of the package, and a way to tell whether running a kernel from it needed compiling."""
    package = tmp_path / "rosenblatt"
    shutil.copytree(Path(rosenblatt.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__"))
    (tmp_path / "file").touch()
    environment = {key: value for key, value in os.environ.items() if not key.startswith("NUMBA")}
    environment |= {"PYTHONPATH": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path / "file" / "cache")}

    def compiles(first=""):
        run = subprocess.run(
            [sys.executable, "-c", first + SCRIPT], env=environment, capture_output=True, text=True
        )
        assert run.stdout == "[0, 1, 2]\n", run.stderr
        return "Compiling" in run.stderr

    return package, compiles


def test_the_cache_serves_until_any_kernel_source_changes(install):
    package, compiles = install
    assert compiles()
    assert not compiles()
    with (package / "kernels" / "base" / "rows.py").open("a") as source:
        source.write("# changed\n")
    assert compiles()


def test_kernels_run_where_no_cache_can_be_written(install):
    package, compiles = install
    (package / "kernels" / "__pycache__").touch()  # a file in the way stops even the superuser
    assert compiles()
    assert not list(package.parent.rglob("*.nbi"))


def test_a_damaged_cache_is_compiled_again_and_mended(install):
    package, compiles = install
    assert compiles()
    for pattern, kept in (("*.nbi", 0), ("*.nbc", 100)):
        for path in package.rglob(pattern):
            path.write_bytes(path.read_bytes()[:kept])
        assert compiles()
    assert not compiles()


@pytest.mark.skipif(os.name == "nt", reason="Windows has no limit on the size of files")
def test_kernels_run_where_the_cache_has_no_room(install):
    package, compiles = install
    assert compiles("import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (4000, 4000))")
    assert not list(package.rglob("*.nbc"))


def test_switching_compilation_off_is_refused_with_the_cure():
    command = [sys.executable, "-m", "rosenblatt", "train", "example:and"]
    run = subprocess.run(command, env=os.environ | {"NUMBA_DISABLE_JIT": "1"}, capture_output=True, text=True)
    assert run.returncode == 2
    assert run.stderr.startswith("Error: Unset NUMBA_DISABLE_JIT")


@pytest.mark.parametrize("kernel", [classic.run_epoch, margin.run_epoch, race.run_epochs])
def test_training_releases_the_gil(kernel):
    assert kernel.targetoptions["nogil"]


@pytest.mark.parametrize("collecting", [True, False])
def test_compiling_leaves_garbage_collection_as_it_was_even_if_it_fails(collecting):
    try:
        gc.enable() if collecting else gc.disable()
        with pytest.raises(TypingError):
            fill_orders("no array", 0, 0)
        assert gc.isenabled() == collecting
    finally:
        gc.enable()

import json
import os
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from rosenblatt.cli.app import run as run_command

# No deadline: an example may be the one that compiles a kernel.
settings.register_profile(
    "quick",
    max_examples=60,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("quick")

# Idle threads spin, and starve the other test processes. Each library reads these when it is first imported.
# Polars keeps two, so that a result which depends on the order of its threads can still show.
for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"):
    os.environ.setdefault(variable, "1")
os.environ.setdefault("POLARS_MAX_THREADS", "2")

# The second tier: tests that use one of these fixtures, or whose ids start in one of these ways.
EXTENDED_FIXTURES = {"data", "browser"}
EXTENDED_TESTS = (
    "tests/cli/test_animate.py",
    "tests/cli/test_demo.py",
    "tests/cli/test_process.py",
    "tests/demos/",
    "tests/examples/",
    "tests/kernels/test_compiler.py",
    "tests/scale/test_cluster.py",
    "tests/test_docs.py::test_examples_run[large-data.md]",  # it starts a cluster
    "tests/test_docs.py::test_released_examples_still_run",
    "tests/visual/playground/",
    "tests/visual/test_animation.py",
)


def pytest_configure(config):
    """A bare `pytest` runs the first tier. Naming files or folders runs their second tier too."""
    if not config.option.markexpr:
        named = config.args_source is pytest.Config.ArgsSource.ARGS
        config.option.markexpr = "not slow" if named else "not slow and not extended"


@pytest.hookimpl(tryfirst=True)  # before `-m` selects
def pytest_collection_modifyitems(items):
    for item in items:
        in_second_tier = item.nodeid.startswith(EXTENDED_TESTS) or EXTENDED_FIXTURES & set(item.fixturenames)
        if in_second_tier and not item.get_closest_marker("slow"):
            item.add_marker("extended")


@pytest.fixture(scope="session")
def data():
    """The folder of public data sets, which is not part of the repository."""
    folder = Path(os.environ.get("ROSENBLATT_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not (folder / "SOURCES.tsv").exists():
        reason = "the public data sets are absent: set ROSENBLATT_DATA to their folder"
        if os.environ.get("CI"):
            pytest.fail(reason)
        pytest.skip(reason)
    return folder.resolve()


@pytest.fixture(scope="session")
def faults():
    """The folder of small files that are easy to misread."""
    return Path(__file__).parent / "faults"


@dataclass(frozen=True)
class Outcome:
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def command(capfd, tmp_path, monkeypatch):
    """Run `rosenblatt ARGUMENTS...` in this process, in an empty working folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        capfd.readouterr()
        with pytest.raises(SystemExit) as stop:
            run_command([str(argument) for argument in arguments])
        return Outcome(stop.value.code or 0, *capfd.readouterr())

    return run

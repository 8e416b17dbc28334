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

# The second tier: tests that use the public data sets, and those whose ids start in one of these ways.
EXTENDED_TESTS = (
    # Pictures, browsers and demos
    "tests/visual/",
    "tests/demos/",
    "tests/examples/",
    "tests/cli/test_animate.py",
    "tests/cli/test_demo.py",
    # Rows on disk and on a cluster
    "tests/scale/",
    "tests/test_docs.py::test_examples_run[large-data.md]",
    "tests/workflow/test_validation.py::test_heavy_rows_outvote_many_light_ones[{'cluster'",
    # Whole processes
    "tests/cli/test_process.py",
    "tests/kernels/test_compiler.py",
    "tests/models/test_registry.py::test_the_contributing_page",
    "tests/separability/test_clock.py",
    # Long sweeps over what the first tier tests by example
    "tests/tables/read/test_ledger.py::test_every_way_of_reading",
    "tests/tables/test_same_answer.py",
    "tests/workflow/test_nasty_tables.py",
    "tests/test_docs.py::test_released_examples_still_run",
    # Its example of Firth's penalty waits for another package to compile
    "tests/test_docs.py::test_examples_run[separation.md]",
)


def pytest_configure(config):
    """A bare `pytest` runs the first tier. Naming files or folders runs their second tier too."""
    if not config.option.markexpr:
        named = config.args_source is pytest.Config.ArgsSource.ARGS
        config.option.markexpr = "not slow" if named else "not slow and not extended"


@pytest.hookimpl(tryfirst=True)  # before `-m` selects
def pytest_collection_modifyitems(items):
    for item in items:
        in_second_tier = item.nodeid.startswith(EXTENDED_TESTS) or "data" in item.fixturenames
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

import ast
import re
import subprocess
import sys
from collections import Counter
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

import rosenblatt

# From the top down: each may import only from those after it.
LAYERS = [
    *("__main__", "cli", "demos", "visual", "workflow", "scale", "storage", "tables"),
    *("datasets", "separability", "models", "training", "predictors", "kernels"),
    *("features", "matrices", "scores", "threads", "destinations", "errors", "display", "messages"),
    "version",
]
PACKAGE = Path(rosenblatt.__file__).parent


def test_help_loads_nothing_heavy():
    run = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "rosenblatt", "--help"], capture_output=True, text=True
    )
    loaded = {line.split("|")[-1].strip() for line in run.stderr.splitlines()}
    assert "train" in run.stdout
    assert "typer" in loaded
    assert not loaded & {"numpy", "scipy", "sklearn", "numba", "polars", "matplotlib", "dask"}


@pytest.mark.parametrize("name", rosenblatt.__all__)
def test_every_public_name_exists(name):
    assert getattr(rosenblatt, name).__name__ == name


def test_imports_point_downwards():
    upward = []
    for path in set(PACKAGE.rglob("*.py")) - {PACKAGE / "__init__.py"}:
        layer = Path(path.relative_to(PACKAGE).parts[0]).stem
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("rosenblatt."):
                imported = node.module.split(".")[1]
                if LAYERS.index(imported) < LAYERS.index(layer):
                    upward.append(f"{path.relative_to(PACKAGE)} imports {node.module}")
    assert upward == []


def imports_by_module():
    """Also those inside functions, or made only for type checkers, which can hide a circle."""
    paths = {
        ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__"): path
        for path in PACKAGE.rglob("*.py")
    }
    graph = {module: set() for module in paths}
    for module, path in paths.items():
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import):
                graph[module] |= {alias.name for alias in node.names} & paths.keys()
            elif isinstance(node, ast.ImportFrom) and node.module in paths:
                inner = (f"{node.module}.{alias.name}" for alias in node.names)
                graph[module] |= {name if name in paths else node.module for name in inner}
    return graph


def test_no_import_runs_in_a_circle():
    graph = imports_by_module()
    assert "rosenblatt.kernels.classic" in graph["rosenblatt.training.linear.classic"]
    TopologicalSorter(graph).prepare()  # its CycleError names the modules


def test_no_two_public_classes_share_a_name():
    pattern = re.compile(r"^class ([A-Z]\w*)", re.MULTILINE)
    names = Counter(
        name for path in PACKAGE.rglob("*.py") for name in pattern.findall(path.read_text("utf-8"))
    )
    assert [name for name, count in names.items() if count > 1] == []


def test_storage_does_not_import_the_package_root():
    root = re.compile(r"^\s*(import rosenblatt$|from rosenblatt import)", re.MULTILINE)
    assert [path.name for path in PACKAGE.glob("storage/*.py") if root.search(_code(path))] == []


def _code(path):
    return re.sub(r">>>.*", "", path.read_text("utf-8"))


def test_the_library_knows_no_flags():
    flag = re.compile(r"(?<![\w-])--[a-z{]")
    found = [
        f"{path.relative_to(PACKAGE)}: {line.strip()}"
        for path in set(PACKAGE.rglob("*.py")) - set(PACKAGE.glob("cli/**/*.py"))
        for line in path.read_text("utf-8").splitlines()
        if flag.search(line)
    ]
    assert found == []


def test_no_folder_holds_more_than_a_dozen_source_files():
    sizes = Counter(path.parent for path in PACKAGE.rglob("*.py") if not path.name.startswith("__"))
    assert {str(folder): size for folder, size in sizes.items() if size > 12} == {}

"""Files that a release wrote, in a folder for each format, with the scores that it gave."""

import json
from pathlib import Path

import pytest
from numpy.testing import assert_allclose

from rosenblatt import load, save
from rosenblatt.datasets import example

RELEASED = Path(__file__).parent / "released"


@pytest.mark.parametrize(
    "path", sorted(RELEASED.glob("*/*.safetensors")), ids=lambda p: f"{p.parent.name}-{p.stem}"
)
def test_a_released_file_gives_its_scores_and_trains_on(path, tmp_path):
    save(load(path), tmp_path / path.name)  # so it passes through the current format too
    model, (X, y) = load(tmp_path / path.name), example("iris")
    tables = path.parent.glob(f"{path.stem.removesuffix('_units')}.*")
    rows = next((table for table in tables if table.suffix != path.suffix), X[::50])
    score = getattr(model, "decision_function", model.predict)
    expected = json.loads(path.with_name("scores.json").read_text())[path.stem]
    assert_allclose(score(rows).ravel(), expected, rtol=1e-5)
    if hasattr(model, "partial_fit"):
        model.partial_fit(X, y if hasattr(model, "classes_") else X[:, 0])
        assert model.stop_reason_ == "partial_fit"

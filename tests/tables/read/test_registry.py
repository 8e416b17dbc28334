import re
import sys
import types
from pathlib import Path

import pytest

from rosenblatt.tables.read import formats, pieces

ROOT = Path(__file__).parents[3]


@pytest.mark.parametrize("name", formats.FORMATS)
def test_the_manual_names_every_format(name):
    table = (ROOT / "docs" / "files.md").read_text("utf-8").split("## Formats")[1].split("##")[0]
    assert f"`{name}`" in table


def test_the_contributing_page_adds_a_format_with_one_file_and_one_name(command, monkeypatch):
    page = (ROOT / "CONTRIBUTING.md").read_text("utf-8")
    module = types.ModuleType(f"{formats.__name__}.pairs")
    exec(re.search(r"^```py \S+pairs.py\n(.*?)^```", page, re.MULTILINE | re.DOTALL)[1], vars(module))
    monkeypatch.setitem(sys.modules, module.__name__, module)
    monkeypatch.setattr(formats, "FORMATS", ("pairs", *formats.FORMATS))
    monkeypatch.setattr(pieces, "PIECE_BYTES", 100)
    Path("birds").write_text("kg=9 bird=gull\nbird=owl kg=1\n" * 20)
    for flags in ([], ["--stream", "--format", "pairs"]):
        found = command("train", "birds", "--target", "bird", "--json", *flags).json
        assert (found["rows"], found["classes"], found["train_accuracy"]) == (40, ["gull", "owl"], 1)

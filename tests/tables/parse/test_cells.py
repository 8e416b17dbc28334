import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rosenblatt.tables.parse import cells

CELLS = (
    st.none() | st.sampled_from(["NA", " ? ", "None", "-"]) | st.text(" \xa0\tae\u0301é\ufeff", max_size=4)
)


@given(st.lists(CELLS, max_size=8))
def test_short_columns_are_tidied_as_long_ones_are(values):
    def tidied():
        text = cells.as_text(pl.Series("x", values, pl.String), cells.MISSING)
        return text.name, text.to_list(), cells.without_gaps(text).to_list()

    short = tidied()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(cells, "SHORT_COLUMN", -1)
        assert short == tidied()


@given(st.lists(CELLS, min_size=1, max_size=8))
def test_tidying_each_different_cell_once_equals_tidying_them_all(values):
    def tidied(column):
        return cells.as_text(pl.Series("x", column, pl.String), cells.MISSING).to_list()

    repeats = cells.SHORT_COLUMN + 1
    assert tidied(values * repeats) == tidied(values) * repeats

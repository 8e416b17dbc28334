import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from rosenblatt.tables.parse.dates import parse_dates

ISO = st.from_regex(r"[12][0-9]{3}-[01][0-9]-[0-3][0-9]([ T][0-2][0-9](:[0-6][0-9]){1,2})?", fullmatch=True)


@given(st.lists(st.none() | ISO, min_size=1, max_size=4))
def test_iso_dates_alone_are_read_as_they_are_among_others(cells):
    among_others = parse_dates(pl.Series([*cells, "1 Jan 1970"]), None).to_list()
    assert [*parse_dates(pl.Series(cells, dtype=pl.String), None), 0] == among_others

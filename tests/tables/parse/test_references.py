from pathlib import Path

import pytest

from rosenblatt import load

TABLE = 'a,b,"c,d",e,y\n' + "".join(f"{k % 2}.10,{k % 3},{k % 5},{k % 4},{'pq'[k % 2]}\n" for k in range(12))


@pytest.fixture(autouse=True)
def table(command):
    Path("t.csv").write_text(TABLE)


@pytest.mark.parametrize("flags", [[], ["--stream"]])
def test_commas_part_the_columns_unless_one_has_that_name(command, flags):
    assert command("train", "t.csv", "--categorical", "a, 2", "--drop", "c,d", "-o", "m", *flags).status == 0
    assert load("m").feature_names == ["a=0.10", "a=1.10", "b=0", "b=1", "b=2", "e"]
    assert command("predict", "m", "t.csv", "--carry", "a,e").out.split()[:2] == [
        "a,e,prediction",
        "0.10,0,p",
    ]


def test_check_takes_such_lists_too(command):
    found = command("check", "t.csv", "--formula", "y ~ .", "--drop", "a,b", "--json").json
    assert found["terms"] == ["c,d", "e"]


def test_a_slip_in_a_list_is_named(command):
    assert 'has no column "zz"' in command("train", "t.csv", "--drop", "a,zz").err

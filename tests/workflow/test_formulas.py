"""A formula means what it does in R, or is refused."""

import re

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from rosenblatt.errors import InputError
from rosenblatt.tables import ColumnOptions
from rosenblatt.workflow import check

RANDOM = np.random.default_rng(0)
x, z, other = RANDOM.normal(size=(3, 60)).round(2)
f, g = RANDOM.random((2, 60)) > 0.5
w, a = RANDOM.integers(0, 4, 60), RANDOM.choice(["p", "q", "__r"], 60)
TABLE = {"x": x, "z": z, "w": w, "f": f, "g": g, "a": a, "y": RANDOM.integers(0, 2, 60)}
TABLE |= {"1": other, "log(z * z)": other, "x.size": other, "log": other}


@pytest.mark.parametrize(
    ("name", "formula", "kind"),
    [
        ("flag.csv", "y ~ x:flag", "quasi-complete"),
        ("flag.csv", "y ~ 0 + flag", "quasi-complete"),
        ("sum2.csv", "y ~ C((a>0)+(b>0))", "quasi-complete"),
        ("dot.csv", "I(`pain.score` > 3) ~ .", "overlap"),
        ("under.csv", "y ~ g", "quasi-complete"),
        ("under.csv", "y ~ C(g, contr.sum)", "quasi-complete"),
        ("under.csv", "y ~ C(g, Treatment('__other__'))", "quasi-complete"),
    ],
)
def test_the_verdict_is_that_of_the_model_in_r(faults, name, formula, kind):
    assert check(faults / name, formula=formula).result.kind == kind


@pytest.mark.parametrize("name", ["scale", "exp", "C", "np", "a b", "pain.score", "0", "v1"])
@pytest.mark.parametrize("outcome", ["`{}`", "I(`{}` > 0)"])
@pytest.mark.parametrize("fit_intercept", [True, False])
def test_a_dot_never_holds_the_outcome(name, outcome, fit_intercept):
    table = {"x": [1, 2, 3, 4], name: [0, 1, 0, 1]}
    found = check(table, formula=f"{outcome.format(name)} ~ .", fit_intercept=fit_intercept)
    assert (found.terms, found.result.kind) == (("x",), "overlap")


def test_a_dot_goes_with_no_intercept(command, faults):
    found = command("check", faults / "dot.csv", "--formula", "x ~ .", "--no-intercept", "--json").json
    assert (found["terms"], found["fit_intercept"]) == (["pain.score"], False)


def design(formula, table=TABLE, **settings):
    return check(table, formula=f"y ~ {formula}", **settings)._terms.design.values


@pytest.mark.parametrize(
    ("formula", "columns"),
    [
        ("x:f", [x * ~f, x * f]),
        ("x:I(z > 0)", [x * (z <= 0), x * (z > 0)]),
        ("0 + f + g", [~f, f, g]),
        ("I(f + g) + I(-f) + I(f - g)", [1.0 * f + g, -1.0 * f, 1.0 * f - g]),
        ("0 + I(f * g) + np.add(f, g) + abs(f)", [f & g, 1.0 * f + g, f]),
        ("exp(f) + exp10(w) + log(w + 1, 2)", [np.exp(1.0 * f), 10.0**w, np.log2(w + 1)]),
        ("I(w & f) + I(~w)", [(w != 0) & f, w == 0]),
        ("I(f == TRUE) + I(g == 1)", [f, g]),
        ("C(w > 1) + I(w**40) + I((w + 1)**-1)", [w > 1, (1.0 * w) ** 40, 1 / (w + 1)]),
        ("np.where(x > 0, log(x), 0) + np.isnan(log(x))", [np.log(np.where(x > 0, x, 1)), x < 0]),
        ("x + `1`", [x, other]),
        ("log(z*z) + `log(z * z)`", [np.log(z * z), other]),
        ("I(x.size) + log(log**2)", [other, np.log(other**2)]),
        ("0 + a", [a == "__r", a == "p", a == "q"]),
        ("I(a.isin(['p', 'q'])) + I(x - x.mean())", [a != "__r", x - x.mean()]),
    ],
)
def test_terms_have_the_values_that_r_gives(formula, columns):
    assert design(formula) == pytest.approx(np.column_stack(columns).astype(float))


def test_terms_are_worked_out_before_incomplete_rows_go():
    table = {"x": [1, 2, 3, 10, 20], "z": [1, 0, 1, None, None], "y": [0, 1, 0, 1, None]}
    assert design("center(x) + z", table)[:, 0] == pytest.approx([-6.2, -5.2, -4.2])
    table["x"][-1] = -1
    assert design("I(log(x) > 1) + z", table)[:, 0].tolist() == [0, 0, 1]


def test_categories_that_are_numbers_can_be_used_as_either():
    found = design("I(w == 2) + I(w == '2') + w.isin([1, 3])", columns=ColumnOptions(categorical=["w"]))
    assert found.T.tolist() == [[*(w == 2)], [*(w == 2)], [*(w % 2)]]


@pytest.mark.parametrize(
    "term",
    ["I(log(x) > 0)", "C(log(x))", "I(log(x) & (x > 0))", "np.where(sqrt(x), 1, 2)", "np.greater(log(x), 0)"],
)
def test_nan_never_passes_for_false(faults, term):
    with pytest.raises(InputError, match=r"log\.csv, line 2: part of .* has no value"):
        check(faults / "log.csv", formula=f"y ~ {term}")


@pytest.mark.parametrize(
    ("formula", "cure"),
    [
        ("y ~ I(x > 0 & f)", "brackets around each comparison"),
        ("y ~ I(0 < x < 1)", "brackets around each comparison"),
        ("y ~ I(f and g)", "Use &"),
        ("y ~ I(a == 2)", "compares text with a number"),
        ("y ~ I(w == '2')", "compares text with a number"),
        ("y ~ I(f == 'TRUE')", "compares text with a number"),
        ("y ~ a.isin([1, 2])", "compares text with a number"),
        ("y ~ I(a == 'P')", 'spells "p"'),
        ("y ~ I(a * 2)", "arithmetic or logic on text"),
        ("y ~ I(x - x[1])", "count differently"),
        ("y ~ np.log(x, z)", "too many arguments"),
        ("y ~ I(x.mean())", "one value for each row"),
        ("y ~ poly(w, 4)", "more different values"),
        ("y ~ C(a, levels=['p', 'q'])", "outside of the nominated levels"),
        ("y ~ (0 + x)", "outside any brackets"),
        ("y ~ a:(1 + x)", "outside any brackets"),
        ("y ~ x - -z", "two minus signs"),
        ("y ~ x %/% z", "I(a // b)"),
        ("y ~ a*offset(x)", "by itself"),
        ("y ~ x:z + x:a", 'Add "x"'),
        ("y ~ x z", "`x` and `z`"),
        ("y**2 ~ x", "must be the outcome"),
    ],
)
def test_what_r_would_read_otherwise_is_refused_with_the_cure(formula, cure):
    with pytest.raises(InputError, match=re.escape(cure)):
        check(TABLE, formula=formula)


@pytest.mark.parametrize(
    "formula",
    ["y ~ I(region == 2)", "y ~ region.isin([2])", "I(region != 2) ~ y", "y ~ C(region, Treatment(2))"],
)
def test_a_code_stands_for_its_value_label(faults, formula):
    assert check(faults / "train.dta", formula=formula).result.kind == "complete"


def test_labels_stay_words_unless_they_meet_numbers(tmp_path):
    frame = pd.DataFrame({"pain": [1, 3, 9, 3], "smokes": [2, 1, 2, 1], "y": [0, 1, 1, 0]})
    labels = {"pain": {1: "10", 3: "some", 9: "bad"}, "smokes": {1: "yes", 2: "no"}}
    pyreadstat.write_sav(frame, path := tmp_path / "t.sav", variable_value_labels=labels)
    assert check(path, formula="y ~ pain + smokes").terms == ("pain[T.bad]", "pain[T.some]", "smokes[T.yes]")
    found = design("I(2 * pain) + I(pain == 'bad') + I(smokes == 2) + I(smokes == 'yes')", path)
    assert found.T.tolist() == [[2, 6, 18, 6], [0, 0, 1, 0], [1, 0, 1, 0], [0, 1, 0, 1]]

import html
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from rosenblatt import ClassicPerceptron, InputError, KernelPerceptron, Perceptron, Recorder
from rosenblatt.visual.drawing.canvas import new_figure
from rosenblatt.visual.report import pages, playback, write_report
from rosenblatt.visual.report.curves import draw_calibration, draw_precision_recall
from rosenblatt.workflow import check, train
from rosenblatt.workflow.effects.cutoff import Cutoff
from tests.workflow.test_numbers import houses

NASTY = ["</script><b>x", "$a_b$", "[red]"]
# Whatever is wider than its place, and whatever sticks out of the page.
OVERFLOWS = """() => [...document.querySelectorAll("html, .card, .wide, .controls, .counters")]
  .filter((each) => each.scrollWidth > each.clientWidth + 1).map((each) => each.className || "page")"""


def report_of(data, estimator, path, **options):
    recorder = Recorder()
    training = train(data, estimator, recorder=recorder)
    write_report(training, path, recorder=recorder, **options)
    return training


@pytest.mark.parametrize(
    ("model", "n_pictures"),
    [("perceptron", 7), ("classic", 6), ("multistart", 8), ("kernel", 6), ("multilayer", 7)],
)
def test_every_model_gets_a_report_that_agrees_with_the_summary(command, visit, model, n_pictures):
    summary = command(
        "train", "example:albatross-condor", "--model", model, "--report", "r.html", "--json"
    ).json
    page = visit(Path("r.html"))
    assert page.locator(".tiles .value").all_inner_texts() == [
        f"{summary['holdout_accuracy']:.1%}".replace("100.0", "100"),
        f"{summary['train_accuracy']:.1%}",
        f"{summary['epochs']:,}",
        "Not separable",
    ]
    assert page.evaluate("[...document.images].filter((image) => image.naturalWidth).length") == n_pictures
    facts = page.inner_text(".facts")
    assert re.findall(r"(\w+)\s\(\d+%\)", facts) == [each["column"] for each in summary["influence"]]
    assert bool(re.search(r"Start \d+ of 100 won. Its last weights", facts)) == (model == "multistart")
    if model in ("kernel", "multilayer"):
        assert "no linear updates to replay" in page.inner_text("#learning")
    else:
        page.click("#last")
        assert f"{summary['train_accuracy']:.1%} of 200 rows" in page.inner_text("#says")
        assert page.inner_text("#epoch") == f"{summary['epochs']:,}"


def test_a_report_does_not_change_the_result(command):
    assert command("train", "example:wine", "--json", "--report", "r.html").json == (
        command("train", "example:wine", "--json").json
    )


def test_names_and_labels_appear_as_typed(visit, tmp_path):
    table = {NASTY[0]: [1, 2, 3, 4], NASTY[1]: [1, 5, 2, 2], NASTY[2]: [NASTY[0]] * 2 + ["{{ 7*7 }}<!--"] * 2}
    report_of(table, ClassicPerceptron(), tmp_path / "r.html")
    page = visit(tmp_path / "r.html")
    assert page.title().startswith("Predicting “[red]” in")
    assert f"{NASTY[0]}, {{{{ 7*7 }}}}<!--" in page.inner_text(".facts")
    page.click("#forward")
    assert page.locator("#sheet tbody th").all_inner_texts() == [*NASTY[:2], "bias"]
    assert NASTY[0] in page.inner_text("#key")
    assert NASTY[0] in page.inner_text("#says")
    x, y = page.evaluate("stage.pixels[0]")
    page.hover("#stage", position={"x": x, "y": y})
    assert page.locator("#tip dt").all_inner_texts() == NASTY[:2]
    assert page.locator("b").count() == 0


def test_nothing_overflows_on_a_phone_or_a_projector(visit, tmp_path):
    random = np.random.default_rng(0)
    table = {f"{'a_long_name_' * 5}{j}": random.normal(size=60) * 10.0 ** (j - 4) for j in range(9)}
    table["label"] = [f"Chinstrap penguin (Pygoscelis antarctica) {k % 3}" for k in range(60)]
    report_of(table, Perceptron(max_iter=3), tmp_path / "r.html")
    page = visit(tmp_path / "r.html", 360, 640)
    for size in [(360, 640), (667, 375), (768, 1024), (1024, 768), (1920, 1080)]:
        page.set_viewport_size({"width": size[0], "height": size[1]})
        for frame in ("0", "41", "42"):
            page.fill("#scrub", frame)
            assert page.evaluate(OVERFLOWS) == [], size


def test_keys_scroll_the_page_while_the_player_is_out_of_sight(visit, tmp_path):
    report_of("example:and", ClassicPerceptron(), tmp_path / "r.html")
    page = visit(tmp_path / "r.html")
    for section, expected in [("Separability", "0"), ("Watch it learn", "1")]:
        page.click(f"nav >> text={section}")
        page.keyboard.press("ArrowRight")
        assert page.input_value("#scrub") == expected


def test_keys_work_after_a_click_on_a_player_at_the_foot_of_the_window(visit, tmp_path, no_plots):
    report_of("example:and", ClassicPerceptron(), tmp_path / "r.html")
    for width, touch in [(1280, False), (360, True)]:
        page = visit(tmp_path / "r.html", width, 400, has_touch=touch)
        page.evaluate("byId('forward').scrollIntoView({ block: 'end' })")
        box = page.locator("#forward").bounding_box()
        assert touch or page.locator("#player").bounding_box()["y"] > 300
        (page.touchscreen.tap if touch else page.mouse.click)(box["x"] + 9, box["y"] + 9)
        page.keyboard.press("ArrowRight")
        assert page.input_value("#scrub") == "2"
        page.keyboard.press("End")
        assert page.input_value("#scrub") == page.get_attribute("#scrub", "max")


def test_on_a_phone_each_rule_has_the_full_width_and_no_word_is_split(visit, tmp_path, no_plots, data):
    write_report(train(data / "work/telco.csv.gz", "association"), tmp_path / "r.html", time_limit=0.1)
    page = visit(tmp_path / "r.html", 360, 640, has_touch=True)
    split = """() => [...document.querySelectorAll(".rules dt bdi")].flatMap(({ firstChild: text }) =>
      [...text.data.matchAll(/\\w+/g)].filter(({ 0: word, index }) => {
        const range = new Range();
        range.setStart(text, index), range.setEnd(text, index + word.length);
        return range.getClientRects().length > 1;
      }))"""
    assert page.evaluate(split) == page.evaluate(OVERFLOWS) == []
    assert min(each.bounding_box()["width"] for each in page.locator(".rules dt").all()) > 300
    assert set(page.locator(".rules dd bdi").all_inner_texts()) == {"Yes"}


def test_a_threshold_is_a_probability_and_a_partial_separation_reads_one_way(visit, tmp_path, data):
    recorder, table = Recorder(), data / "work/lending_club_train.csv.gz"
    training = train(table, threshold="recall=0.7", recorder=recorder)
    write_report(training, tmp_path / "r.html", recorder=recorder, time_limit=60)
    page = visit(tmp_path / "r.html", 360, 640, has_touch=True)
    risks, called = training.model.predict_proba(table)[:, 0], training.model.predict(table) == "bad"
    (cutoff,) = re.findall(
        r"bad is predicted where its probability is above (.*%)", page.inner_text(".facts")
    )
    assert cutoff == f"{risks[called].min():.1%}" == f"{risks[~called].max():.1%}"
    page.tap("#last")
    assert f"a probability of {cutoff} for “bad”" in page.inner_text("#says")
    tile, section = verdict_of(tmp_path / "r.html")
    assert tile == "Not separable only some rows can be split off"
    assert "quasi-complete" in section and "Separation: yes" not in section
    assert page.evaluate(OVERFLOWS) == []


@pytest.mark.parametrize("positive", [None, "albatross", "condor"])
def test_the_cutoff_is_marked_on_the_curves_of_whichever_class_they_show(positive):
    training = train("example:albatross-condor", positive=positive, threshold="p=0.3")
    model, outcomes, measured = training.model, training._measured, training.summary.holdout
    expected = 0.3 if measured.rarer == model.labels.names[model.focus] else 0.7
    for draw in (draw_precision_recall, draw_calibration):
        ax = draw(outcomes, measured, Cutoff.of(model, measured.rarer), new_figure(5, 5).add_subplot())
        assert f"cut-off {expected:.1%}" in [text.get_text() for text in ax.get_legend().get_texts()]
    assert ax.lines[-1].get_xdata() == pytest.approx([expected] * 2)


def test_text_shows_as_words_and_dates_as_dates(tmp_path):
    texts = [f"{word} number {n} for you today" for n in range(30) for word in ("Prize", "Lunch")]
    days = [f"2024-03-{1 + n * 7 % 28:02}" for n in range(60)]
    report_of(
        {"message": texts, "day": days, "kind": ["spam", "ham"] * 30}, Perceptron(), tmp_path / "r.html"
    )
    page = (tmp_path / "r.html").read_text("utf-8")
    assert "message has “prize”" in page
    assert '["message","Prize number 0 for you today"],["day","2024-03-01"]' in page


def test_the_page_names_the_lines_of_the_file_and_not_its_folder(tmp_path, no_plots):
    (tmp_path / "xor.csv").write_text("a,b,y\n5,5,\n0,0,n\n0,1,y\n1,0,y\n1,1,n\n")
    report_of(tmp_path / "xor.csv", ClassicPerceptron(max_iter=3), tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text("utf-8")
    assert "lines 3, 4, 5, 6." in re.sub("</?bdi>", "", page)
    assert "Line 4 is “y”" in page
    assert tmp_path.name not in page


@pytest.mark.parametrize(
    ("name", "seconds", "expected"),
    [
        ("and", 10, "The widest margin is 0.354"),
        ("iris", 10, 'setosa</th><td class="words">Separable<'),
        ("and", 1e-9, "The time limit of 1e-09 s ran out."),
        ("iris", 1e-9, 'setosa</th><td class="words">Undecided<'),
    ],
)
def test_the_verdict_is_given_or_said_to_be_undecided(tmp_path, no_plots, name, seconds, expected):
    write_report(train(f"example:{name}"), tmp_path / "r.html", time_limit=seconds)
    assert expected in (tmp_path / "r.html").read_text("utf-8")


def verdict_of(path):
    """The words of the summary's tile, and of the section."""
    page = path.read_text("utf-8")
    parts = re.search(
        "<dt>(?:The|Separable) classes</dt>(.*?)</div>.*<h2>Separability</h2>(.*)", page, re.DOTALL
    ).groups()
    return [" ".join(html.unescape(re.sub("<[^>]*>", " ", part)).split()) for part in parts]


@pytest.fixture
def no_plots(monkeypatch):
    monkeypatch.setattr(pages, "model_pictures", lambda *_: [])


def test_the_verdict_is_that_of_check_and_says_what_that_leaves_out(tmp_path, no_plots):
    # The words tell the classes apart, and so would the row that lacks its x. The other rows overlap.
    notes = [f"{word} number {n} for you today" for n in range(30) for word in ("Prize", "Lunch")]
    table = {"note": notes, "x": [None, *(n // 2 % 7 for n in range(1, 60))], "y": ["spam", "ham"] * 30}
    write_report(training := train(table), tmp_path / "r.html")
    tile, section = verdict_of(tmp_path / "r.html")
    assert (training.summary.train_accuracy, check(table).result.kind) == (1, "overlap")
    assert tile == 'Not separable overlap; without the free text in "note" or 1 incomplete row'
    assert "The classes overlap" in section and "The model also learned from the free text" in section


def test_with_many_classes_the_verdict_on_all_of_them_leads(tmp_path, no_plots):
    table = {"x": [1.5, 2.5, 4.5, 3.5, 6.5, 5.5], "y": [*"aabbcc"]}  # no line has b alone on one side
    write_report(train(table), tmp_path / "r.html")
    tile, section = verdict_of(tmp_path / "r.html")
    assert tile == "Separable complete separation"
    assert check(table).headline in section and "b Not separable" in section


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        ("example:iris", "Not separable not even “virginica” from “versicolor”"),
        (
            {"x": [1.5, 2.5, 4.5, 3.5, 6.5, 5.5], "y": [*"aabbcc"]},
            "2 of 3 each against the rest; all at once is",
        ),
    ],
)
def test_if_all_classes_at_once_take_too_long_the_summary_goes_by_pairs_or_single_classes(
    tmp_path, no_plots, monkeypatch, table, expected
):
    found = check(table)
    late = replace(found, verdict=replace(found.verdict, result=None), undecided="late")
    monkeypatch.setattr("rosenblatt.visual.report.verdict.check", lambda *_, **__: late)
    write_report(train(table), tmp_path / "r.html")
    tile, section = verdict_of(tmp_path / "r.html")
    assert tile.startswith(expected)
    assert section.startswith("Not separable No hyperplane" if table == "example:iris" else "Undecided")


def test_a_table_that_cannot_be_checked_still_gets_its_report(tmp_path, no_plots):
    write_report(train({"a": [1, 5, 3, 9], "b": [None, None, 1, 2], "y": [*"nnyy"]}), tmp_path / "r.html")
    assert verdict_of(tmp_path / "r.html")[0].startswith("Undecided Only one class has complete rows")


def test_a_verdict_on_lines_through_the_origin_says_so_in_its_headline(tmp_path, no_plots):
    write_report(
        train("example:and", ClassicPerceptron(fit_intercept=False, max_iter=2)), tmp_path / "r.html"
    )
    tile, section = verdict_of(tmp_path / "r.html")
    assert tile.startswith("Not separable through the origin") and section.startswith(tile[:32])
    assert "The classes overlap" not in section and "No linear model" not in section


def test_a_bias_that_is_fixed_away_from_zero_is_not_through_the_origin(tmp_path, no_plots):
    training = train("example:and", ClassicPerceptron(fit_intercept=False, eta0=0.1), start=[0.3, 0.1, -0.5])
    write_report(training, tmp_path / "r.html")
    tile, section = verdict_of(tmp_path / "r.html")
    assert training.summary.train_accuracy == 1
    assert tile == "Separable complete separation; with a bias that may learn"
    assert "through the origin" not in section and "bias stayed at its starting value" in section


def test_free_text_alone_is_not_checked_and_the_page_says_what_to_go_by(tmp_path, no_plots):
    notes = [f"{word} number {n} for you today" for n in range(30) for word in ("Prize", "Lunch")]
    write_report(train({"note": notes, "y": ["spam", "ham"] * 30}), tmp_path / "r.html")
    tile, section = verdict_of(tmp_path / "r.html")
    assert tile == "Not checked The table has only free text."
    assert "go by the accuracy" in section and "rosenblatt check" not in section  # which would refuse it


def test_a_million_rows_take_under_five_megabytes_and_the_page_says_how(tmp_path):
    random = np.random.default_rng(0)
    X = random.normal(size=(1_000_000, 4))
    frame = pl.DataFrame(X).with_columns(label=X.sum(axis=1) + random.normal(size=len(X)) > 0)
    report_of(frame, Perceptron(max_iter=2), tmp_path / "r.html", time_limit=2)
    page = (tmp_path / "r.html").read_text("utf-8")
    assert (tmp_path / "r.html").stat().st_size < 5_000_000
    assert "of the 1,000,000 rows is drawn" in page
    assert "Thinned: 500 of the" in page


def test_a_player_that_would_be_too_large_is_thinned_further(tmp_path, monkeypatch, no_plots):
    monkeypatch.setattr(playback, "MOST_BYTES", 400_000)
    report_of("example:breast-cancer", Perceptron(), tmp_path / "r.html")
    data = re.search('id="data">(.*?)</script>', (tmp_path / "r.html").read_text("utf-8"))[1]
    assert 100_000 < len(data.encode()) <= 400_000


@pytest.mark.parametrize(
    ("flags", "cure"),
    [
        (["--report", "nowhere/r.html"], "does not exist"),
        (["--report", "r.pdf"], "in .html"),
        (["--report", "r.html", "-o", "r.html"], "another output"),
        (["--report", "r.html", "--stream"], "Leave out --stream"),
        (["--steps", "s.csv"], "--model classic"),
        (["--steps", "s.parquet", "--model", "classic"], "End it in .md"),
        (["--steps", "data.csv", "--model", "classic"], "an input"),
    ],
)
def test_a_request_that_cannot_work_is_refused_before_the_table_is_read(command, flags, cure):
    Path("data.csv").touch()
    outcome = command("train", "data.csv", *flags)
    assert (outcome.status, cure in outcome.err) == (2, True)
    assert [path.name for path in Path().iterdir()] == ["data.csv"]


def test_a_model_without_updates_takes_no_recorder():
    with pytest.raises(InputError, match="no linear updates"):
        train("example:xor", KernelPerceptron(), recorder=Recorder())


@pytest.mark.parametrize(("name", "holdout"), [("association", 0.2), ("perceptron", 0)])
def test_a_numeric_target_gets_its_errors_and_effects(visit, tmp_path, name, holdout):
    training = train(houses(600, 0), name, holdout=holdout)
    write_report(training, tmp_path / "r.html")
    page = visit(tmp_path / "r.html", 360, 640, has_touch=True)
    text, rows = page.inner_text("body"), "held-out" if holdout else "training"
    assert f"Predicted against true, on the {rows} rows" in text and "The residuals" in text
    assert f"{training.summary.train_rmse:,.0f}" in text and ("What it learned" in text) == bool(holdout)
    assert (
        not re.search(r"class(es)?\b|accuracy|separab", text, re.IGNORECASE)
        and page.evaluate(OVERFLOWS) == []
    )

import html
import io
import re
import shutil
import subprocess

import numpy as np
import pytest
from matplotlib.backends.backend_pdf import PdfFile, RendererPdf
from PIL import Image, ImageSequence
from scipy import sparse

from rosenblatt import ClassicPerceptron, InputError, KernelPerceptron, MultiStartPerceptron, Perceptron
from rosenblatt.datasets import example, make_clouds
from rosenblatt.visual import animate
from rosenblatt.visual.animation.sidebar import Caption
from rosenblatt.visual.animation.storyboard import TICK, stills
from rosenblatt.visual.drawing.canvas import new_figure
from rosenblatt.visual.report import player_page


def named(stage, gid):
    return next(artist for artist in stage.ax.get_children() if artist.get_gid() == gid)


def words(stage, shot):
    return " | ".join(text.get_text() for text in stage.pose(shot).findobj(Caption))


def shots(animation, phase):
    return [shot for shot in animation.shots if shot.phase == phase]


@pytest.fixture(scope="module")
def short():
    return animate([[1, 2], [3, 1]], [1, 0], ClassicPerceptron(max_iter=1))


@pytest.mark.parametrize("name", ["clouds", "albatross-owl", "albatross-condor", "iris", "breast-cancer"])
def test_a_wrong_row_is_drawn_on_the_wrong_side_of_the_line_as_it_was(name):
    animation = animate(example(name), model=ClassicPerceptron(init="normal", max_iter=50), max_updates=8)
    stage, labels = animation.stage(), animation.points.labels
    assert shots(animation, "wrong")
    for shot in shots(animation, "wrong"):
        stage.draw(shot)
        regions = named(stage, "regions").get_paths()
        predicted = shot.update.before.scores(animation.points.matrix)[:, 0] > 0
        (ringed,) = named(stage, "row").get_xydata()
        assert regions[1 - labels[shot.update.row]].contains_point(ringed)
        for label in (0, 1):
            xy = named(stage, f"class {label}").get_offsets()
            assert regions[1].contains_points(xy).tolist() == predicted[labels == label].tolist()
        assert ringed.tolist() in named(stage, f"class {labels[shot.update.row]}").get_offsets().tolist()


def test_replaying_the_shown_rows_gives_the_fitted_weights():
    X, y = make_clouds(margin=0.1)
    settings = {"eta0": 0.5, "shuffle": True}
    animation = animate(X, y, ClassicPerceptron(**settings), max_updates=200)
    w, b = np.zeros(2), 0.0
    for count, shot in enumerate(shots(animation, "wrong"), 1):
        np.testing.assert_allclose(np.r_[shot.weights.coef[0], shot.weights.intercept], [*w, b])
        assert shot.counters[2] == count
        step = y[shot.update.row] - 0.5
        w, b = w + step * X[shot.update.row], b + step
    unrecorded = ClassicPerceptron(**settings).fit(X, y)
    np.testing.assert_allclose([*w, b], np.r_[unrecorded.coef_[0], unrecorded.intercept_])
    assert animation.shots[-1].counters == (100 * unrecorded.n_iter_, unrecorded.n_iter_, count)
    assert not animation.thinning


def test_the_row_s_vector_is_added_at_the_tip_of_w(short):
    stage = short.stage()
    stage.draw(shots(short, "turn")[-1])  # w = (1, 2), less the row (3, 1)
    old, change, new = (np.array(arrow._posA_posB) for arrow in stage.sidebar.arrows)
    np.testing.assert_allclose([change[0], new[0], new[1]], [old[1], old[0], change[1]])
    scale = old[1, 0] - old[0, 0]
    np.testing.assert_allclose(np.diff([old, change], axis=1)[:, 0] / scale, [[1, 2], [-3, -1]])


@pytest.mark.parametrize("name", ["albatross-owl", "albatross-condor"])
def test_in_raw_units_the_line_stays_in_view_and_the_run_stays_short(name):
    animation = animate(example(name))
    stage = animation.stage()
    for shot in shots(animation, "wrong")[1::3]:
        stage.draw(shot)
        assert len(named(stage, "boundary").get_xydata()) == 2
    assert sum(shot.ticks for shot in animation.shots) * TICK < 60
    note = " ".join(stage.ax.texts[0].get_text().split())
    assert f"of the {animation.recorder.n_updates:,} updates" in note and "pivots near the origin" in note
    assert "The line barely moves" in " ".join(words(stage, shot) for shot in stills(animation.shots)[:5])


def test_with_many_columns_the_line_is_in_view_or_the_frame_says_why_not():
    animation = animate(example("iris"), positive="setosa")
    stage, first, *others = animation.stage(), *stills(animation.shots)
    assert "No line while w = 0" in words(stage, first)
    for shot in others:
        stage.pose(shot)
        assert len(named(stage, "boundary").get_xydata()) == 2
    far = animate(example("and"), start=[1, 1, 100], max_updates=2)
    assert "off the picture: every row is far on the side of “1”" in words(far.stage(), far.shots[0])


@pytest.mark.parametrize(
    ("ties", "update", "reason", "count"),
    [
        ("negative", 1, "a tie predicts “0”", "1 of 4 wrong, by a tie, 3 right by a tie"),
        ("positive", 1, "a tie predicts “1”", "3 of 4 wrong, by a tie, 1 right by a tie"),
        ("mistake", 4, "a tie counts as a mistake", "2 of 4 wrong, by a tie"),
    ],
)
def test_a_tie_is_shown_as_a_tie(ties, update, reason, count):
    animation = animate(example("and"), model=ClassicPerceptron(ties=ties))
    shown = words(animation.stage(), shots(animation, "wrong")[update - 1])
    assert f"scores 0, and {reason}" in shown and f"Before update {update}: {count}." in shown
    assert animation.outcome.startswith("Every row is right")


def test_the_last_frame_counts_a_tie_as_its_headline_does():
    animation = animate([[0], [1]], [0, 1], ClassicPerceptron(ties="mistake", max_iter=1))
    shown = words(animation.stage(), animation.shots[-1])
    assert "100% right" in shown and "0 of 2 wrong, 1 right by a tie" in shown


def test_the_step_can_be_checked_from_the_frame():
    animation = animate([[1, 2], [3, 1]], [1, 0], ClassicPerceptron(eta0=0.1, max_iter=1))
    shown = words(animation.stage(), shots(animation, "turn")[-1])
    for part in ("subtract 0.1·x from w", "x = (3, 1)", "Δw = −η·x, with η = 0.1", "Δw = (−0.3, −0.1)"):
        assert part in shown


def test_a_cycle_is_shown_once_and_named():
    animation = animate(example("xor"), model=ClassicPerceptron(max_iter=20))
    assert [shot.update.number for shot in shots(animation, "wrong")] == [*range(1, 10)]
    assert "The weights cycle" in words(animation.stage(), animation.shots[-1])


def test_a_last_frame_without_a_line_says_why():
    animation = animate(example("xor"), model=ClassicPerceptron(ties="mistake", max_iter=3))
    assert "for ever. No line while w = 0" in words(animation.stage(), animation.shots[-1])


def test_a_run_starts_from_given_weights_or_where_the_fitted_model_did():
    gate = example("or")
    fitted = ClassicPerceptron(eta0=0.5).fit(*gate, coef_init=[0.5, -1], intercept_init=0.25)
    given = animate(gate, model=ClassicPerceptron(eta0=0.5), start=[0.5, -1, 0.25])
    for animation in (given, animate(gate, model=fitted)):
        first, last = animation.shots[0].weights, animation.shots[-1].weights
        assert [*first.coef[0], *first.intercept] == [0.5, -1, 0.25]
        assert [*last.coef[0], *last.intercept] == [*fitted.coef_[0], *fitted.intercept_]


@pytest.mark.parametrize(
    ("X", "y"),
    [
        ([[1], [2], [3]], [0, 0, 1]),
        ([[1, 1], [1, 1]], [0, 1]),
        (np.zeros((2, 3)), [0, 1]),
        (np.c_[example("xor").X, np.ones(4)], example("xor").y),
        (sparse.eye(6, format="csr"), [0, 1] * 3),
        (1.7e9 + np.array([[0, 1], [50, 0], [99, 1]], np.float32), [0, 0, 1]),
    ],
    ids=["one column", "one place", "zeros", "ends at zero", "sparse", "timestamps"],
)
@pytest.mark.filterwarnings("error")
def test_awkward_rows_are_animated(X, y):
    animation = animate(X, y, ClassicPerceptron(max_iter=5), max_updates=2)
    stage = animation.stage()
    frames = [stage.draw(shot) for shot in animation.shots[::4]]
    assert (frames[0] != frames[1]).any() and np.isfinite(stage.ax.viewLim.bounds).all()


@pytest.mark.parametrize(
    "model", [Perceptron(), MultiStartPerceptron(n_starts=2), ClassicPerceptron(pocket=True, max_iter=3)]
)
def test_the_last_frame_has_the_weights_that_the_model_returns(model):
    moons = example("moons")
    animation = animate(moons, model=model, max_updates=2)
    assert not hasattr(model, "coef_")
    np.testing.assert_array_equal(animation.shots[-1].weights.coef, animation.model.coef_)
    assert f"{animation.model.score(*moons):.1%} right" in animation.outcome
    assert ("averaged" in animation.outcome) == isinstance(model, Perceptron)


def test_one_class_learns_against_the_rest():
    iris = example("iris")
    assert animate(iris).points.class_names == ("not setosa", "setosa")
    weighted = ClassicPerceptron(max_iter=1, class_weight={"virginica": 3})
    update = animate(iris, model=weighted, positive="virginica").recorder.updates[0]
    np.testing.assert_allclose(update.after.coef[0], 3 * iris.X[100])


def test_class_weights_name_labels_as_they_do_in_train():
    X, y = [[1.0], [-1.0]], [1.0, 0.0]
    assert animate(X, y, ClassicPerceptron(class_weight={1: 3})).recorder.updates[0].after.coef[0] == 3
    with pytest.raises(InputError, match='names "2", but the classes are'):
        animate(X, y, ClassicPerceptron(class_weight={2: 3}))


def test_the_page_and_the_notebook_hold_the_player_of_this_run(short, tmp_path):
    short.save(tmp_path / "run.html")
    page = (tmp_path / "run.html").read_text("utf-8")
    assert page == player_page(short.model, [[1, 2], [3, 1]], [1, 0], recorder=short.recorder)
    assert (
        html.unescape(re.fullmatch(r'<iframe [^>]*srcdoc="([^"]*)"></iframe>', short._repr_html_())[1])
        == page
    )


def test_a_gif_holds_the_frames_at_their_pace(short, tmp_path):
    short.save(tmp_path / "run.GIF", speed=2)
    with Image.open(tmp_path / "run.GIF") as gif:
        milliseconds = sum(frame.info["duration"] for frame in ImageSequence.Iterator(gif))
        last = np.asarray(gif.convert("RGB"), int)
    assert milliseconds == sum(shot.ticks for shot in short.shots) * 20
    assert abs(last - short.stage().draw(short.shots[-1])).mean() < 1.5


def test_a_pdf_has_a_page_for_each_update_with_names_as_typed(tmp_path, monkeypatch):
    written, draw = [], RendererPdf.draw_text

    def note(self, gc, x, y, s, prop, angle, ismath=False, mtext=None):
        written.extend([] if ismath else [s])
        draw(self, gc, x, y, s, prop, angle, ismath, mtext)

    monkeypatch.setattr(RendererPdf, "draw_text", note)
    animation = animate([[1, 2], [3, 1]], ["$a_b$", ") Tj \\"], ClassicPerceptron(max_iter=1))
    animation.save(tmp_path / "run.pdf")
    assert re.search(rb"/Count (\d+)", (tmp_path / "run.pdf").read_bytes())[1] == b"3"
    assert {"$a_b$", ") Tj \\", "new w = (3, 1),  b = 1", animation.outcome} <= set(written)


def test_a_frame_is_the_same_whatever_was_drawn_before_it():
    animation = animate([[1, 2], [3, 1]], [1, 0], ClassicPerceptron(max_iter=1), start=[1, -1, 0])
    stage, wrong, turn = animation.stage(), shots(animation, "wrong"), shots(animation, "turn")
    frames = [stage.draw(shot).tobytes() for shot in (wrong[0], turn[1], turn[0], turn[1], wrong[0])]
    assert frames == frames[::-1] and len(set(frames)) == 3


def test_a_long_caption_fits_a_pdf_page_too():
    figure = new_figure(9.6, 5.4)
    caption = Caption(figure, 0, 0, 15, 0.97, fontweight="bold")
    ruler = RendererPdf(PdfFile(io.BytesIO()), 72, 5.4, 9.6)
    for length in range(70, 110):
        caption.say(("Row 2 (Iris-versicolor) is wrong, with score 3.5: subtract it from w. " * 2)[:length])
        width = ruler.get_text_width_height_descent(caption.get_text(), caption.get_fontproperties(), False)[
            0
        ]
        assert width <= 0.971 * 9.6 * 72


@pytest.mark.skipif(not shutil.which("ffprobe"), reason="ffmpeg is not installed")
def test_an_mp4_lasts_as_long_as_the_shots(short, tmp_path):
    short.save(path := tmp_path / "-run 100%d.mp4", speed=2)
    probe = "ffprobe -v error -show_entries stream=pix_fmt,duration -of csv=p=0"
    pixels, seconds = subprocess.check_output([*probe.split(), path], text=True).split(",")
    assert pixels == "yuv420p"
    assert float(seconds) == pytest.approx(sum(shot.ticks for shot in short.shots) * TICK / 2, abs=0.1)


def test_a_failing_ffmpeg_is_reported_and_the_old_file_kept(short, tmp_path, monkeypatch):
    (fake := tmp_path / "ffmpeg").write_text("#!/bin/sh\necho Unknown encoder >&2\nexit 1\n")
    fake.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    (path := tmp_path / "run.mp4").write_text("old")
    with pytest.raises(InputError, match="Unknown encoder"):
        short.save(path)
    assert path.read_text() == "old" and len(list(tmp_path.iterdir())) == 2


@pytest.mark.parametrize("suffix", [".gif", ".pdf", *[".mp4"] * bool(shutil.which("ffmpeg"))])
def test_an_interrupted_save_leaves_nothing(short, tmp_path, suffix):
    def interrupt(words):
        if words.startswith(("frame 3", "page 2")):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        short.save(tmp_path / f"run{suffix}", callback=interrupt)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": KernelPerceptron()}, "no line to follow"),
        ({"max_updates": 10**6}, "from 2 to 200"),
        ({"positive": "eagle"}, '"eagle" is not a label'),
        ({"start": [1, 2]}, "needs 3"),
        ({"start": [1, 2, 3], "model": Perceptron()}, "for the classic rule"),
        ({"y": [1, 1, 1, 1]}, "two classes"),
    ],
)
def test_bad_input_is_explained(options, message):
    with pytest.raises(InputError, match=message):
        animate(example("and"), **options)


@pytest.mark.parametrize("name", ["sectors", "iris"])
def test_the_argmax_rule_shows_every_class_and_the_two_that_change(name, faults, tmp_path):
    table = faults / "sectors.csv" if name == "sectors" else "example:iris"
    animation = animate(table, model=ClassicPerceptron(multiclass="argmax"), max_updates=3)
    stage, names = animation.stage(), animation.points.class_names
    for shot in (each for each in animation.shots if each.phase == "add"):
        signs = shot.update.after.intercept - shot.update.before.intercept
        assert shot.headline.endswith(
            f"add it to {names[signs.argmax()]}, and subtract it from {names[signs.argmin()]}"
        )
    figure = stage.pose(animation.shots[-1])
    (regions,) = figure.findobj(lambda each: each.get_gid() == "regions")
    inside = np.array(
        [
            path.contains_points(own.get_offsets()).mean()
            for path, own in zip(regions.get_paths(), stage._rows, strict=True)
        ]
    )
    assert len(inside) == 3 and inside.min() > 0.8
    for suffix in ("gif", "html"):
        animation.save(tmp_path / f"run.{suffix}")
    with Image.open(tmp_path / "run.gif") as film:
        assert (0, 158, 115) in {colour for _, colour in film.convert("RGB").getcolors()}  # the third class's
    assert "subtract it from those of" in (tmp_path / "run.html").read_text("utf-8")

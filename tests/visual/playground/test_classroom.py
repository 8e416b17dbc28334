"""Small things that a class would trip over, by mouse and by touch at 360 px."""

import numpy as np
import pytest

from tests.visual.playground.browsers import PROJECTOR
from tests.visual.playground.test_controls import WHERE, points

NARROW = (360, 640)
on_both_screens = pytest.mark.parametrize("size", [PROJECTOR, NARROW], ids=["mouse", "touch"])
PIXELS = "page.lanes[0].board.canvas.toDataURL()"


@pytest.fixture
def open_page(person, presets_page):
    return lambda fragment, size=PROJECTOR: person.open(presets_page, fragment, size)


def test_a_race_of_the_birds_waits_under_15_seconds_in_all_and_counts_its_own_epochs(visit, presets_page):
    page = visit(presets_page)
    page.select_option("#presets", "albatross-condor")
    # The waits are added up, and not sat through.
    waited = """() => {
      let total = 0, next = null;
      window.setTimeout = (then, wait) => {
        if (String(then).includes("play")) [next, total] = [then, total + wait];
        return 1;
      };
      byId("race").click();
      while (next) [next, (next = null)][0]();
      return total;
    }"""
    assert 2000 < page.evaluate(waited) < 15_000 and page.evaluate("page.run.isOver")
    assert (
        int(page.inner_text(".epoch"))
        == page.evaluate("Math.max(...page.run.trainers.map((t) => t.epochs))")
        > 1
    )
    assert "Its start: w" in page.inner_text(".news").replace("\xa0", " ")


def test_a_finger_adds_in_a_crowd_scrolls_from_near_a_point_and_drags_after_a_hold(visit, presets_page):
    page = visit(presets_page, *NARROW, has_touch=True, is_mobile=True)
    session = page.context.new_cdp_session(page)
    page.evaluate("location.hash = 'points=0,0,0;1,1,1;0,1,0&visits=1'")
    page.wait_for_function("() => page.state.points.length === 3")

    def swipe(x, y, hold):
        session.send("Input.dispatchTouchEvent", {"type": "touchStart", "touchPoints": [{"x": x, "y": y}]})
        page.wait_for_timeout(hold)
        for step in range(1, 4):
            session.send(
                "Input.dispatchTouchEvent",
                {"type": "touchMove", "touchPoints": [{"x": x, "y": y - 20 * step}]},
            )
        session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
        return page.evaluate("page.state.points")

    page.touchscreen.tap(*np.add(page.evaluate(WHERE, [1, 1]), 3))
    before = page.evaluate("page.state.points")
    assert len(before) == 4
    x, y = page.evaluate(WHERE, [0, 0])
    assert swipe(x + 16, y, 600)[0][1] > 0.2
    page.evaluate("page.undo()")
    (x, y), top = page.evaluate(WHERE, [0, 0]), page.evaluate("scrollY")
    assert swipe(x + 16, y, 0) == before
    page.wait_for_function(f"() => scrollY > {top}")


@on_both_screens
def test_a_link_keeps_the_answer_hidden_and_its_message_covers_nothing_and_goes(open_page, size):
    page = open_page("#data=and", size)
    page.click("#proof", "#link")
    page.wait_for("!byId('warning-box').hidden")
    assert "Others cannot open it" in page.text("#warning")
    covered = """[...document.querySelectorAll("main > :not(#warning-box, #spoken)")].filter((each) => {
      const [a, b] = [each, byId("warning-box")].map((own) => own.getBoundingClientRect());
      return a.height && a.top < b.bottom && b.top < a.bottom;
    }).length"""
    assert page.read(covered) == 0
    if size == PROJECTOR:
        page.wait_for("byId('warning-box').hidden")
    assert open_page(page.read("location.hash"), size).read("byId('proof').checked") is False


@pytest.mark.parametrize("rule", ["classic", "pocket"])
def test_where_a_tie_is_a_mistake_the_numbers_agree_to_the_end(open_page, rule):
    page = open_page(f"#data=and&ties=mistake&rules={rule}")
    for _ in range(12):
        page.click("#update")
        assert 100 - 25 * int(page.text(".wrong").split()[0]) == float(page.text(".accuracy").strip("%"))
    page.click("#last")
    assert (page.text(".wrong"), page.text(".news")[:4]) == ("0 of 4", "Done")


@on_both_screens
def test_an_edited_set_can_be_chosen_again(open_page, size):
    page = open_page("#data=xor", size)
    original = points(page)
    page.point([page.run(WHERE, (0.5, 1.3))])
    assert page.read("byId('presets').selectedOptions[0].text").endswith("(edited)")
    page.run("() => Object.assign(byId('presets'), { value: 'xor' }).dispatchEvent(new Event('change'))")
    assert points(page) == original and page.read("byId('presets').value") == "xor"


def test_a_point_that_the_keyboard_picks_up_shows_it(open_page):
    page = open_page("#data=and")
    page.focus(".board")
    page.press("n")
    before = page.read(PIXELS)
    page.press("Enter")
    assert page.read(PIXELS) != before
    page.press("Enter")
    assert page.read(PIXELS) == before


def test_the_step_outlasts_a_change_of_rule(open_page):
    page = open_page("#data=and&rules=classic:0.1&visits=3")
    for rule, step in [("pocket", "0.1"), ("averaged", "8"), ("classic", "0.1")]:
        page.choose(".rule", rule)
        assert (page.read("document.querySelector('.setting').value"), page.read("page.run.visits")) == (
            step,
            3,
        )


@on_both_screens
def test_two_classes_on_one_spot_both_show(open_page, size):
    page = open_page("#points=0,0,0;0,0,1;2,2,1&proof=false&visits=3", size)
    colours = """(() => {
      const { pen, radius, pixels: [[x, y]] } = page.lanes[0].board;
      const { data } = pen.getImageData(x - 0.8 * radius, y, 1.6 * radius, 1);
      return [data.slice(0, 3).join(), data.slice(-4, -1).join()];
    })()"""
    page.click("#first")
    blue, orange = (list(map(int, own.split(","))) for own in page.read(colours))
    assert blue[2] - blue[0] > 100 and orange[0] - orange[2] > 100


@on_both_screens
def test_a_rounded_sum_says_so_and_a_long_bias_is_whole(open_page, size):
    page = open_page("#points=0.123456,1,0;2,2,1&start=0.654321,1,-9900000&visits=1", size)
    assert " ≈ " in page.texts(".sums li")[0]
    assert page.read("byId('start-2').scrollWidth <= byId('start-2').clientWidth")
    assert " ≈ " not in open_page("#data=and&visits=4", size).text(".sums")

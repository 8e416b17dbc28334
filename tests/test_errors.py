import warnings

from rosenblatt import TableWarning, errors
from rosenblatt.workflow import train


def test_ever_new_categories_leave_a_bounded_record_of_warnings(monkeypatch):
    monkeypatch.setattr(errors, "MOST_WARNINGS_REMEMBERED", 10)
    model = train({"home": ["sea", "wood"], "bird": ["albatross", "owl"]}).model
    with warnings.catch_warnings(record=True) as shown:
        warnings.simplefilter("default", TableWarning)
        for number in (0, 0, *range(1, 40)):
            model.predict({"home": f"town {number}"})
    assert len(shown) == 40 and {each.filename for each in shown} == {__file__}
    assert len(errors._warned[__name__]) + len(globals().get("__warningregistry__", ())) <= 11

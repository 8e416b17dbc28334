import tracemalloc
from collections import Counter
from fnmatch import fnmatchcase
from itertools import pairwise

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rosenblatt import AssociationPerceptron, ClassicPerceptron, Perceptron, load, save
from rosenblatt.errors import InputError
from rosenblatt.storage.model_file import read_contents
from rosenblatt.tables import TableEncoder
from rosenblatt.tables.encode import vocabulary, words
from rosenblatt.tables.encode.vocabulary import TermCounts, Vocabulary
from rosenblatt.tables.encode.words import terms_of_each
from rosenblatt.tables.read import pieces
from rosenblatt.workflow import ColumnOptions, evaluate, inspect, predict, train, update

TEXTS = st.lists(st.none() | st.text("abC ,", max_size=12), min_size=1, max_size=8)
REVIEWS = {
    "note": [
        f"{start} {end}"
        for start in ("the soup was", "my tea is", "all of it seemed")
        for end in ("delicious", "revolting")
    ],
    "y": ["good", "bad"] * 3,
}


def series(texts):
    return pl.Series(texts, dtype=pl.String)


def split(text):
    found = (text or "").lower().replace(",", " ").split()
    return found, [" ".join(pair) for pair in pairwise(found)]


@given(TEXTS, TEXTS, st.booleans())
def test_a_text_has_a_term_where_one_of_its_words_or_pairs_matches_it(learned_from, texts, with_fragments):
    terms = TermCounts.of(series(3 * learned_from)).choose(1000, with_fragments)
    expected = set()
    for row, (own, pairs) in enumerate(map(split, texts)):
        for position, term in enumerate(terms):
            if term in own + pairs or any(len(word) > 1 and fnmatchcase(word, term) for word in own):
                expected.add((row, position))
    assert sorted(zip(*Vocabulary(terms).ones(series(texts)), strict=True)) == sorted(expected)


@given(TEXTS, TEXTS)
def test_a_small_table_keeps_every_word_and_the_pairs_of_three_rows(first, second):
    counts = Counter(term for own, pairs in map(split, first + second) for term in {*own, *pairs})
    found = (TermCounts.of(series(first)) + TermCounts.of(series(second))).choose(1000, False)
    assert sorted(found) == sorted(term for term, rows in counts.items() if rows >= 3 or " " not in term)


def test_the_counts_stay_bounded_and_keep_the_common_words(monkeypatch):
    monkeypatch.setattr(vocabulary, "MOST_COUNTED", 50)
    monkeypatch.setattr(words, "SLICE_BYTES", 300)
    counts = TermCounts.of(series([f"usual rare{n} words" for n in range(300)]))
    assert len(counts.counts) <= 50
    assert counts.choose(2, False) == ("usual", "words")


def test_too_much_text_is_counted_on_a_sample_of_every_class(monkeypatch):
    monkeypatch.setattr(vocabulary, "MOST_COUNTED_BYTES", 3000)
    counts = TermCounts.of(series(["red", "tan"] * 1000), series(["a", "b"] * 1000), all_bytes=12_000)
    assert counts.labels.total() == pytest.approx(500, abs=1)
    assert min(counts.labels.values()) > 200
    assert counts.choose(9, False) == ("red", "tan")


def test_slices_and_pieces_give_the_same_features(monkeypatch, tmp_path):
    random = np.random.default_rng(0)
    texts = [" ".join(f"w{n}" for n in random.zipf(1.5, 5)) for _ in range(300)]
    pl.DataFrame({"note": texts, "y": random.integers(2, size=300)}).write_csv(path := tmp_path / "t.csv")
    whole = train(path, holdout=0).model
    matrix = whole.encode(path)
    monkeypatch.setattr(words, "SLICE_BYTES", 700)
    monkeypatch.setattr(pieces, "PIECE_BYTES", 2000)
    streamed = train(path, holdout=0, stream=True).model
    assert streamed.feature_names == whole.feature_names
    assert (streamed.encode(path) != matrix).nnz == 0
    assert predict(whole, path, carry=["note"]).frame["note"].to_list() == texts


def test_a_misspelled_word_is_known_by_its_fragments(tmp_path):
    save(train(REVIEWS, holdout=0).model, tmp_path / "model")
    assert load(tmp_path / "model").predict(["delicous", "revoltng"]).tolist() == ["good", "bad"]


def test_word_order_can_decide_the_class():
    table = {
        "note": [f"{a} beat {b} in round {n}" for n in range(20) for a, b in (("us", "them"), ("them", "us"))]
    }
    assert train(table | {"y": [1, 0] * 20}).summary.holdout_accuracy == 1


def test_inspection_names_the_words(command):
    save(model := train(REVIEWS, holdout=0).model, "m")
    found = inspect(model)
    assert {label: own[0] for label, own in found.words["note"].items()} == {
        "bad": "revolting",
        "good": "delicious",
    }
    assert found.weights["good"]["note has “delicious”"] > 0
    assert "revolting" in command("inspect", "m").out
    assert command("inspect", "m", "--json").json["words"] == found.words


def test_banking77_is_learned_in_a_small_file(data, tmp_path):
    result = train(data / "work/banking77_train.csv.gz", test=data / "work/banking77_test.csv.gz", holdout=0)
    save(result.model, tmp_path / "model")
    assert result.summary.test.accuracy >= 0.91
    assert (tmp_path / "model").stat().st_size < 20e6


def test_text_without_a_word_is_refused():
    with pytest.raises(InputError, match="No words"):
        train({"note": ["?!", "...", "!!", "-+"], "y": [0, 0, 1, 1]}, columns=ColumnOptions(text=["note"]))


def chatter(n_rows, seed=0):
    """The class follows `x`, and the notes are noise."""
    random = np.random.default_rng(seed)
    notes = [" ".join(f"w{n}" for n in random.zipf(1.3, 8)) for _ in range(n_rows)]
    x = random.normal(size=n_rows)
    return pl.DataFrame({"x": x, "note": notes, "y": x + random.normal(size=n_rows) > 0})


def test_idle_text_does_a_table_no_harm():
    rows, test = chatter(600), chatter(2000, 1)
    result, without = train(rows, holdout=0), train(rows.drop("note"), holdout=0)
    assert evaluate(result.model, test).log_loss < evaluate(without.model, test).log_loss + 0.01
    assert any('no word in "note"' in notice for notice in result.summary.notices)


def test_a_telling_word_is_kept_among_idle_ones_and_the_transformer_agrees():
    rows = chatter(600).with_columns(
        note=pl.when(pl.col("y") & (pl.col("x") < 0)).then(pl.col("note") + " ox").otherwise("note")
    )
    names = train(rows, holdout=0).model.feature_names
    assert "note has “ox”" in names
    assert "note has “w1”" not in names
    assert TableEncoder().fit(rows.drop("y"), rows["y"]).get_feature_names_out().tolist() == names


@given(TEXTS, TEXTS)
def test_from_100_rows_on_every_term_is_in_three(first, second):
    counts = TermCounts.of(series(first + [None] * 98)) + TermCounts.of(series(second))
    terms, rows = counts.choose(1000, True), list(map(split, first + second))
    for term in terms:
        assert sum(any(fnmatchcase(each, term) for each in {*own, *pairs}) for own, pairs in rows) >= 3
    common = Counter(word for own, _ in rows for word in set(own))
    assert {word for word, count in common.items() if count >= 3} <= set(terms)


def letters(n_rows, *odd):
    texts = [f"the parcel was {('late', 'early')[n % 2]} again" for n in range(n_rows - len(odd))]
    return pl.DataFrame({"note": [*odd, *texts], "y": np.arange(n_rows) % 2})


def kept(model, tmp_path):
    """The text of the model's file, with its arrays left out."""
    save(model, tmp_path / "model")
    return str(read_contents(tmp_path / "model")["table"])


@pytest.mark.parametrize("settings", [{}, {"stream": True}, {"estimator": AssociationPerceptron()}])
def test_a_rare_name_is_not_in_the_model_file(tmp_path, monkeypatch, settings):
    monkeypatch.setattr(pieces, "PIECE_BYTES", 1000)
    letters(100, "ask Zorqua, Zorquas or Zorquan", "Zorqua again").write_csv(path := tmp_path / "t.csv")
    text = kept(train(path, columns=ColumnOptions(text=["note"]), **settings).model, tmp_path)
    assert "parcel" in text and "orq" not in text


def test_a_sampled_column_is_judged_by_all_its_rows(monkeypatch):
    monkeypatch.setattr(vocabulary, "MOST_COUNTED_BYTES", 10)
    counts = TermCounts.of(series([f"usual rare{n}" for n in range(200)]), all_bytes=100)
    assert counts.choose(100, False) == ("usual",)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(
    "estimator", [Perceptron(), Perceptron(half_life=10), ClassicPerceptron(), AssociationPerceptron()]
)
@pytest.mark.parametrize(("old", "new"), [(100, 6), (60, 40), (10, 100)])
def test_an_update_stores_no_rare_name_either(tmp_path, old, new, estimator):
    model = train(letters(old), estimator, columns=ColumnOptions(text=["note"])).model
    text = kept(update(model, letters(new, "Zorqua wrote", "dented", "dented", "dented")).model, tmp_path)
    assert "dented" in text and "orq" not in text


@pytest.mark.parametrize(
    "contact",
    [
        *("5550104477", "(555) 010-4477", "+44 20 7946 0958", "4111 1111 1111 1111", "06.12.34.56.78"),
        *(
            "DE89370400440532013000",
            "０９０－１２３４－５６７８",
            "j.doe+shop@mail.example.org",
            "jörg@büro.de",
        ),
    ],
)
def test_no_part_of_a_long_number_or_an_address_is_kept_however_common(contact):
    terms = TermCounts.of(series([f"ring {contact} at 5", f"電話{contact}です"] * 3)).choose(1000, True)
    others = TermCounts.of(series(["ring", "at 5", "電話", "です"] * 3)).choose(1000, True)
    assert terms == others


@given(TEXTS, st.booleans())
def test_amounts_are_shared_among_the_words_that_give_them(texts, with_fragments):
    terms = TermCounts.of(series([*texts, "ab"] * 3)).choose(1000, with_fragments)
    expected = Counter()
    amounts = np.random.default_rng(0).integers(1, 9, (len(texts), len(terms))).astype(float)
    for row, (own, pairs) in enumerate(map(split, texts)):
        for position, term in enumerate(terms):
            givers = {w for w in own if len(w) > 1 and fnmatchcase(w, term)} | ({term} & {*own, *pairs})
            expected.update({(row, word): amounts[row, position] / len(givers) for word in givers})
    shared = map(Vocabulary(terms).by_word, terms_of_each(texts), (dict(enumerate(own)) for own in amounts))
    found = {(row, word): share for row, own in enumerate(shared) for word, share in own.items()}
    assert found == pytest.approx(dict(expected))


@settings(max_examples=300)
@given(
    st.text(
        st.sampled_from("aZ9_$ '-.\n\0éÉßİΣσ’€①ﬁ\u0308Ж日本ก👍\u200d") | st.characters(max_codepoint=0x7FF),
        max_size=60,
    )
)
def test_one_text_has_the_terms_that_it_has_among_others(text):
    for own in text, "x" * 50 + text, text.encode("ascii", "ignore").decode():
        assert terms_of_each([own]) == terms_of_each([own, None])[:1]


def test_the_memory_for_reasons_grows_in_step_with_the_text():
    def peak(n_words):
        texts = [" ".join(f"w{k}" for k in range(n_words))] * 4
        terms = TermCounts.of(series(texts)).choose(10**5, False)
        amounts = dict.fromkeys(range(len(terms)), 1.0)
        tracemalloc.start()
        Vocabulary(terms).by_word(terms_of_each(texts)[0], amounts)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(800) < 6 * peak(200)

import gzip
import json
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import polars as pl
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.datasets import dump_svmlight_file

from benchmarks.default import words
from rosenblatt import ClassicPerceptron, InputError, Perceptron, load
from rosenblatt.datasets import example
from rosenblatt.scale import disk
from rosenblatt.scale.scratch import Scratch
from rosenblatt.tables.read import pieces
from rosenblatt.training.blocks import Block
from rosenblatt.training.margin import columns
from rosenblatt.workflow import ColumnOptions, train
from tests.scale.reversal import reversal
from tests.twins import integer_tables

pytestmark = pytest.mark.usefixtures("small_pieces")


@given(
    integer_tables(most_rows=40),
    st.sampled_from([np.array, sparse.csr_matrix]),
    st.integers(1, 9),
    st.sampled_from([None, 0]),
)
def test_the_cache_gives_back_every_row_once(table, layout, n_blocks, seed):
    X, _ = table
    numbers = np.arange(len(X), dtype=np.int32)
    with pytest.MonkeyPatch.context() as patch, closing(disk.OnDisk(seed)) as cache:
        patch.setattr(disk, "BATCH_BYTES", 200)
        cache.fill(Block(layout(X[part]), part) for part in np.array_split(numbers, n_blocks))
        batches = list(cache.map(lambda block: block))
    order = np.concatenate([batch.labels for batch in batches])
    assert_array_equal(np.concatenate([batch.numbers for batch in batches]), order)
    assert_array_equal(order if seed is None else np.sort(order), numbers)
    assert_array_equal(
        sparse.vstack([sparse.csr_matrix(batch.matrix) for batch in batches]).toarray(), X[order]
    )


@given(st.lists(st.tuples(st.binary(max_size=9), st.binary(max_size=9)), max_size=8))
def test_scratch_room_is_reused_only_once_it_is_released(pairs):
    with closing(Scratch()) as scratch:
        starts, places = [scratch.append(first) for first, _ in pairs], []
        for start, (first, second) in zip(starts, pairs, strict=True):
            assert scratch.read(start, len(first)) == first
            scratch.release(start + len(first))
            places.append(scratch.append(second))
        for place, (_, second) in zip(places, pairs, strict=True):
            assert scratch.read(place, len(second)) == second
        if all(len(second) <= len(first) for first, second in pairs):
            assert max(places, default=0) <= sum(len(first) for first, _ in pairs)


@pytest.mark.parametrize(
    "how", [{}, {"threshold": "recall=0.8"}, {"cv": 2}, {"class_weight": "balanced"}, {"test": ...}], ids=str
)
def test_a_cache_that_overwrites_the_parsed_pieces_changes_nothing(birds, tmp_path, monkeypatch, how):
    rare = birds.drop("wing").with_columns(pl.col("kind").replace("kite", "gull"))[:3600]
    path = as_csv(rare, tmp_path)
    how = {name: path if value is ... else value for name, value in how.items()}
    quick = train(path, stream=True, **how).summary
    monkeypatch.setattr(Scratch, "release", lambda *_: None)
    assert quick == train(path, stream=True, **how).summary


def test_every_batch_of_a_sorted_input_is_a_fair_sample():
    labels = np.repeat(np.int32([0, 1]), 20_000)
    with closing(disk.OnDisk(seed=0)) as cache:
        cache.fill(Block(np.ones((len(part), 1)), part) for part in np.array_split(labels, 7))
        shares = list(cache.map(lambda block: block.labels.mean()))
    assert len(shares) > 20
    assert max(abs(share - 0.5) for share in shares) < 0.03


def test_a_half_life_and_a_penalty_work_on_disk_as_in_memory(monkeypatch):
    monkeypatch.setattr(disk, "BATCH_BYTES", 20_000)
    X, y, model = reversal()
    with closing(disk.OnDisk(seed=0)) as cache:
        cache.fill(Block(X[part], y[part]) for part in np.array_split(np.arange(len(y)), 7))
        streamed = clone(model).fit_source(cache, np.arange(2))
    assert_allclose(streamed.coef_, model.fit(X, y).coef_, atol=0.1)
    assert np.sign(streamed.coef_).tolist() == [[-1, 0, 0, 0]]


def as_csv(frame, folder):
    frame.write_csv(folder / "t.csv")
    return folder / "t.csv"


def as_gzip(frame, folder):
    (folder / "t.gz").write_bytes(gzip.compress(frame.write_csv().encode()))
    return folder / "t.gz"


def as_european_utf16(frame, folder):
    text = frame.write_csv(separator=";", decimal_comma=True, line_terminator="\r\n")
    (folder / "t.csv").write_bytes(f"Birds\r\n\r\n{text}".encode("utf-16"))
    return folder / "t.csv"


def as_parquet(frame, folder):
    frame.write_parquet(folder / "t[1].parquet")
    return folder / "t[1].parquet"


def as_folder(frame, folder):
    """A header in the first and last files only, columns that change places, and the litter of Spark."""
    frame[:1500].write_csv(folder / "part-0.csv")
    frame[1500:1503].write_csv(folder / "part-1.csv", include_header=False)
    frame[:0].write_csv(folder / "part-2.csv")
    frame[1503:, ::-1].write_csv(folder / "part-3.csv")
    (folder / "_SUCCESS").write_text("yes")
    return folder


def as_pattern(frame, folder):
    (folder / "notes.txt").write_text("not a table")
    return as_folder(frame, folder) / "part-*.csv"


def as_folders_by_class(frame, folder):
    frame.write_parquet(folder, partition_by="kind")
    for part in folder.rglob("*.parquet"):
        pl.read_parquet(part).drop("kind").write_parquet(part)
    return folder


@pytest.mark.parametrize(
    "write", [as_csv, as_gzip, as_european_utf16, as_parquet, as_folder, as_pattern, as_folders_by_class]
)
def test_the_classic_rule_gives_the_summary_of_ordinary_training(birds, tmp_path, write):
    model = ClassicPerceptron(max_iter=3)
    whole_numbers = birds.with_columns(pl.col("wing").fill_null(100.5).mul(2).round() / 2)
    expected, streamed = (
        train(whole_numbers, model),
        train(write(whole_numbers, tmp_path), model, columns=ColumnOptions(target="kind"), stream=True),
    )
    assert_array_equal(streamed.model.coef_, expected.model.coef_)
    assert streamed.model.feature_names == expected.model.feature_names
    assert "row" not in streamed.model.feature_names
    for field in ("rows", "classes", "epochs", "train_accuracy", "holdout"):
        assert getattr(streamed.summary, field) == getattr(expected.summary, field)


def test_libsvm_pieces_of_different_widths_line_up(tmp_path):
    X, y = example("digits")
    X[:900, 40:] = 0
    dump_svmlight_file(X, y, str(tmp_path / "digits"), zero_based=False)
    model = ClassicPerceptron(max_iter=2)
    expected, streamed = (train(tmp_path / "digits", model, stream=stream) for stream in (False, True))
    assert_array_equal(streamed.model.coef_, expected.model.coef_)
    assert streamed.summary.holdout == expected.summary.holdout


def test_a_file_sorted_by_class_trains_as_well_as_in_memory(birds, tmp_path):
    expected, streamed = train(birds).summary, train(as_csv(birds, tmp_path), stream=True).summary
    assert streamed.train_accuracy == pytest.approx(expected.train_accuracy, abs=0.005)
    assert streamed.holdout_accuracy == pytest.approx(expected.holdout_accuracy, abs=0.01)


def test_a_column_that_is_empty_at_first_is_kept_and_unlabelled_rows_are_counted(birds, tmp_path):
    late = birds.with_columns(
        pl.when(pl.col("row") > 3000).then("grams"), pl.when(pl.col("row") % 100 > 0).then("kind")
    )
    result = train(as_csv(late, tmp_path), stream=True)
    assert "grams" in result.model.feature_names
    assert (result.summary.rows, result.summary.unlabelled_rows) == (3960, 40)
    assert [n for n in result.summary.notices if "no label" in n] == [
        f"{tmp_path / 't.csv'}: left out 40 rows with no label, first on line 101."
    ]


@pytest.mark.parametrize("line", [3, 2345])
def test_a_stray_word_is_found_by_file_and_line_and_nothing_is_left_open(birds, tmp_path, line):
    folder = as_folder(birds, tmp_path)
    lines = (folder / "part-3.csv").read_text().splitlines()
    lines[line - 1] = "owl,town,99.5,heavy,7"
    (folder / "part-3.csv").write_text("\n".join(lines))
    before = psutil.Process().num_fds()
    with pytest.raises(InputError, match=f'part-3.csv, line {line}, column "grams": "heavy"') as kept:
        train(folder, stream=True)
    assert kept.value
    assert psutil.Process().num_fds() <= before


def test_codes_that_start_out_as_numbers_keep_their_spelling(tmp_path):
    codes = ["250.10", "250.1", "428.00"] * 1200 + ["V45.81", "250.10", "428.00"] * 400
    path = as_csv(pl.DataFrame({"code": codes, "ill": [code == "250.10" for code in codes]}), tmp_path)
    columns = train(path, stream=True).model.feature_names
    assert columns == train(path).model.feature_names
    assert len(columns) == 4


def test_rare_values_count_in_guessing_the_columns(birds, tmp_path):
    odd = pl.col("row") == 2345
    extra = birds.select(
        "grams",
        ringed=pl.when(odd)
        .then(pl.lit("maybe"))
        .when(pl.col("row") % 2 == 0)
        .then(pl.lit("yes"))
        .otherwise(pl.lit("no")),
        note=pl.when(odd).then(pl.lit("sick")),
        kind="kind",
    )
    path = as_csv(extra, tmp_path)
    assert train(path, stream=True).model.feature_names == train(path).model.feature_names


def test_a_repeated_header_totals_and_a_cut_last_label_are_no_classes(birds, tmp_path):
    table, path = birds.select("home", "grams", "kind"), tmp_path / "t.csv"
    text = table[:2000].write_csv() + table[2000:].write_csv()
    path.write_text(f"{text}Total,{table['grams'].sum()},4000\n")
    summary = train(path, Perceptron(max_iter=2), stream=True, holdout=0).summary
    assert (summary.rows, summary.classes) == (4000, ("gull", "kite", "owl"))
    path.write_text(text[:-2])
    with pytest.raises(InputError, match="truncated"):
        train(path, stream=True)


def test_folder_names_become_columns_and_files_may_differ_in_type(birds, tmp_path):
    for folder, part in (("site=New%20York", birds[::2]), ("site=__HIVE_DEFAULT_PARTITION__", birds[1::2])):
        (tmp_path / folder).mkdir()
        homes = pl.Enum(part["home"].unique().sort(descending="York" in folder))
        part.cast({"home": homes}).drop("row").write_parquet(tmp_path / folder / "part.parquet")
    for data in (tmp_path, tmp_path / "*" / "*.parquet"):
        model = train(data, Perceptron(max_iter=2), stream=True, holdout=0).model
        assert (model.target, model.feature_names[:2]) == ("kind", ["site=New York", "grams"])


def test_files_with_other_columns_are_refused(birds, tmp_path):
    birds.rename({"home": "nest"}).write_csv(as_folder(birds, tmp_path) / "part-4.csv")
    with pytest.raises(InputError, match=r'part-4.csv has the columns .*"nest"'):
        train(tmp_path, stream=True)


def test_a_truncated_gzip_file_is_refused(birds, tmp_path):
    path = as_gzip(birds, tmp_path)
    path.write_bytes(path.read_bytes()[:-500])
    with pytest.raises(InputError, match="truncated"):
        train(path, stream=True)


@pytest.mark.parametrize("name", ["adult", pytest.param("MNIST", marks=pytest.mark.slow)])
def test_public_tables_lose_under_half_a_point_sorted_or_not(sorted_public_tables, monkeypatch, name):
    monkeypatch.undo()
    monkeypatch.setattr(pieces, "PIECE_BYTES", 200_000)
    monkeypatch.setattr(disk, "BATCH_BYTES", 2**20)
    original, by_class, test = sorted_public_tables[name]
    expected = train(original, test=test, holdout=0).summary.test_accuracy
    for path in (original, by_class):
        assert train(path, test=test, holdout=0, stream=True).summary.test_accuracy > expected - 0.005


def interrupt_at(call):
    epochs = []

    def callback(progress):
        epochs.extend([progress.epoch] * (progress.stage is None))
        if len(epochs) == call:
            raise KeyboardInterrupt

    return callback, epochs


@pytest.mark.parametrize("model", [Perceptron(), ClassicPerceptron(max_iter=12, shuffle=True, tol=1e-9)])
@pytest.mark.parametrize("stopped", ["in the first fit", "at its end", "in the holdout's fit"])
def test_a_resumed_run_equals_an_unbroken_one(birds, tmp_path, model, stopped):
    path, settings = as_csv(birds, tmp_path), {"stream": True, "checkpoint": tmp_path / "kept"}
    callback, all_epochs = interrupt_at(-1)
    unbroken = train(path, model, stream=True, callback=callback)
    done = {
        "in the first fit": 3,
        "at its end": unbroken.summary.epochs,
        "in the holdout's fit": len(all_epochs) - 2,
    }
    with pytest.raises(KeyboardInterrupt):
        train(path, model, callback=interrupt_at(done[stopped])[0], **settings)
    callback, later_epochs = interrupt_at(-1)
    resumed = train(path, model, resume=True, callback=callback, **settings)
    assert later_epochs == all_epochs[done[stopped] :]
    assert_array_equal(resumed.model.coef_, unbroken.model.coef_)
    assert_array_equal(resumed.model.estimator.history_, unbroken.model.estimator.history_)
    assert resumed.summary.holdout == unbroken.summary.holdout


def test_a_wide_line_resumes_with_the_epochs_and_steps_of_its_rehearsal(tmp_path):
    split, path = words(3000, 2**11, 10, noise=0), str(tmp_path / "t.svm")
    dump_svmlight_file(split.X, split.y, path)
    settings = {"stream": True, "holdout": 0, "checkpoint": tmp_path / "kept"}
    unbroken = train(path, stream=True, holdout=0)
    with pytest.raises(KeyboardInterrupt):
        train(path, callback=interrupt_at(3)[0], **settings)
    assert unbroken.summary.epochs > 4
    assert_array_equal(train(path, resume=True, **settings).model.coef_, unbroken.model.coef_)


def test_a_checkpoint_of_other_data_or_settings_is_refused_and_kept(birds, tmp_path):
    path, settings = as_csv(birds, tmp_path), {"stream": True, "checkpoint": tmp_path / "kept"}
    with pytest.raises(KeyboardInterrupt):
        train(path, callback=interrupt_at(2)[0], **settings)
    kept = (tmp_path / "kept").read_bytes()
    with pytest.raises(InputError, match="Pass resume=True"):
        train(path, **settings)
    with pytest.raises(InputError, match=r"margin was 8.0, and is now 2"):
        train(path, Perceptron(margin=2), resume=True, **settings)
    with pytest.raises(InputError, match="is a checkpoint"):
        load(tmp_path / "kept")
    as_csv(birds[[0, 2, 1, *range(3, 4000)]], tmp_path)
    with pytest.raises(InputError, match="other data"):
        train(path, resume=True, **settings)
    assert (tmp_path / "kept").read_bytes() == kept


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT] if hasattr(signal, "SIGKILL") else [])
def test_a_killed_command_leaves_no_cache_and_resumes_to_the_same_model(birds, command, monkeypatch, stop):
    monkeypatch.undo()
    with tempfile.TemporaryDirectory() as work, tempfile.TemporaryDirectory() as cache:
        monkeypatch.chdir(work)
        monkeypatch.setenv("TMPDIR", cache)
        birds.write_csv("t.csv")
        arguments = [
            "train",
            "t.csv",
            "--stream",
            "--max-iter",
            "400",
            "--n-iter-no-change",
            "none",
            "--holdout",
            "0",
        ]
        with subprocess.Popen(
            [sys.executable, "-m", "rosenblatt", *arguments, "-o", "m"], stderr=subprocess.PIPE
        ) as run:
            while not Path("m.checkpoint").exists():
                assert run.poll() is None, run.stderr.read()
                time.sleep(0.005)
            run.send_signal(stop)
            assert b"Traceback" not in run.communicate()[1]
        assert not Path("m").exists()
        assert list(Path(cache).iterdir()) == []
        assert "Resuming after" in command(*arguments, "-o", "m", "--resume").err
        assert not Path("m.checkpoint").exists()
        assert command(*arguments, "-o", "unbroken").status == 0
        assert_array_equal(load("m").coef_, load("unbroken").coef_)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--stream", "--model", "kernel"], "needs its rows in memory"),
        (["--stream", "--model", "classic", "--pocket"], "--pocket needs the rows in memory"),
        (["--resume"], "need --stream"),
        (["--stream", "--resume"], "needs the --checkpoint"),
        (["--partitions", "4"], "needs --cluster"),
    ],
)
def test_what_cannot_work_is_refused(command, flags, cause):
    outcome = command("train", "example:iris", *flags)
    assert outcome.status == 2
    assert cause in outcome.err


def test_resuming_a_finished_run_leaves_its_model_alone(command):
    arguments = ("train", "example:iris", "--stream", "--resume", "-o", "m")
    Path("m").write_text("finished")
    outcome = command(*arguments)
    assert (outcome.status, Path("m").read_text()) == (2, "finished")
    assert "leave out --resume" in outcome.err


def test_no_output_may_replace_a_file_of_the_folder(birds, command, tmp_path):
    outcome = command("train", as_folder(birds, tmp_path), "--stream", "-o", "part-1.csv")
    assert (outcome.status, "also an input" in outcome.err) == (2, True)


@pytest.mark.parametrize("suffix", ["csv", "parquet", "jsonl"])
def test_predict_and_evaluate_give_the_same_in_pieces(birds, command, monkeypatch, suffix):
    birds.write_csv("t.csv")
    birds.with_columns(pl.col("home").replace({"marsh": "moor", "town": "Town"})).write_csv("new.csv")
    command("train", "t.csv", "-o", "m")

    def results():
        written = command("predict", "m", "new.csv", "--scores", "--carry", "row", "-o", f"p.{suffix}")
        read = {"csv": pl.read_csv, "parquet": pl.read_parquet, "jsonl": pl.read_ndjson}[suffix]
        printed, measured = command("predict", "m", "new.csv"), command("evaluate", "m", "new.csv", "--json")
        measures = json.loads(measured.out, parse_float=lambda text: round(float(text), 12))
        return read(f"p.{suffix}").rows(), written.err, printed.out, measures  # sums come in another order

    in_pieces = results()
    monkeypatch.setattr(pieces, "PIECE_BYTES", 2**24)
    assert in_pieces == results()
    assert len(in_pieces[0]) == 4000
    assert "unseen" in in_pieces[1]


@pytest.mark.parametrize("rare", [False, True])
def test_the_scaling_of_a_sorted_stream_is_that_of_all_its_rows(monkeypatch, rare):
    monkeypatch.setattr(columns, "MEASURED_ROWS", 200)
    monkeypatch.setattr(disk, "BATCH_BYTES", 20_000)
    X = np.c_[np.linspace(0, 1, 4000), np.arange(4000) == 77 if rare else np.arange(4000) % 2]
    with closing(disk.OnDisk(seed=0)) as cache:
        cache.fill(Block(part, np.zeros(len(part), np.int32)) for part in np.split(X, 20))
        stats = columns.stats_of(cache, columns.robust_stats)
    assert stats.n_rows == len(X) and stats.varies.all()
    np.testing.assert_allclose(stats.means, X.mean(axis=0), atol=0.1)
    np.testing.assert_allclose(stats.variances, X.var(axis=0), rtol=0.25, atol=1e-3)

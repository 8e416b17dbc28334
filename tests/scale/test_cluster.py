"""Real worker processes, on loopback only."""

import asyncio
import os
import socket
import ssl
import subprocess
import sys
from contextlib import contextmanager

import dask
import dask.array as da
import dask.dataframe as dd
import distributed
import numpy as np
import pandas as pd
import psutil
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone

from rosenblatt import (
    AssociationPerceptron,
    ClassicPerceptron,
    InputError,
    KernelPerceptron,
    Perceptron,
    load,
)
from rosenblatt.datasets import example, make_clouds
from rosenblatt.scale import connection, fit_on_cluster, mixing
from rosenblatt.training.blocks import Block
from rosenblatt.training.sources import InMemory
from rosenblatt.workflow import train
from tests import twins
from tests.models.test_association import TEST, chequers
from tests.scale.reversal import reversal
from tests.tables.subjects import subjects

pytestmark = [
    pytest.mark.xdist_group("cluster"),
    pytest.mark.filterwarnings(
        "ignore::sklearn.exceptions.ConvergenceWarning", "ignore::rosenblatt.RareClassWarning"
    ),
]


@pytest.fixture(scope="module")
def client():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(os, "cpu_count", lambda: 2)
        with connection.connect("local") as client:
            yield client


@pytest.fixture(scope="module")
def by_class():
    """Noisy rows in chunks that hold one class each, or nothing."""
    X, y = make_clouds(6000, 8, margin=0, label_noise=0.05)
    order, chunks = np.argsort(y), (int((y == 0).sum()), 0, 1000, int((y == 1).sum()) - 1000)
    return da.from_array(X[order] * 100 + 5000, (chunks, 4)), da.from_array(y[order], 500)


@contextmanager
def dealt(client, X, y, n_blocks, n_partitions):
    parts = np.array_split(np.arange(len(y)), n_blocks)
    blocks = [mixing.share(client, Block(X[part], y[part].astype(np.int32))) for part in parts]
    yield mixing.OnCluster(client, blocks, n_partitions, seed=0)


def configured_with(security):
    keys = {"key": security.tls_client_key, "cert": security.tls_client_cert}
    return dask.config.set(
        {"distributed.comm.tls.ca-file": security.tls_ca_file, "distributed.comm.tls.client": keys}
    )


def test_a_local_cluster_listens_on_loopback_and_serves_no_dashboard(client):
    processes = [psutil.Process(), *map(psutil.Process, client.run(os.getpid).values())]
    hosts = {c.laddr.ip for process in processes for c in process.net_connections() if c.status == "LISTEN"}
    assert hosts == {"127.0.0.1"}
    assert not client.cluster.scheduler.http_application.applications


def test_a_local_cluster_turns_away_whoever_lacks_its_key(client):
    async def connects(address, security):
        arguments = security.get_connection_args("client")
        if arguments["ssl_context"]:  # a stranger has no reason to doubt the server
            arguments["ssl_context"].verify_mode = ssl.CERT_NONE
        try:
            await (await distributed.comm.connect(address, timeout=0.5, **arguments)).close()
        except OSError:
            return False
        return True

    stranger, workers = distributed.Security.temporary(), client.cluster.workers.values()
    for address in (client.scheduler.address, *(a for w in workers for a in (w.address, w.worker_address))):
        assert not asyncio.run(connects(address, stranger))
        assert not asyncio.run(connects(address.replace("tls:", "tcp:"), distributed.Security()))
    assert asyncio.run(connects(client.scheduler.address, client.security))


@pytest.mark.parametrize("most_slices", [1024, 4])
def test_dealing_keeps_every_row_and_mixes_the_classes(client, monkeypatch, most_slices):
    monkeypatch.setattr(mixing, "MOST_SLICES", most_slices)
    with dealt(client, np.arange(7000.0)[:, None], np.repeat([0, 1], 3500), 5, 7) as source:
        partitions = client.gather(source.partitions)
    assert_array_equal(np.sort(np.concatenate([p.matrix[:, 0] for p in partitions])), np.arange(7000))
    assert all(abs(len(p) - 1000) < 10 and abs(p.labels.mean() - 0.5) < 0.06 for p in partitions)


def test_the_classic_rule_is_mixed_as_in_plain_python(client, monkeypatch):
    monkeypatch.setattr(mixing, "FAN_IN", 2)
    X, y = make_clouds(103, 3, label_noise=0.1)
    with dealt(client, X, y, 2, 5) as source:
        model = ClassicPerceptron(max_iter=3).fit_source(source, np.arange(2))
        partitions = client.gather(source.partitions)
    shared = np.zeros((1, 3)), np.zeros(1)
    for _ in range(3):
        ends = [twins.classic(p.matrix, p.labels, 1, start=shared) for p in partitions]
        shared = tuple(np.average([end[k] for end in ends], 0, list(map(len, partitions))) for k in (0, 1))
    assert_allclose(model.coef_, shared[0])
    assert_allclose(model.intercept_, shared[1])


def test_the_average_over_mixed_epochs_of_one_partition_is_the_ordinary_one(client):
    X, y = example("iris").X, np.arange(150) // 50
    settings = {"max_iter": 4, "shuffle": False, "standardize": False}
    with dealt(client, X, y, 3, 1) as source:
        model = Perceptron(**settings).fit_source(source, np.arange(3))
        rows = source.partitions[0].result()
    assert_allclose(model.coef_, Perceptron(**settings).fit(rows.matrix, rows.labels).coef_, atol=1e-6)


@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_matrix])
def test_one_class_and_empty_chunks_train_as_well_as_in_memory(client, by_class, layout):
    X, y = by_class
    rows, labels = client.gather(client.compute([X, y]))
    model = fit_on_cluster(Perceptron(), X.rechunk({1: -1}).map_blocks(layout), y, client)
    assert model.score(rows, labels) > Perceptron().fit(rows, labels).score(rows, labels) - 0.005


def test_a_half_life_and_a_penalty_work_on_a_cluster_as_in_memory(client):
    X, y, model = reversal()
    mixed = fit_on_cluster(clone(model), da.from_array(X, (3000, 4)), da.from_array(y, 3000), client)
    assert_allclose(mixed.coef_, model.fit(X, y).coef_, atol=0.1)
    assert np.sign(mixed.coef_).tolist() == [[-1, 0, 0, 0]]


def test_more_partitions_than_rows(client):
    X, y = da.from_array(twins.GRID, 2), da.from_array(np.array(["a", "a", "a", "b"]), 2)
    model = fit_on_cluster(Perceptron(max_iter=60), X, y, client, n_partitions=9)
    assert model.predict(twins.GRID).tolist() == ["a", "a", "a", "b"]


def test_data_frames_keep_their_names_and_tables_get_encoded(client, birds):
    table = pd.DataFrame(birds.to_dict(as_series=False))
    frame = dd.from_pandas(table, npartitions=5)
    model = fit_on_cluster(Perceptron(max_iter=3), frame[["grams"]], frame["kind"], client)
    assert (model.feature_names_in_.tolist(), model.classes_.tolist()) == (["grams"], ["gull", "kite", "owl"])
    result = train(frame, cluster=client)
    assert result.summary.train_accuracy == pytest.approx(train(birds).summary.train_accuracy, abs=0.005)
    assert np.mean(result.model.predict(table) == table["kind"]) == result.summary.train_accuracy
    with pytest.raises(InputError, match="numbers only"):
        fit_on_cluster(Perceptron(), frame[["home"]], frame["kind"], client)
    with pytest.raises(InputError, match="NaN"):
        fit_on_cluster(Perceptron(), frame[["wing"]], frame["kind"], client)
    with pytest.raises(InputError, match="rows in memory"):
        fit_on_cluster(KernelPerceptron(), frame[["grams"]], frame["kind"], client)


@pytest.mark.usefixtures("small_pieces")
def test_the_command_trains_on_a_scheduler_and_no_row_reaches_the_client(client, birds, command, monkeypatch):
    received, result = set(), distributed.Future.result

    def watched(future, *arguments):
        received.add(type(value := result(future, *arguments)).__name__)
        return value

    monkeypatch.setattr(distributed.Future, "result", watched)
    birds.write_csv("t.csv")
    with configured_with(client.security):
        summary = command("train", "t.csv", "--cluster", client.scheduler.address, "-o", "m", "--json").json
    assert summary["rows"] == 4000
    assert summary["holdout_accuracy"] == pytest.approx(train(birds).summary.holdout_accuracy, abs=0.01)
    assert np.mean(load("m").predict(birds) == birds["kind"].to_numpy()) == summary["train_accuracy"]
    assert "Sketch" in received
    assert not received & {"Table", "Rows", "Block", "Labelled", "DataFrame"}


@pytest.mark.parametrize("name", ["adult", pytest.param("MNIST", marks=pytest.mark.slow)])
def test_public_tables_lose_under_half_a_point_sorted_or_not(client, sorted_public_tables, name):
    original, by_class, test = sorted_public_tables[name]
    expected = train(original, test=test, holdout=0).summary.test_accuracy
    for path in (original, by_class):
        assert train(path, test=test, holdout=0, cluster=client).summary.test_accuracy > expected - 0.005


def test_a_killed_worker_and_the_number_of_workers_change_nothing(client, by_class):
    expected = fit_on_cluster(Perceptron(), *by_class, client, n_partitions=6)
    victims = []

    def kill_one(progress):
        if progress.epoch == 3:
            busiest = max(client.has_what().items(), key=lambda held: len(held[1]))[0]
            victims.append(client.run(os.getpid, workers=[busiest])[busiest])
            psutil.Process(victims[0]).kill()

    survived = fit_on_cluster(Perceptron(), *by_class, client, n_partitions=6, callback=kill_one)
    assert victims and not psutil.pid_exists(victims[0])
    assert_array_equal(survived.coef_, expected.coef_)
    assert_array_equal(survived.history_, expected.history_)
    with distributed.LocalCluster(
        n_workers=1, processes=False, protocol="tcp", dashboard_address="127.0.0.1:0", host="127.0.0.1"
    ) as one:
        assert_array_equal(
            fit_on_cluster(Perceptron(), *by_class, one.scheduler_address, n_partitions=6).coef_,
            expected.coef_,
        )


def test_a_cluster_holds_out_whole_groups(client, tmp_path):
    subjects("patient_id", None, 30, 100, shuffled=True).write_csv(tmp_path / "visits.csv")
    summary = train(tmp_path / "visits.csv", Perceptron(max_iter=2), cluster=client).summary
    assert (summary.features, summary.holdout.rows) == (6, 600)
    assert any("held out whole" in notice for notice in summary.notices)


def test_an_unreachable_scheduler_is_explained(command, monkeypatch):
    monkeypatch.setattr(connection, "SECONDS_TO_CONNECT", 0.5)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        outcome = command("train", "example:iris", "--cluster", f"127.0.0.1:{reserved.getsockname()[1]}")
    assert (outcome.status, "Cannot reach a Dask scheduler" in outcome.err) == (2, True)


def test_missing_or_wrong_credentials_are_explained(client, command, monkeypatch):
    monkeypatch.setattr(connection, "SECONDS_TO_CONNECT", 0.5)
    address = client.scheduler.address
    for configuration, given, expected in [
        (lambda: dask.config.set({}), address, "needs TLS credentials"),
        (lambda: configured_with(distributed.Security.temporary()), address, "Cannot reach"),
        (
            lambda: dask.config.set({"distributed.comm.require-encryption": True}),
            address.replace("tls:", "tcp:"),
            "encryption required",
        ),
    ]:
        with configuration():
            outcome = command("train", "example:iris", "--cluster", given)
        assert (outcome.status, expected in outcome.err, "Traceback" in outcome.err) == (2, True, False)


def test_a_scheduler_without_workers_is_explained(command, monkeypatch):
    monkeypatch.setattr(connection, "SECONDS_TO_CONNECT", 1)
    with distributed.LocalCluster(n_workers=0, dashboard_address="127.0.0.1:0", host="127.0.0.1") as empty:
        assert "has no workers" in command("train", "example:iris", "--cluster", empty.scheduler_address).err


def test_a_missing_extra_is_explained(command, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    outcome = command("train", "example:iris", "--cluster", "local")
    assert (outcome.status, "needs the dask extra" in outcome.err) == (2, True)


def test_a_script_with_no_main_guard_runs_once_on_a_local_cluster(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "print('begun')\n"
        "from rosenblatt import Perceptron\n"
        "from rosenblatt.workflow import train\n"
        "table = {'x': [1, 2, 8, 9], 'y': list('aabb')}\n"
        "import polars; polars.DataFrame(table).write_csv('t.csv')\n"
        "print(train('t.csv', Perceptron(max_iter=3), cluster='local').summary.rows)\n"
    )
    run = subprocess.run([sys.executable, script], cwd=tmp_path, capture_output=True, text=True, timeout=200)
    assert run.stdout.split() == ["begun", "4"], run.stderr
    assert "Traceback" not in run.stderr


def test_association_units_learn_from_rows_with_nan_but_refuse_infinity(client):
    X, y = chequers(8000)
    X[::5, 3] = np.nan
    model = fit_on_cluster(AssociationPerceptron(), da.from_array(X, 2000), da.from_array(y, 2000), client)
    assert model.score(*TEST) > 0.87
    X[7000, 0] = np.inf
    with pytest.raises(InputError, match="contains infinity in partition 3"):
        fit_on_cluster(AssociationPerceptron(), da.from_array(X, 2000), da.from_array(y, 2000), client)


@pytest.mark.usefixtures("small_pieces")
def test_words_and_dates_get_the_same_features_on_a_cluster(client, tmp_path):
    lines = (f"2024-01-{n % 28 + 1:02},note {n} says {('yes', 'nope')[n % 2]},{n % 2}\n" for n in range(2000))
    (path := tmp_path / "notes.csv").write_text("day,note,y\n" + "".join(lines))
    result = train(path, cluster=client)
    assert result.model.feature_names == train(path).model.feature_names
    assert {"day weekday=Mon", "note has “nope”"} <= set(result.model.feature_names)
    assert result.summary.holdout_accuracy == 1


def test_a_large_partition_is_mixed_before_it_is_read_in_runs(monkeypatch):
    monkeypatch.setattr(mixing, "LEAST_RUNS", 2)
    monkeypatch.setattr(mixing, "LONGEST_RUN", 1000)
    X, y = make_clouds(2001, 8, margin=0)
    block = Block(X[np.argsort(y)], np.sort(y).astype(np.int32))
    rule = Perceptron().partial_fit(X[:1], y[:1], [0, 1])._rule(InMemory(block), None)
    _, *sums = mixing._learn(mixing._prepare(block, rule, 0), 0, rule, 0, 0)
    rule.mix(sums, len(y))
    assert rule.visits == 1 + len(y)
    assert np.mean((rule.weights().scores(X)[:, 0] > 0) == y) > 0.97


@pytest.mark.usefixtures("small_pieces")
def test_a_cluster_counts_a_word_over_all_pieces_and_keeps_no_rare_one(client, tmp_path):
    odd = {0: "zorqua", 1: "thrice", 900: "thrice", 1800: "thrice", 1999: "zorqua"}
    lines = (f"note {n} says {odd.get(n, 'ring 555 010 4477')} to us,{n % 2}\n" for n in range(2000))
    (path := tmp_path / "notes.csv").write_text("note,y\n" + "".join(lines))
    (encoder,) = train(path, Perceptron(max_iter=2), holdout=0, cluster=client).model.encoding.encoders
    assert "thrice" in encoder.terms and not any("orq" in term or "4477" in term for term in encoder.terms)

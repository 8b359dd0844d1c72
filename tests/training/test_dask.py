"""Training on a real cluster of two processes."""

import json
import os
import signal
import socket
import sys
import time
import traceback
from concurrent.futures import ThreadPoolExecutor

import dask
import dask.dataframe as dd
import lightgbm
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from scipy.special import expit
from sklearn.metrics import log_loss

import lifebelt
from lifebelt import LifebeltError
from lifebelt.training.distributed import cluster as clusters
from lifebelt.training.distributed import judging
from tests.commands import run
from tests.samples import FEW_TREES, PASSENGERS, with_warnings
from tests.training.test_rates import visits

pytestmark = pytest.mark.slow


def table(rows, seed=0):
    random = np.random.default_rng(seed)
    a, b, town = random.normal(size=rows), random.normal(size=rows), random.integers(15, size=rows)
    log_odds = a + np.sin(2 * b) + town % 3 - 2
    frame = pd.DataFrame({"a": a, "b": b, "town": np.char.add("t", town.astype(str))})
    frame["b"] = frame["b"].mask(random.random(rows) < 0.1)
    return frame.assign(y=(random.logistic(size=rows) < log_odds).astype(int))


def spread(frame, partitions=4):
    return dd.from_pandas(frame.reset_index(drop=True), npartitions=partitions)


def loss_of(model, frame):
    return log_loss(frame["y"], model.predict_frame(frame)["probability"])


@pytest.fixture(scope="module")
def cluster():
    with (
        dask.config.set({"distributed.admin.large-graph-warning-threshold": "1GB"}),
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",  # even with no dashboard, it serves /health there
            scheduler_kwargs={"dashboard": False},
            silence_logs=50,
        ) as started,
    ):
        yield started


@pytest.fixture
def client(cluster):
    with Client(cluster) as opened:
        yield opened


@pytest.fixture
def small_sample(monkeypatch):
    """A table of a few thousand rows is then trained on the workers."""
    monkeypatch.setattr(judging, "SAMPLE_ROWS", 1000)


@pytest.fixture(scope="module")
def large():
    frame, unseen = table(110_000), table(30_000, seed=1)
    return frame, unseen, loss_of(lifebelt.train(frame, target="y"), unseen)


@pytest.mark.quality
@pytest.mark.parametrize("order", ["a", "y"])
def test_sorted_partitions_give_the_log_loss_of_one_machine(client, large, order, tmp_path):
    frame, unseen, local = large
    out, card = tmp_path / "model.json", tmp_path / "card.html"
    report = card if order == "y" else None
    lifebelt.train(spread(frame.sort_values(order)), target="y", out=out, report=report)
    model, saved = lifebelt.load(out), json.loads(out.read_text())
    assert loss_of(model, unseen) == pytest.approx(local, rel=0.003)
    assert saved["metrics"]["log_loss"] == pytest.approx(local, rel=0.03)
    assert "seeded sample of 22,0" in saved["provenance"]["validation"]
    counts = saved["provenance"]["rows"], saved["provenance"]["positives"]
    assert counts == (len(frame), frame["y"].sum())
    assert not model.drift(unseen)["drifted"]
    assert model.drift(unseen.assign(a=unseen["a"] + 1))["drifted"] == ["a"]

    # Both workers' rows are in the first tree, and the file names neither worker.
    first = lightgbm.Booster(model_str=saved["booster"]).dump_model(1)["tree_info"][0]
    assert first["tree_structure"]["internal_count"] == len(frame)
    assert "[tree_learner: data]" in saved["booster"] and "127.0.0.1" not in out.read_text()
    assert not report or "rows of a sample" in card.read_text()


def test_the_command_reads_a_folder_on_the_workers(cluster, small_sample, tmp_path):
    frame = table(6000)
    frame.to_parquet(tmp_path / "parts", partition_cols=["y"])
    flags = ["--target", "y", "--parameter", "num_iterations=30", "--out", tmp_path / "model.json"]
    result = run("train", tmp_path / "parts", "--scheduler", cluster.scheduler_address, *flags)
    assert "columns are judged on a seeded sample" in " ".join(result.stderr.split())
    assert "from 6,000 rows" in " ".join(result.stdout.split())
    assert loss_of(lifebelt.load(tmp_path / "model.json"), table(5000, seed=1)) < 0.52


def test_repeated_customers_stop_training(client, small_sample):
    frame = pd.concat([table(5000)] * 4).reset_index(names="customer_id")
    with pytest.raises(lifebelt.LifebeltError, match=r"same 'customer_id'.*on one machine"):
        lifebelt.train(spread(frame), target="y")


def test_values_that_the_sample_lacks_are_not_misread(client, small_sample):
    frame = table(20_000).assign(plan="basic", note=None, flag="yes")
    frame.loc[::2, "flag"] = "no"
    frame.loc[19_990, ["town", "a"]] = "lonely", 50.0
    frame.loc[19_991, ["plan", "flag"]] = "gold", "maybe"
    frame.loc[19_992, "note"] = "late"
    frame.loc[19_993, "a"] = np.nan
    frame.loc[19_994, "y"] = np.nan
    with pytest.raises(lifebelt.LifebeltError, match="'maybe' is neither yes nor no"):
        lifebelt.train(spread(frame), target="y")
    options = {"target": "y", "types": {"flag": "category"}, "parameters": FEW_TREES}
    model, warnings = with_warnings(lifebelt.train, spread(frame), **options)
    features = {each["name"]: each for each in model.describe()["features"]}
    assert "lonely" in features["town"]["categories"]
    assert features["plan"]["categories"] == ["basic", "gold"]
    assert features["flag"]["categories"] == ["maybe", "no", "yes"]
    assert features["note"]["categories"] == ["late"]
    seen = features["a"]["seen_minimum"], features["a"]["seen_maximum"]
    assert seen == (frame["a"].min(), 50)
    assert features["a"]["fill"] == pytest.approx(0, abs=0.2) and features["b"]["fill"] is None
    assert any("'a' is missing in 1 rows" in each for each in warnings)
    assert any("Left out 1 rows" in each for each in warnings)


@pytest.mark.parametrize(("column", "cell"), [("a", np.inf), ("y", 2), ("w", -1)])
def test_a_bad_cell_outside_the_sample_is_named(client, small_sample, column, cell, tmp_path):
    frame = table(8000).assign(w=1)
    frame.loc[7990, column] = cell
    with pytest.raises(LifebeltError, match=f"row 1991 of partition 3, column '{column}'"):
        lifebelt.train(spread(frame), target="y", weight="w", out=tmp_path / "model.json")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("options", [{"weight": "w"}, {"true_rate": 0.1}], ids=str)
def test_weights_give_the_real_rate(client, small_sample, options):
    frame = table(12_000).drop(columns="b")
    odds = frame["y"].mean() / (1 - frame["y"].mean())
    weights = np.where(frame["y"], 1, 9 * odds)
    given = frame
    if "weight" in options:  # with a whole partition that counts for nothing
        given = pd.concat([frame.assign(w=weights), frame[:4000].assign(w=0, y=1)])
    model = lifebelt.train(spread(given), target="y", parameters=FEW_TREES, **options)
    probability = model.predict_frame(frame)["probability"]
    assert np.average(probability, weights=weights) == pytest.approx(0.1, abs=0.01)
    assert model.describe()["metrics"]["observed_rate"] == pytest.approx(0.1, abs=0.002)


def test_weights_follow_the_tables_decimal_mark(client, small_sample):
    frame = table(3000).assign(fare=["7,25", "8,5", "9"] * 1000)
    frame["w"] = np.where(frame["y"], "1.200", "1200")  # equal, if the point is for thousands
    model = lifebelt.train(spread(frame), target="y", weight="w", parameters=FEW_TREES)
    observed = model.describe()["metrics"]["observed_rate"]
    assert observed == pytest.approx(frame["y"].mean(), abs=0.01)


def test_a_rare_outcome_is_found_and_measured_at_its_own_rate(client, small_sample, monkeypatch):
    monkeypatch.setattr("lifebelt.training.distributed.rows._MOST_HELD_OUT", 1000)
    monkeypatch.setattr("lifebelt.training.distributed.rows._ENOUGH_OF_AN_OUTCOME", 100)
    frame = table(40_000).assign(y=lambda frame: frame["a"].rank(ascending=False) <= 60)
    model = lifebelt.train(spread(frame), target="y", parameters={"num_iterations": 20})
    metrics = model.describe()["metrics"]
    assert metrics["observed_rate"] == pytest.approx(60 / 40_000, rel=0.25)
    assert metrics["rows"] < 1100 and metrics["auc"] > 0.9


def test_directions_and_costs_work(client, small_sample):
    frame = table(6000).assign(amount=lambda frame: 100 * expit(frame["a"]))
    options = {"cost": "amount", "false_alarm_cost": 20, "drop": "amount", "increasing": "b"}
    model = lifebelt.train(spread(frame), target="y", parameters=FEW_TREES, **options)
    line = pd.DataFrame({"a": 0, "b": np.linspace(-3, 3, 50), "town": "t1", "amount": 60})
    answers = model.predict_frame(line)
    assert answers["probability"].is_monotonic_increasing and answers["probability"].nunique() > 1
    assert model.describe()["metrics"]["cost"]["total"] > 0


def test_an_order_holds_on_the_workers_and_a_rare_stray_stops_them(client, small_sample):
    towns, frame = [f"t{number}" for number in range(15)], table(6000)
    options = {"target": "y", "parameters": FEW_TREES, "increasing": "town"}
    typed = frame.astype({"town": pd.CategoricalDtype(towns, ordered=True)})
    model = lifebelt.train(spread(typed), **options)
    effect, exact = model.effect("town"), model.effect("town", frame)
    assert effect["value"].tolist() == towns
    assert effect["probability"].tolist() == pytest.approx(exact["probability"].tolist(), abs=0.03)
    assert effect["probability"].is_monotonic_increasing and effect["probability"].nunique() > 1
    frame.loc[4321, "town"] = "elsewhere"
    with pytest.raises(LifebeltError, match="'elsewhere' is not in the order"):
        lifebelt.train(spread(frame), order={"town": towns}, **options)


@pytest.mark.parametrize("rows", [900, 3000])
def test_reason_codes_and_the_favourable_outcome_are_kept(client, small_sample, rows):
    lines = pd.DataFrame({"feature": ["a", "b", "town"], "code": "01", "text": "Risk"})
    options = {"target": "y", "parameters": FEW_TREES, "favourable": 1}
    model = lifebelt.train(spread(table(rows)), reasons=lines, **options)
    [answer] = model.predict([{"a": -2, "b": -1, "town": "t0"}], explain=["reasons", "features"])
    total = pytest.approx(sum(answer["feature_contributions"].values()))
    assert answer["reason_codes"] == [{"code": "01", "text": "Risk", "contribution": total}]
    with pytest.raises(LifebeltError, match="no reason code for 'town'"):
        lifebelt.train(spread(table(rows)), reasons=lines[:2], **options)


def test_a_table_no_larger_than_the_sample_gives_the_local_model(client):
    frame, options = table(500), {"target": "y", "parameters": FEW_TREES}
    assert lifebelt.train(spread(frame), **options).id == lifebelt.train(frame, **options).id


def test_a_model_scores_partitions_on_the_workers(client, model):
    frame = pd.read_csv(PASSENGERS).set_index("PassengerId")
    frame["Age"] = frame["Age"].mask(frame.index == 500, -5)
    scored = dd.from_pandas(frame, npartitions=6).map_partitions(model.predict_frame).compute()
    expected = model.predict_frame(frame)
    pd.testing.assert_frame_equal(scored.astype(expected.dtypes), expected)
    assert scored["error"].count() == 1


@pytest.mark.parametrize(
    "options",
    [
        {"tune": True},
        {"group": "town"},
        {"time": "a"},
        {"types": {"town": "text"}},
        {"parameters": {"extra_trees": True}},
        {"target": None},
        {"scheduler": "no port"},
    ],
    ids=str,
)
def test_an_option_that_cannot_work_is_refused_by_name(options):
    with pytest.raises(LifebeltError, match=f"^{next(iter(options))} "):
        lifebelt.train(spread(table(50)), **{"target": "y", **options})


def test_what_is_lacking_is_named(monkeypatch):
    with pytest.raises(LifebeltError, match="no current client"):
        lifebelt.train(spread(table(50)), target="y")
    with pytest.raises(LifebeltError, match="scheduler needs DATA to be a folder"):
        lifebelt.train(table(50), target="y", scheduler="127.0.0.1:1")
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(LifebeltError, match=r"lifebelt\[dask\]"):
        lifebelt.train("parts", target="y", scheduler="127.0.0.1:1")


def test_an_unreachable_scheduler_is_an_error_and_leaves_no_file(tmp_path, monkeypatch):
    monkeypatch.setattr(clusters, "CONNECT_SECONDS", 1)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))  # ours, and not listening
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        with pytest.raises(LifebeltError, match=f"No Dask scheduler answered at {address}"):
            lifebelt.train(spread(table(50)), target="y", scheduler=address, out=tmp_path / "m")
    assert not list(tmp_path.iterdir())


def test_the_workers_find_a_stray_and_take_the_reading_options(client, small_sample):
    frame = table(4000)
    frame["a"] = frame["a"].astype(str).mask(frame.index == 3999, "TBD")
    frame["joined"] = [f"01/{1 + row % 12:02}/2024" for row in range(len(frame))]
    options = {"target": "y", "dates": "dmy", "parameters": {"num_iterations": 3}}
    with pytest.raises(lifebelt.LifebeltError, match="missing='TBD'"):
        lifebelt.train(spread(frame), **options)
    model, _ = with_warnings(lifebelt.train, spread(frame), missing="TBD", **options)
    features = {each["name"]: each for each in model.describe()["features"]}
    assert features["a"]["type"] == "number"
    assert features["joined"]["dates"]["latest"] == "2024-12-01"
    assert model.predict({"a": "TBD", "b": 1}) == model.predict({"b": 1})


def test_a_category_of_many_values_is_learnt_from_all_workers_rows(client, small_sample, tmp_path):
    frame, unseen = visits(8000, shops=150)[0], visits(8000, shops=150, seed=1)[0]
    files = [tmp_path / "workers.json", tmp_path / "here.json"]
    on_workers, here = (
        with_warnings(lifebelt.train, data, target="y", parameters=FEW_TREES, out=out)[0]
        for data, out in zip([spread(frame), frame], files, strict=True)
    )
    first, second = (json.loads(each.read_text())["schema"]["features"][0] for each in files)
    assert first["counts"] == second["counts"]
    assert first["rates"] == pytest.approx(second["rates"], abs=1e-5)
    assert loss_of(on_workers, unseen) == pytest.approx(loss_of(here, unseen), rel=0.02)


def test_like_keeps_the_rule_the_kinds_and_the_dropped_columns(client, small_sample):
    frame = table(6000).assign(code=np.arange(6000) % 5, amount=50, leak=lambda rows: rows.y)
    options = {"drop": "leak", "types": {"code": "category"}, "increasing": "a"}
    options |= {"cost": "amount", "false_alarm_cost": 5, "parameters": FEW_TREES}
    old = lifebelt.train(spread(frame), target="y", **options)
    new = lifebelt.train(spread(frame.assign(y=frame.y == 1)), like=old)
    assert json.loads(new._data)["options"] == json.loads(old._data)["options"]
    assert new.describe()["positive"] == "1" and loss_of(new, frame) < 0.52


def is_growing_trees():
    stacks = map(traceback.walk_stack, sys._current_frames().values())
    codes = (frame.f_code for stack in stacks for frame, _ in stack)
    return any(code.co_name == "update" and "lightgbm" in code.co_filename for code in codes)


def test_a_lost_worker_is_an_error_and_leaves_no_file(client, small_sample, tmp_path):
    """Last, since it leaves the other worker waiting."""
    endless = {"num_iterations": 5000, "learning_rate": 0.0001}
    pids = client.run(os.getpid)
    users_own = client.scatter("kept", workers=max(pids))
    with ThreadPoolExecutor() as pool:
        options = {"target": "y", "parameters": endless, "out": tmp_path / "model.json"}
        training = pool.submit(lifebelt.train, spread(table(6000)), **options)
        while not training.done() and not any(client.run(is_growing_trees).values()):
            time.sleep(0.05)
        lost = min(pids)
        os.kill(pids[lost], signal.SIGKILL)
        with pytest.raises(LifebeltError, match=f"worker {lost} was lost"):
            training.result(timeout=30)
    assert not list(tmp_path.iterdir())

    def wanted(dask_scheduler):
        return [key for key, task in dask_scheduler.tasks.items() if task.who_wants]

    for _ in range(100):  # the client sends its releases in the background
        if len(keys := client.run_on_scheduler(wanted)) <= 1:
            break
        time.sleep(0.05)
    assert keys == [users_own.key] and users_own.result() == "kept"

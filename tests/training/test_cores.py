"""A large table gives the same model on any number of cores."""

import os
import signal

import numpy as np
import pandas as pd
import psutil
import pytest
from sklearn.metrics import log_loss

import lifebelt
from lifebelt.model.reporter import Reporter
from lifebelt.training.fitting import choosing
from lifebelt.training.fitting.boosting import Boosting
from lifebelt.training.fitting.cores import in_own_process
from lifebelt.training.fitting.folds import folds
from tests import internals

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def large():
    """LightGBM sums sparse columns in blocks of rows, one for each thread."""
    random, rows = np.random.default_rng(0), 100_000
    sparse = random.normal(size=(rows, 6)) * (random.random((rows, 6)) < 0.15)
    frame = pd.DataFrame(sparse).add_prefix("x").assign(town=random.integers(12, size=rows))
    log_odds = 6 * sparse.sum(axis=1) + frame["town"] % 3 - 6
    frame = frame.assign(w=random.lognormal(0, 3, rows), y=random.logistic(size=rows) < log_odds)
    return frame.astype({"town": "category"})


def test_the_same_bytes_on_one_two_or_six_cores(large, monkeypatch):
    started = []
    monkeypatch.setattr(
        choosing, "in_own_process", lambda *given: started.append(1) or in_own_process(*given)
    )
    parameters = {"num_iterations": 12, "bagging_fraction": 0.8, "learning_rate": 0.5}
    before, ids = dict(os.environ), set()
    for cores in (1, 2, 6):
        monkeypatch.setattr(choosing, "usable_cores", lambda cores=cores: cores)
        ids.add(lifebelt.train(large, target="y", weight="w", parameters=parameters).id)
    assert (len(ids), len(started), dict(os.environ)) == (1, 1, before)


def test_a_fold_that_shares_its_bins_learns_nothing_from_its_held_out_labels(large):
    data = internals.dataset(large, target="y", drop="w")
    [(train, test)] = folds(data, 0)

    def held_out_raw():
        booster = Boosting(data, None, {"learning_rate": 0.5}, 1, 0).on_fold(data, train, test)
        booster.trees(5)
        return booster.held_out_raw()

    raw, labels = held_out_raw(), data.labels[test]
    constant = log_loss(labels, np.full(len(test), labels.mean()))
    assert log_loss(labels, 1 / (1 + np.exp(-raw))) < 0.7 * constant
    data.labels[test] = 1 - labels
    np.testing.assert_array_equal(held_out_raw(), raw)


def wait_policy(advance):
    advance(3)
    return os.environ["OMP_WAIT_POLICY"]


def fail(_):
    raise lifebelt.LifebeltError("from the worker")


def die(_):
    os.kill(os.getpid(), signal.SIGKILL)


def go_on_for_ever(advance):
    while True:
        advance(os.getpid())


def test_the_worker_has_its_own_environment_and_reports_progress(monkeypatch):
    monkeypatch.delenv("OMP_WAIT_POLICY")
    done = []
    assert (in_own_process(wait_policy, done.append), done) == ("passive", [3])


@pytest.mark.parametrize(("work", "message"), [(fail, "from the worker"), (die, "lack of memory")])
def test_a_failure_in_the_worker_is_a_plain_error(work, message):
    with pytest.raises(lifebelt.LifebeltError, match=message), Reporter().progress("", 1) as step:
        in_own_process(work, step)


def test_an_interrupt_ends_the_worker():
    def interrupt(pid):
        raise KeyboardInterrupt(pid)

    with pytest.raises(KeyboardInterrupt) as raised:
        in_own_process(go_on_for_ever, interrupt)
    assert not psutil.pid_exists(raised.value.args[0])

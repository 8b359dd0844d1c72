"""A large table gives the same model on any number of cores."""

import os
import signal

import numpy as np
import pandas as pd
import psutil
import pytest

import lifebelt
from lifebelt.model.reporter import Reporter
from lifebelt.training.fitting import choosing
from lifebelt.training.fitting.parameters import recipes
from lifebelt.training.fitting.processes import in_own_process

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


@pytest.mark.parametrize("recipe", [1, 2], ids=["greedy splits", "random splits"])
def test_the_same_bytes_on_one_core_or_six(large, monkeypatch, recipe):
    started = []
    monkeypatch.setattr(
        choosing, "in_own_process", lambda *given: started.append(1) or in_own_process(*given)
    )
    chosen = {"num_iterations": 12, "learning_rate": 0.5}
    monkeypatch.setattr(choosing, "recipes", lambda *given: [{**recipes(*given)[recipe], **chosen}])
    before, ids = dict(os.environ), set()
    for cores in (1, 6):
        monkeypatch.setattr(choosing, "usable_cores", lambda cores=cores: cores)
        ids.add(lifebelt.train(large, target="y", weight="w").id)
    assert (len(ids), len(started), dict(os.environ)) == (1, 1, before)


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

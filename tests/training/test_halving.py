"""Recipes compete on samples, and training stops once more work buys nothing."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from lifebelt.model.reporter import Reporter
from lifebelt.training.fitting import halving
from lifebelt.training.fitting.boosting import fit
from lifebelt.training.fitting.folds import describe_folds, folds
from lifebelt.training.fitting.parameters import recipes
from lifebelt.training.fitting.racing import race
from lifebelt.training.fitting.validation import cross_validate
from tests.internals import dataset


@pytest.fixture(scope="module")
def data():
    """The outcome depends only on how two columns interact."""
    x = np.random.default_rng(0).normal(size=(4000, 2))
    frame = pd.DataFrame(x, columns=["a", "b"]).assign(y=x[:, 0] * x[:, 1] > 0)
    return dataset(frame, target="y")


def enlarged(data, rows, rate):
    random = np.random.default_rng(0)
    drawn = data.take(random.integers(len(data), size=rows))
    return replace(drawn, rows=np.arange(rows), labels=1.0 * (random.random(rows) < rate))


def test_the_best_recipe_on_a_sample_is_sized_for_all_the_rows(data):
    def candidates(_, rows):
        common = {"learning_rate": 0.5, "num_iterations": 10, "max_bin": rows // 1000}
        return [{**common, "num_leaves": leaves} for leaves in (2, 8, 2)]

    [winner] = halving.surviving_recipes(data, 200_000, candidates, 1, 0, Reporter())
    assert (winner["num_leaves"], winner["max_bin"]) == (8, 200)


def test_a_sample_keeps_a_rare_outcomes_rows_and_its_rate(data):
    table = enlarged(data, 50_000, 0.01)
    drawn = halving.sample(table, 2000, 0)
    assert len(drawn) < 5000 and drawn.labels.sum() == table.labels.sum()
    for side in (drawn.take(drawn.is_held_out), drawn.take(~drawn.is_held_out)):
        rate = np.average(side.labels, weights=side.weights)
        assert rate == pytest.approx(table.labels.mean(), rel=0.01)


def test_a_sample_holds_out_later_rows_of_other_groups(data):
    table = enlarged(data, 20_000, 0.5)
    drawn = halving.sample(replace(table, times=1.0 * table.rows, groups=table.rows // 7), 2000, 0)
    [(train, test)] = folds(drawn, 0)
    assert drawn.times[train].max() < drawn.times[test].min()
    assert not set(drawn.groups[train]) & set(drawn.groups[test])


@pytest.mark.parametrize(
    ("rate", "method"), [(0.05, "5-fold cross-validation"), (0.5, "2 held-out fifths")]
)
def test_folds_are_used_until_enough_of_the_rarer_outcome_is_held_out(data, rate, method):
    assert describe_folds(enlarged(data, 30_000, rate), 0) == method


def test_boosting_stops_on_a_cleanly_separable_table(data):
    tiny = replace(data, matrix=np.sign(data.matrix), labels=1.0 * (data.matrix[:, 0] > 0))
    tiny = tiny.take(np.arange(100))
    found = cross_validate(tiny, recipes(tiny, 100)[2], 1, 0)
    assert len(found.curve) < 300 and found.loss < 0.02


def test_a_recipe_that_cannot_catch_up_stops_and_the_leader_is_unchanged(data, capfd):
    few = data.take(np.arange(400))
    fast = {"learning_rate": 0.5, "num_leaves": 64, "num_iterations": 60}
    slow = {"learning_rate": 0.1, "num_leaves": 3, "num_iterations": 60, "max_delta_step": 0.01}
    steps = []
    loser, leader = race(few, [slow, fast], 1, 0, steps.append)
    assert leader.curve == cross_validate(few, fast, 1, 0).curve
    assert len(loser.curve) == 30 < cross_validate(few, slow, 1, 0).rounds
    assert (sum(steps), *capfd.readouterr()) == (120, "", "")


def test_a_slow_starter_is_not_stopped(data):
    quick = {"learning_rate": 1.0, "num_leaves": 8, "num_iterations": 1}
    slow = {"learning_rate": 0.02, "num_leaves": 8, "num_iterations": 150}
    early, late = race(data.take(np.arange(400)), [quick, slow], 1, 0, lambda _: None)
    assert late.curve[20] > early.loss > late.loss and late.rounds == 150


def test_long_steps_do_not_overshoot_where_a_rare_outcome_is_common(data):
    table = enlarged(data, 40_000, 0.001)
    is_risky = table.rows < 400
    table.labels[:200], table.matrix[:, 0] = 1, is_risky
    trees = fit(table, recipes(table, 1_000_000)[2], 15, 1, 0)
    assert trees.log_odds(table.matrix[is_risky]).mean() == pytest.approx(0, abs=0.3)

"""What training says of its threshold, its folds and its columns is true."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import lifebelt
from lifebelt.training.fitting.folds import describe_folds, folds
from tests.internals import few_trees, large_from
from tests.samples import with_warnings


@pytest.mark.slow
@pytest.mark.parametrize("rate", [0.1, 0.3, 0.55])
def test_the_metrics_of_a_flag_rate_are_the_saved_models_despite_ties(rate, tmp_path):
    random = np.random.default_rng(1)
    plan = random.integers(6, size=900)
    frame = pd.DataFrame(
        {"plan": np.take(list("abcdef"), plan), "y": random.random(900) < 0.2 + 0.03 * plan}
    )
    card = tmp_path / "card.html" if rate == 0.3 else None
    with few_trees(30):
        model = lifebelt.train(frame, target="y", flag_rate=rate, report=card)
    counts = model.describe()["metrics"]["confusion"]
    assert counts == model.evaluate(frame)["confusion"]
    if card:
        assert f"({counts['tp']} of {frame['y'].sum()})" in card.read_text("utf-8")


@pytest.mark.parametrize("small", [100, 600])
def test_a_few_huge_groups_and_many_small_ones_give_even_folds(small, passengers):
    data = passengers.take(np.arange(4000) % len(passengers))
    # The huge groups hold both outcomes evenly, so stratifying would place them last.
    groups = np.append(np.arange(2100) // 700, 3 + np.arange(1900) % small)
    labels = np.append(np.arange(2100) % 2, groups[2100:] % 3 == 0).astype(float)
    sizes = [len(test) for _, test in folds(replace(data, groups=groups, labels=labels), 0)]
    assert sizes == pytest.approx([800] * 5, rel=0.1)


def test_the_method_gives_the_true_folds(passengers):
    row = np.arange(len(passengers))

    def method(**columns):
        return describe_folds(replace(passengers, **columns), 0)

    assert method() == "5-fold cross-validation"
    assert method(labels=(row < 3).astype(float)).startswith("3-fold")
    assert method(groups=row % 2).startswith("2-fold")
    assert method(groups=row // 100, labels=(row < 50).astype(float)).startswith("4-fold")
    assert method(times=row * 1.0).startswith("3 later periods")
    assert method(times=row % 2.0).startswith("a later part (50% of the rows)")
    with large_from(500):
        assert method(groups=row % 2).startswith("one held-out part (50% of the rows)")
        assert method(groups=np.maximum(row, 178 * 3)).startswith("one held-out part (10%")


def leak_warnings(frame):
    with few_trees(60):
        said = with_warnings(lifebelt.train, frame, target="y")[1]
    return " ".join(each for each in said if "away" in each or "near perfect" in each)


def noise(rows=1500):
    random = np.random.default_rng(0)
    return random, pd.DataFrame(random.normal(size=(rows, 15))).add_prefix("x")


@pytest.mark.quality
@pytest.mark.parametrize(
    "way", ["order", "difference", "ratio", "equal", "categories", "same town", "dates"]
)
def test_two_columns_that_give_the_outcome_away_are_named(way):
    random, frame = noise()
    a, b = random.lognormal(size=(2, 1500)).round(3)
    i, j = random.integers(30, size=(2, 1500))
    j = np.where(random.random(1500) < 0.4, i, j)
    towns, start = np.array([f"town {each}" for each in range(30)]), pd.Timestamp("2020-01-01")
    a, b, y = {
        "order": (a, b, a > b),
        "difference": (a, b, a - b > 0.3),
        "ratio": (a, b, a / b > 2),
        "equal": (i, j, i == j),
        "categories": (towns[i % 4], towns[j // 8], (i % 4 + j // 8) % 3 == 0),
        "same town": (towns[i], towns[j], i == j),
        "dates": (*(start + pd.to_timedelta(each, "D") for each in (i, j)), i - j > 3),
    }[way]
    said = leak_warnings(frame.assign(first=a, second=b, y=y))
    assert "'first'" in said and "'second'" in said and said.count("together give") == 1


@pytest.mark.slow
def test_near_perfect_metrics_get_one_warning_and_a_strong_model_none():
    random, frame = noise()
    bits = pd.DataFrame(random.integers(2, size=(1500, 3)), columns=list("abc"))
    assert "near perfect" in leak_warnings(bits.assign(y=bits.sum(axis=1) >= 2))
    alone = leak_warnings(frame.assign(y=frame["x0"] > 0))
    assert "'x0' alone" in alone and "together" not in alone and "near perfect" not in alone
    strong = random.logistic(size=1500) < 2 * (frame["x0"] + frame["x1"])
    assert leak_warnings(frame.assign(y=strong)) == ""

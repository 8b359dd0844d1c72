"""Rows that repeat share a fold, and ordinary columns are not taken for entities."""

import numpy as np
import pandas as pd
import pytest

from lifebelt.model.reporter import Reporter
from lifebelt.tables.reading import DataSource
from lifebelt.training.fitting.folds import folds
from lifebelt.training.loading import load_training
from lifebelt.training.options import TrainingOptions
from tests import internals
from tests.samples import brief_model

ROWS = 1000


def customers(random, name="customer_id", count=200, rate=0.4, spell="K{}".format):
    """The outcome is random, but each customer's own."""
    who = random.integers(count, size=ROWS)
    traits = {each: random.integers(60, size=count)[who] for each in ("age", "income")}
    y = (random.permutation(count) < rate * count)[who]
    return pd.DataFrame({name: map(spell, who), **traits, "x": random.normal(size=ROWS), "y": y})


def effect(random, name, count, spread, base=0, spell="v{}".format):
    """A column whose values' log-odds have a standard deviation of `spread`."""
    which = random.integers(count, size=ROWS)
    y = random.logistic(size=ROWS) < base + random.normal(0, spread, count)[which]
    return pd.DataFrame({name: map(spell, which), "x": random.normal(size=ROWS), "y": y})


def amounts(random):
    """The amount decides the outcome, and fixes two other columns."""
    amount = random.integers(300, size=ROWS)
    columns = {"amount": amount, "fee": amount // 3, "tax": amount // 7}
    return pd.DataFrame({**columns, "x": random.normal(size=ROWS), "y": amount > 99})


def leak(random):
    frame = effect(random, "reason", 150, 0)
    return frame.assign(reason=frame["reason"].where(frame["y"]))


def blanks(random):
    frame = customers(random)
    return frame.assign(customer_id=frame["customer_id"].where(frame.index % 4 > 0))


TABLES = {
    "customers": (customers, "customer_id"),
    "a rare outcome": (lambda r: customers(r, rate=0.05), "customer_id"),
    "mostly one row each": (lambda r: customers(r, count=2000), "customer_id"),
    "a few patients": (lambda r: customers(r, "Patient", 15, spell=int), "Patient"),
    "unnamed text": (lambda r: customers(r, "email").drop(columns="age"), "email"),
    "unnamed numbers": (lambda r: customers(r, "ref", spell=int), "ref"),
    "some blank ids": (blanks, "customer_id"),
    "shops": (lambda r: effect(r, "store_id", 40, 1, spell=int), None),
    "a strong category": (lambda r: effect(r, "job", 40, 5), None),
    "a category under a rare outcome": (lambda r: effect(r, "store_id", 300, 0, -4), None),
    "an amount": (amounts, None),
    "a leak": (leak, None),
}


@pytest.mark.parametrize("case", TABLES)
def test_entities_are_told_from_ordinary_columns(case):
    make, entity = TABLES[case]
    data = internals.dataset(make(np.random.default_rng(0)), target="y")
    assert data.schema.group == entity
    assert entity not in data.schema.names
    assert (data.groups is None) == (entity is None)


@pytest.mark.parametrize("drop", [[], ["customer_id"]])
def test_a_random_outcome_of_each_customer_is_not_learnt(drop):
    frame = customers(np.random.default_rng(0))
    model = brief_model(frame, drop=drop)
    assert model.describe()["metrics"]["auc"] == pytest.approx(0.5, abs=0.1)
    assert model.evaluate(frame) == model.evaluate(frame, group="customer_id")


def test_a_given_kind_keeps_the_column():
    frame = customers(np.random.default_rng(0))
    data = internals.dataset(frame, target="y", types={"customer_id": "category"})
    assert "customer_id" in data.schema.names


def test_a_shop_is_a_category_with_a_note():
    notes, reporter = [], Reporter()
    reporter.note = notes.append
    source = DataSource(effect(np.random.default_rng(0), "shop", 40, 1))
    assert "shop" in load_training(source, TrainingOptions(target="y"), reporter).data.schema.names
    assert "values of 'shop' that training has seen" in notes[-1]


def test_copies_of_the_rarer_outcome_share_a_fold():
    frame = effect(np.random.default_rng(0), "plan", 3, 0, -2)
    frame = pd.concat([frame, *[frame[frame["y"]]] * 3], ignore_index=True)
    data = internals.dataset(frame, target="y")
    for train, test in folds(data, 0):
        assert set(frame["x"][train]).isdisjoint(frame["x"][test])


def test_digits_under_a_codes_name_are_categories():
    codes = ["zip", "Postal Code", "store_id", "SHOP_ID", "itemid", "CUSTOMERID", "RegionId"]
    codes += ["idno", "uid"]
    quantities = ["paid", "ACID", "zip_population", "sales_by_zip", "visit_number"]
    random = np.random.default_rng(0)
    frame = pd.DataFrame({name: random.integers(12, size=99) for name in codes + quantities})
    schema = internals.dataset(frame.assign(y=frame.index % 2), target="y").schema
    assert [each.name for each in schema.features if each.kind == "category"] == codes


@pytest.mark.parametrize("pair", ["Sí No", "JA NEIN", "oui non", "Sim Não", "Да Нет", "是 否"])
def test_yes_in_another_language_is_positive_though_commoner(pair):
    yes, no = pair.split()
    frame = pd.DataFrame({"x": np.arange(40) / 7, "y": [yes, yes, yes, no] * 10})
    assert internals.dataset(frame, target="y").schema.positive == yes

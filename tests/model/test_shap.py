"""SHAP values from tables, against LightGBM's own."""

import threading

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lifebelt.model.explanations import shap, shap_tables
from lifebelt.model.explanations.shap import Shap
from lifebelt.model.trees.booster import Booster
from tests.model.test_scorer import SCHEMA, generate
from tests.samples import examples
from tests.servers import eventually


def lightgbms(booster, matrix):
    values = booster.predict(SCHEMA.columns(matrix), pred_contrib=True)
    one_hot = values[:, 4:7].sum(axis=1, keepdims=True)
    return np.hstack([values[:, :4], one_hot, values[:, 7:8]]), values[0, -1]


@pytest.mark.slow
@examples(30)
@given(st.integers(0, 2**16), st.integers(2, 150), st.booleans())
def test_the_tables_give_lightgbms_values(seed, leaves, zero_as_missing):
    booster, trees, _, matrix = generate(seed, leaves, zero_as_missing)
    tables = shap_tables.build_tables(trees, SCHEMA)
    expected, mean = lightgbms(booster, matrix)
    values = tables.values(matrix)
    np.testing.assert_allclose(values, expected, rtol=0, atol=1e-9)
    assert tables.values(matrix[7:8]).tolist() == values[7:8].tolist()
    assert Shap(trees, SCHEMA, None, may_wait=True).expected == pytest.approx(mean, abs=1e-9)


def test_past_the_memory_cap_lightgbm_answers(monkeypatch):
    monkeypatch.setattr(shap_tables, "MAX_BYTES", 1000)
    booster, trees, _, matrix = generate(0, 20)
    values = Shap(trees, SCHEMA, Booster(booster.model_to_string(), SCHEMA), may_wait=True)
    np.testing.assert_allclose(values.values(matrix), lightgbms(booster, matrix)[0], atol=1e-9)
    assert not values.is_quick


def test_no_request_waits_for_large_tables(monkeypatch):
    release = threading.Event()
    monkeypatch.setattr(shap, "_FEW_LEAVES", 0)
    monkeypatch.setattr(
        shap, "build_tables", lambda *given: release.wait(60) and shap_tables.build_tables(*given)
    )
    booster, trees, _, matrix = generate(0, 20)
    values = Shap(trees, SCHEMA, Booster(booster.model_to_string(), SCHEMA), may_wait=False)
    meanwhile = values.values(matrix)
    assert not values.is_quick
    release.set()
    eventually(lambda: values.is_quick)
    np.testing.assert_allclose(values.values(matrix), meanwhile, rtol=0, atol=1e-9)

"""SHAP values from tables, against LightGBM's own."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lifebelt.model.explanations import shap
from lifebelt.model.explanations.shap import Shap
from lifebelt.model.trees import _core
from lifebelt.model.trees.booster import Booster
from tests.model.test_scorer import SCHEMA, generate
from tests.samples import examples


def lightgbms(booster, matrix):
    values = booster.predict(SCHEMA.columns(matrix), pred_contrib=True)
    one_hot = values[:, 4:7].sum(axis=1, keepdims=True)
    return np.hstack([values[:, :4], one_hot, values[:, 7:8]]), values[0, -1]


@pytest.mark.slow
@examples(30)
@given(st.integers(0, 2**16), st.integers(2, 150), st.booleans())
def test_the_tables_give_lightgbms_values(seed, leaves, zero_as_missing):
    booster, trees, forest, matrix = generate(seed, leaves, zero_as_missing)
    tables = Shap(trees, SCHEMA, None, forest)
    expected, mean = lightgbms(booster, matrix)
    values = tables.values(matrix)
    np.testing.assert_allclose(values, expected, rtol=0, atol=1e-9)
    assert tables.expected == pytest.approx(mean, abs=1e-9)
    assert tables.values(matrix[7:8]).tolist() == values[7:8].tolist()
    portable = _core.ShapTables(forest, range(6), shap.MOST_BYTES, portable=True)
    assert portable.values(matrix).tolist() == values.tolist()


def test_a_single_leaf_tree_gives_no_feature_anything():
    _, trees, forest, matrix = generate(0, 8, least_rows=500)
    assert Shap(trees, SCHEMA, None, forest).values(matrix[:2]).tolist() == [[0] * 6] * 2


@pytest.mark.parametrize("has_core", [True, False])
def test_past_the_memory_cap_or_without_the_core_lightgbm_answers(monkeypatch, has_core):
    monkeypatch.setattr(shap, "MOST_BYTES", 1000)
    booster, trees, forest, matrix = generate(0, 20)
    own = Booster(booster.model_to_string(), SCHEMA)
    values = Shap(trees, SCHEMA, own, forest if has_core else None)
    np.testing.assert_allclose(values.values(matrix), lightgbms(booster, matrix)[0], atol=1e-9)
    assert not values.is_quick

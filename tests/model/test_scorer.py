import lightgbm
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lifebelt.model.explanations.paths import Paths
from lifebelt.model.json_text import to_plain
from lifebelt.model.kinds.boolean import BooleanFeature
from lifebelt.model.kinds.category import CategoryFeature
from lifebelt.model.kinds.number import NumberFeature
from lifebelt.model.schema import Schema
from lifebelt.model.trees import _core, core
from lifebelt.model.trees.booster import Booster
from lifebelt.model.trees.parse import ZERO, read_trees
from lifebelt.model.trees.scorer import LightGBMScorer, build_scorer
from lifebelt.model.values import UNKNOWN
from tests.samples import examples

BOTH = (False, True)
SCHEMA = Schema(
    kind="table",
    target="y",
    positive="1",
    negative="0",
    features=(
        NumberFeature(name="gappy"),
        NumberFeature(name="whole"),
        NumberFeature(name="sparse"),
        BooleanFeature(name="flag"),
        CategoryFeature(name="few", categories=tuple("abc"), encoding="one_hot"),
        CategoryFeature(name="many", categories=tuple(range(70)), encoding="native"),
    ),
)


def generate(seed, leaves, zero_as_missing=False, least_rows=2, rounds=6, columns=8):
    """A model trained by LightGBM alone, and rows that sit on and beside its thresholds."""
    random, rows = np.random.default_rng(seed), 600
    matrix = np.column_stack(
        [
            np.where(random.random(rows) < 0.3, np.nan, random.normal(size=rows)),
            random.integers(-5, 6, rows),
            random.normal(size=rows) * (random.random(rows) < 0.5),
            random.choice([0, 1, np.nan], rows),
            random.integers(3, size=rows),
            random.integers(70, size=rows),
        ]
    )
    target = random.normal(size=rows) + np.isnan(matrix[:, 0]) + matrix[:, 5] % 2 + matrix[:, 4]
    parameters = {
        "num_leaves": leaves,
        "min_data_in_leaf": least_rows,
        "min_data_per_group": 2,
        "cat_smooth": 1,
        "zero_as_missing": zero_as_missing,
        "feature_contri": [1] * columns + [0] * (8 - columns),  # the rest go unused
        "feature_pre_filter": False,
        "verbosity": -1,
        "num_threads": 1,
    }
    data = lightgbm.Dataset(SCHEMA.columns(matrix), target, categorical_feature=[7])
    booster = lightgbm.train(parameters, data, rounds)
    text = booster.model_to_string()
    trees = read_trees(text, 8)

    for column in range(3):
        limits = [s.threshold for tree in trees for s in tree.splits if s.column == column]
        limits = np.array([0.0, -0.0, ZERO, -ZERO, 1e-36, -1e-36, 1e300, -1e300, *limits])
        limits = limits[np.isfinite(limits)]
        near = [limits, np.nextafter(limits, np.inf), np.nextafter(limits, -np.inf), [np.nan] * 20]
        matrix[:400, column] = random.choice(np.concatenate(near), 400)
    for column in (4, 5):
        matrix[random.integers(rows, size=60), column] = random.choice([UNKNOWN, np.nan], 60)
    return booster, trees, core.compile_forest(trees, SCHEMA), matrix


def scorers(booster, trees, forest):
    """Both kernels in both builds, and the scorer of an install without the core."""
    compiled = [_core.Scorer(forest, walk, portable) for walk in BOTH for portable in BOTH]
    return [*compiled, LightGBMScorer(trees, Booster(booster.model_to_string(), SCHEMA))]


def assert_agrees(booster, trees, forest, matrix):
    columns = SCHEMA.columns(matrix)
    leaves = booster.predict(columns, pred_leaf=True).reshape(len(matrix), -1)
    values = np.column_stack(
        [
            np.take([booster.get_leaf_output(tree, leaf) for leaf in range(max(its) + 1)], its)
            for tree, its in enumerate(leaves.T)
        ]
    )
    totals = values.sum(axis=1)
    np.testing.assert_allclose(totals, booster.predict(columns, raw_score=True), rtol=0, atol=1e-12)
    varied = np.tile(matrix[0], (len(matrix), 1))
    varied[:, 1:3] = matrix[:, 1:3]
    for scorer in scorers(booster, trees, forest):
        for rows in (slice(None), slice(0), slice(5, 6), slice(30, 3, -2)):
            np.testing.assert_array_equal(scorer.leaves(matrix[rows]), leaves[rows])
            np.testing.assert_array_equal(scorer.contributions(matrix[rows]), values[rows])
            np.testing.assert_array_equal(scorer.totals(matrix[rows]), totals[rows])
        found = scorer.varied_totals(np.asfortranarray(matrix)[0], 1, matrix[:, 1:3])
        np.testing.assert_array_equal(found, scorer.totals(varied))


@examples(60)
@given(st.integers(0, 2**16), st.integers(2, 100), st.booleans(), st.sampled_from([7, 8]))
def test_every_scorer_chooses_lightgbms_leaves(seed, leaves, zero_as_missing, columns):
    assert_agrees(*generate(seed, leaves, zero_as_missing, columns=columns))


@pytest.mark.parametrize("leaves", [2, 8, 9, 16, 17, 32, 33, 64, 65, 150])
def test_each_mask_width_and_the_walk_beyond_them(leaves):
    booster, trees, forest, matrix = generate(0, leaves)
    assert max(len(tree.values) for tree in trees) == leaves
    assert _core.Scorer(forest).walked_trees == (0 if leaves <= 64 else len(trees))
    assert_agrees(booster, trees, forest, matrix)


@pytest.mark.parametrize("rounds", [7, 8, 65, 128, 129, 301])
def test_a_total_is_exactly_numpys_sum_for_any_number_of_trees(rounds):
    booster, trees, forest, matrix = generate(0, 4, rounds=rounds)
    assert len(trees) == rounds
    assert_agrees(booster, trees, forest, matrix[:40])


def test_splits_past_the_memory_cap_go_to_lightgbm(monkeypatch):
    monkeypatch.setattr(core, "_MOST_BITS", 100)
    booster, trees, forest, _ = generate(0, 8)
    scorer = build_scorer(trees, Booster(booster.model_to_string(), SCHEMA), forest)
    assert isinstance(scorer, LightGBMScorer)


def test_a_single_leaf_tree_is_scored():
    booster, trees, forest, matrix = generate(0, 8, least_rows=500)
    assert [len(tree.values) for tree in trees] == [1]
    assert_agrees(booster, trees, forest, matrix)


def holds(condition, value):
    """Whether a path's condition is true of a value, which is None when missing or unknown."""
    if condition.get("missing"):
        return value is None
    if "values" in condition:
        return value in condition["values"]
    above, at_most = condition["above"], condition["at_most"]
    return (
        value is not None
        and (above is None or value > above)
        and (at_most is None or value <= at_most)
    )


@examples(15)
@given(st.integers(0, 2**16), st.integers(2, 80))
def test_a_record_meets_its_own_paths_conditions_and_no_other_leafs(seed, leaves):
    _, trees, forest, matrix = generate(seed, leaves)
    paths, matrix = Paths(trees, SCHEMA), matrix[::5]
    records = [
        {f.name: f.value_or_null(c) for f, c in zip(SCHEMA.features, codes, strict=True)}
        for codes in matrix.tolist()
    ]
    leaves = _core.Scorer(forest).leaves(matrix)
    for row, record in enumerate(records):
        for tree, leaf in enumerate(leaves[row].tolist()):
            conditions = to_plain(paths.conditions(tree, leaf, matrix[row].tolist()))
            assert len({c["feature"] for c in conditions}) == len(conditions)
            assert all(holds(c, record[c["feature"]]) for c in conditions)
            for other in range(row % 10, len(records), 10):
                if leaves[other, tree] != leaf:
                    assert not all(holds(c, records[other][c["feature"]]) for c in conditions)

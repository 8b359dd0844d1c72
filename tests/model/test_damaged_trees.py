"""Damaged trees get an error or an answer, never a crash. CI also runs these under a sanitizer."""

import random
import re
from collections import Counter
from contextlib import suppress

import numpy as np
import pytest

from lifebelt.model.trees import _core, core
from lifebelt.model.trees.parse import read_trees
from tests.model.test_scorer import BOTH, SCHEMA, generate, scorers

ODD_NUMBERS = (0, 1, -1, 2, 7, 8, -9, 255, 2**31 - 1, -(2**31), 2**32 - 1, 9_999_999_999)
ODD_CODES = np.array([np.nan, np.inf, -np.inf, -2, 0.5, 1e300, 2**31, 70])


def use(forest, matrix):
    """Every way to score, which must all agree."""
    found = [_core.Scorer(forest, w, portable).leaves(matrix) for w in BOTH for portable in BOTH]
    assert all(np.array_equal(each, found[0]) for each in found)
    with suppress(_core.TooLarge):
        _core.ShapTables(forest, range(matrix.shape[1]), 2**20).values(matrix)


def damaged(text, draw):
    """One number is replaced, removed or added, and the trees' sizes are made to fit again."""
    header, *blocks = text.partition("end of trees\n")[0].split("Tree=")
    place = draw.randrange(len(blocks))
    number = draw.choice(list(re.finditer(r"(?<=[= ])[-+.e\d]+", blocks[place])))
    odd = draw.choice([*map(str, ODD_NUMBERS), "nan", "inf", "", f"{number[0]} 1"])
    blocks[place] = blocks[place][: number.start()] + odd + blocks[place][number.end() :]
    sizes = " ".join(str(len("Tree=" + block)) for block in blocks)
    header = re.sub("tree_sizes=.*", f"tree_sizes={sizes}", header)
    return "Tree=".join([header, *blocks]) + "end of trees\n"


@pytest.mark.slow
def test_a_damaged_text_is_refused_or_scored_as_lightgbm_scores_it():
    booster, _, _, matrix = generate(0, 6, rounds=3)
    text, draw, outcomes = booster.model_to_string(), random.Random(0), Counter()
    for _ in range(400):
        changed = damaged(text, draw)
        try:
            trees = read_trees(changed, 8)
            forest = core.compile_forest(trees, SCHEMA)
        except (ValueError, LookupError):
            outcomes["refused"] += 1
            continue
        outcomes["scored"] += 1
        use(forest, matrix[:40])
        first, *_, last = scorers(type(booster)(model_str=changed), trees, forest)
        np.testing.assert_array_equal(first.leaves(matrix[:40]), last.leaves(matrix[:40]))
    assert min(outcomes["refused"], outcomes["scored"]) > 50


def test_the_core_checks_its_own_arguments():
    draw, outcomes = random.Random(0), Counter()
    for _ in range(400):
        splits = [[0, 0, b"\x0c"], [1, 1, b"\x05"]]
        tree = [[0, 1, 0], [1, ~0, ~2], [2, ~1, ~3], [9, 4, 5], [2, 2, 2, 3], [1, 2, 3, 4]]
        numbers = draw.choice([*splits, *tree])
        place = draw.randrange(len(numbers))
        numbers[place : place + 1] = draw.choice([[], [b""], *([n] for n in ODD_NUMBERS)])
        try:
            tests = [_core.Split(*each) for each in splits]
            forest = _core.Forest([[0, 1, np.inf], [-1, 0]], tests, [_core.Tree(*tree)])
        except (ValueError, TypeError):
            outcomes["refused"] += 1
            continue
        outcomes["scored"] += 1
        use(forest, np.column_stack([ODD_CODES, ODD_CODES[::-1]]))
    assert min(outcomes["refused"], outcomes["scored"]) > 50


def test_a_tree_of_any_depth_is_scored_and_gets_no_shap_tables():
    depth = 40_000
    left, right = [*range(1, depth), ~depth], [~split for split in range(depth)]
    tree = _core.Tree([0] * depth, left, right, [1] * depth, [1] * (depth + 1), range(depth + 1))
    forest = _core.Forest([[0, np.inf]], [_core.Split(0, 0, b"\x02")], [tree])
    assert _core.Scorer(forest).totals(np.array([[-1.0], [1.0]])).tolist() == [depth, 0]
    with pytest.raises(_core.TooLarge):
        _core.ShapTables(forest, [0], 2**26)


def test_records_of_another_width_are_refused():
    _, _, forest, matrix = generate(0, 4)
    scorer, tables = _core.Scorer(forest), _core.ShapTables(forest, range(6), 2**20)
    for score in (scorer.totals, scorer.leaves, scorer.contributions, tables.values):
        with pytest.raises(ValueError, match="do not fit"):
            score(matrix[:, :5])
    for record, first in ((matrix[0, :5], 0), (matrix[0], 5), (matrix[0], 2**63)):
        with pytest.raises(ValueError, match="not fit"):
            scorer.varied_totals(record, first, matrix[:, :2])

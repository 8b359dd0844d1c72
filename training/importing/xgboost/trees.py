"""Writes XGBoost's trees as LightGBM's text, with the same decisions and the same SHAP values."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from lifebelt.model.trees.fields import require
from lifebelt.model.trees.parse import CATEGORICAL, DEFAULT_LEFT, NAN_IS_MISSING, ZERO_IS_MISSING

JsonTree = Mapping[str, Any]  # arrays by node, as XGBoost saves them

_MOST_COUNT = 2**31 - 1  # LightGBM's counts are 32-bit
CODE_LIMIT = 2**24  # XGBoost's codes are float32


def split_nodes(tree: JsonTree) -> list[int]:
    """Parents first. Pruning leaves deleted nodes in the arrays, which the root cannot reach."""
    left, right = tree["left_children"], tree["right_children"]
    splits = [0] if left[0] != -1 else []
    for node in splits:  # which grows
        require(min(left[node], right[node]) > 0 and len(splits) < len(left))
        splits += [child for child in (left[node], right[node]) if left[child] != -1]
    return splits


def category_sets(tree: JsonTree) -> dict[int, set[int]]:
    """By categorical split: the codes that go right."""
    keys = ("categories_nodes", "categories_segments", "categories_sizes")
    require(all(0 <= code < CODE_LIMIT for code in tree.get("categories", ())))
    return {
        node: set(tree["categories"][start : start + size])
        for node, start, size in zip(*(tree.get(key, ()) for key in keys), strict=True)
    }


def boundary(threshold: float) -> float:
    """The largest float64 that passes XGBoost's test, float32(value) < threshold."""
    with np.errstate(over="ignore"):
        narrow = np.float32(threshold)
        below = np.nextafter(narrow, np.float32(-np.inf))
        # Numbers round to the nearer of the two, and a tie goes to the even one.
        middle = (float(below) + float(narrow)) / 2
        return middle if np.float32(middle) < narrow else math.nextafter(middle, -math.inf)


def tree_blocks(
    trees: Sequence[JsonTree], codes: Mapping[int, set[int]], missing: float
) -> list[str]:
    """`codes` has all the codes of each categorical column. `missing` is XGBoost's."""
    blocks = []
    for number, tree in enumerate(trees):
        fields = _fields(tree, codes, missing)
        lines = [f"{key}={' '.join(map(str, numbers))}\n" for key, numbers in fields.items()]
        blocks.append(f"Tree={number}\n{''.join(lines)}\n\n")
    return blocks


def _fields(
    tree: JsonTree, codes: Mapping[int, set[int]], missing: float
) -> dict[str, Sequence[float]]:
    splits, sets = split_nodes(tree), category_sets(tree)
    children = {}  # by split: LightGBM's left and right
    thresholds: list[float] = []
    decisions, words, bounds = [], [], [0]
    for node in splits:
        left, right = tree["left_children"][node], tree["right_children"][node]
        column, default_left = tree["split_indices"][node], bool(tree["default_left"][node])
        require((node in sets) == (column in codes))
        if node in sets:
            # LightGBM sends a missing category right, so that side must be XGBoost's default.
            members = sets[node] if default_left else codes[column] - sets[node]
            children[node] = (right, left) if default_left else (left, right)
            thresholds.append(len(bounds) - 1)
            decisions.append(CATEGORICAL | NAN_IS_MISSING)
            words += _bit_set([code for code in members if code != missing])
            bounds.append(len(words))
        else:
            children[node] = (left, right)
            thresholds.append(boundary(tree["split_conditions"][node]))
            absent = ZERO_IS_MISSING if missing == 0 else NAN_IS_MISSING
            decisions.append(absent | DEFAULT_LEFT * default_left)

    leaves = [node for pair in children.values() for node in pair if node not in children] or [0]
    require(len(set(leaves)) == len(splits) + 1)
    index = {node: place for place, node in enumerate(splits)}
    index |= {node: ~place for place, node in enumerate(leaves)}
    cover = [float(each) for each in tree["sum_hessian"]]
    counts = dict(zip(leaves, _as_counts([cover[node] for node in leaves]), strict=True))
    for node in reversed(splits):
        counts[node] = sum(counts[child] for child in children[node])
    return {
        "num_leaves": [len(leaves)],
        "num_cat": [len(bounds) - 1],
        "split_feature": [tree["split_indices"][node] for node in splits],
        "split_gain": [tree["loss_changes"][node] for node in splits],
        "threshold": thresholds,
        "decision_type": decisions,
        "left_child": [index[children[node][0]] for node in splits],
        "right_child": [index[children[node][1]] for node in splits],
        "leaf_value": [float(tree["split_conditions"][node]) for node in leaves],
        "leaf_weight": [cover[node] for node in leaves],
        "leaf_count": [counts[node] for node in leaves],
        "internal_value": [0] * len(splits),  # which nothing reads
        "internal_weight": [cover[node] for node in splits],
        "internal_count": [counts[node] for node in splits],
        **({"cat_boundaries": bounds, "cat_threshold": words} if words else {}),
        "is_linear": [0],
        "shrinkage": [1],
    }


def _as_counts(covers: Sequence[float]) -> list[int]:
    """XGBoost's SHAP weighs leaves by their hessians, and LightGBM's by their counts.

    The counts are as large as their sum allows, to keep the ratios. None is 0, a divisor in SHAP.
    """
    require(min(covers) >= 0)
    scale = (_MOST_COUNT - len(covers)) / (sum(covers) or 1)
    return [max(1, round(cover * scale)) for cover in covers]


def _bit_set(members: Sequence[int]) -> list[int]:
    words = [0] * (max(members, default=0) // 32 + 1)
    for code in members:
        words[code // 32] |= 1 << code % 32
    return words

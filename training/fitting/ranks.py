"""Gives LightGBM each number as its rank, so that `extra_trees` can draw every threshold.

On raw values, extra_trees never picks a column's last threshold, so it cannot split a column of 1
and 2. It also wastes draws on the bin for zero, even an empty one. And with two thresholds its
draws alternate strictly, so two such columns may never meet in one tree. Dense ranks from zero,
with a dummy top bin, avoid all three.
"""

import re
from collections.abc import Sequence

import lightgbm
import numpy as np
from numpy.typing import NDArray

from lifebelt.model.kinds.input import Input
from lifebelt.model.values import Floats

_MOST_RANKS = 20_000  # far more than LightGBM has bins


class Ranks:
    """The ranks of the values in `columns`, which are the rows that a booster is fitted on."""

    def __init__(self, columns: Floats, inputs: Sequence[Input]) -> None:
        self._has_missing = np.isnan(columns).sum(axis=0) > 0
        self._thresholds: dict[int, Floats] = {}  # by column: the threshold above each rank
        self._ranges: dict[int, str] = {}
        # In a dummy row, NaN adds to no category, and zero keeps a sparse column sparse.
        self._dummy_row = np.array(
            [np.nan if each.encoding == "native" else 0 for each in inputs], float
        )
        for place, each in enumerate(inputs):
            if each.encoding in ("one_hot", "native") or np.isnan(columns[:, place]).all():
                continue
            values = np.unique(columns[:, place])
            is_binary = len(values) <= 2 and not self._has_missing[place]  # needs no dummy bin
            values = values[~np.isnan(values)]
            midpoints = values[:-1] / 2 + values[1:] / 2
            # Between two neighbouring floats, the midpoint may round up to the higher one.
            limits = np.where(midpoints < values[1:], midpoints, values[:-1])
            self._thresholds[place] = np.append(limits[:: 1 + len(limits) // _MOST_RANKS], np.inf)
            self._ranges[place] = f"[{values[0]:.17g}:{values[-1]:.17g}]"
            self._dummy_row[place] = 0 if is_binary else len(self._thresholds[place])

    def transform(self, columns: Floats, with_dummy_rows: bool) -> NDArray[np.float32]:
        """extra_trees never picks the last threshold, so dummy rows fill one more bin."""
        count = len(columns)
        dummies = 3 + count // 100 if with_dummy_rows else 0
        ranks = np.empty((count + dummies, columns.shape[1]), np.float32)
        ranks[count:] = self._dummy_row
        for place, values in enumerate(columns.T):
            if (limits := self._thresholds.get(place)) is None:
                ranks[:count, place] = values
                continue
            # If a column had no missing value in training, LightGBM treats one as zero.
            missing = np.nan if self._has_missing[place] else limits.searchsorted(0)
            ranks[:count, place] = np.where(np.isnan(values), missing, limits.searchsorted(values))
        return ranks

    def restore(self, text: str) -> str:
        """Rewrites a text model's thresholds from ranks to the original values."""

        def original(place: int, limit: str) -> str:
            if (limits := self._thresholds.get(place)) is None:
                return limit
            # A split of missing values from all the others has an infinite threshold.
            return str(limits[int(min(float(limit), len(limits) - 1))])

        def thresholds(tree: re.Match[str]) -> str:
            return tree[1] + " ".join(map(original, map(int, tree[2].split()), tree[3].split()))

        def ranges(line: re.Match[str]) -> str:
            return " ".join(self._ranges.get(*each) for each in enumerate(line[0].split()))

        text = re.sub(r"(split_feature=(.*)\n.*\nthreshold=)(.*)", thresholds, text)
        text = re.sub(r"(?<=feature_infos=).*", ranges, text)
        # The trees' sizes in bytes have changed. LightGBM works them out again.
        return lightgbm.Booster(model_str=re.sub(r"tree_sizes=.*\n", "", text)).model_to_string()

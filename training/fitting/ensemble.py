"""Boosters and their weights, as one LightGBM model."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import lightgbm
import numpy as np

from lifebelt.model.schema import Schema
from lifebelt.model.values import Floats
from lifebelt.training.fitting.trees import Trees

_END = "end of trees\n"


@dataclass(frozen=True)
class Ensemble:
    """Its log-odds are `shift` plus the weighted sum of the boosters' log-odds."""

    boosters: Sequence[Trees]
    weights: Sequence[float]
    shift: float

    @property
    def schema(self) -> Schema:
        """With the outcome rates that the boosters were fitted with."""
        first, *others = (each.schema for each in self.boosters)
        assert all(each == first for each in others), "the boosters were fitted on different rows"
        return first

    @property
    def base_log_odds(self) -> float:
        return self.shift + sum(weight * each.base_log_odds for each, weight in self._parts())

    def log_odds(self, matrix: Floats) -> Floats:
        weighted = [weight * each.log_odds(matrix) for each, weight in self._parts()]
        total: Floats = self.shift + np.sum(weighted, axis=0)
        return total

    def ranked_features(self) -> list[str]:
        """All features' names, by total split gain, largest first."""
        gains: Counter[str] = Counter()
        for each in self.boosters:
            gains.update(each.gains())
        return [name for name, _ in gains.most_common()]

    def text(self) -> str:
        """One booster's trees after another's, under the first's header and parameters."""
        texts = [each.text for each in self.boosters]
        if list(self.weights) == [1]:
            return texts[0]
        trees = [
            _scaled(text[text.index("Tree=0\n") : text.index(_END)], weight)
            for text, weight in zip(texts, self.weights, strict=True)
        ]
        header, ending = texts[0].partition("tree_sizes=")[0], texts[0].partition(_END)[2]
        # LightGBM numbers the trees, and works out their sizes and the features' importances.
        joined = lightgbm.Booster(model_str="".join([header, "\n", *trees, _END, ending]))
        return joined.model_to_string()

    def _parts(self) -> list[tuple[Trees, float]]:
        return list(zip(self.boosters, self.weights, strict=True))


def _scaled(trees: str, weight: float) -> str:
    def scale(line: re.Match[str]) -> str:
        return line[1] + " ".join(repr(weight * float(value)) for value in line[2].split())

    return re.sub(r"^(leaf_value=|internal_value=|shrinkage=)(.*)", scale, trees, flags=re.M)

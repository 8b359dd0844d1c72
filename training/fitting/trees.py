"""Finished trees, which no longer hold the rows that they grew on."""

import re
from dataclasses import dataclass

import lightgbm
import numpy as np

from lifebelt.model.schema import Schema
from lifebelt.model.values import Floats

# LightGBM records how it ran. A model file should not depend on that, or name any machine.
_SINGLE_MACHINE = {"num_threads": 1, "num_machines": 1, "local_listen_port": 12400, "machines": ""}


@dataclass(frozen=True)
class Trees:
    schema: Schema
    text: str  # LightGBM's
    base_log_odds: float

    def log_odds(self, matrix: Floats) -> Floats:
        booster = lightgbm.Booster(model_str=self.text)
        raw = booster.predict(self.schema.columns(matrix), raw_score=True, num_threads=1)
        return self.base_log_odds + np.asarray(raw, np.float64)

    def gains(self) -> dict[str, float]:
        """Each feature's total split gain."""
        gains = dict.fromkeys(self.schema.names, 0.0)
        by_column = lightgbm.Booster(model_str=self.text).feature_importance("gain")
        for each, gain in zip(self.schema.column_inputs(), by_column, strict=True):
            gains[each.name] += gain
        return gains


def text_of(booster: lightgbm.Booster, trees: int | None = None) -> str:
    text = booster.model_to_string(trees)
    for name, value in _SINGLE_MACHINE.items():
        text = re.sub(rf"\n\[{name}: .*", f"\n[{name}: {value}]", text)
    return text

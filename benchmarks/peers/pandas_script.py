"""Scores in.csv as a user's own script would: with pandas and LightGBM, and with no checks.

inputs.json says how to make each of LightGBM's columns, which such a script would spell out.
"""

import json
from pathlib import Path

import lightgbm
import numpy as np
import pandas as pd


def columns(cells, kind, part, categories, encoding, unit):
    if kind == "date":
        moments = pd.to_datetime(cells, format="ISO8601")
        if part == "month":
            return moments.dt.month - 1
        return getattr(moments.dt, part) if part else moments.astype("datetime64[s]").astype(int)
    if kind == "boolean":
        return cells == "yes"
    if kind == "category":
        codes = pd.Categorical(cells, categories).codes
        return np.equal.outer(codes, range(len(categories))) if encoding == "one_hot" else codes
    return cells.str.replace(unit, "").str.replace(",", "").astype(float) if unit else cells


frame = pd.read_csv("in.csv", engine="pyarrow")
inputs = json.loads(Path("inputs.json").read_text())
matrix = np.column_stack([columns(frame[name], *how) for name, *how in inputs])
log_odds = lightgbm.Booster(model_file="model.bst").predict(matrix, raw_score=True)
frame["probability"] = 1 / (1 + np.exp(-log_odds - float(Path("base.txt").read_text())))
frame["prediction"] = (frame["probability"] >= 0.5).astype(int)
frame.to_csv("theirs.csv", index=False)

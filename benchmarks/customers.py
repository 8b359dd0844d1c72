"""A generated table of 32 mixed columns, which is more like a user's than the passengers are."""

import json

import numpy as np
import pandas as pd

import lifebelt
from lifebelt.model.predictor import Predictor


def customers(rows, seed):
    """18 numbers, 8 categories, 4 booleans and 2 dates. Five columns have 5% missing."""
    truth, random = np.random.default_rng(0), np.random.default_rng(seed)
    columns, log_odds = {}, np.full(rows, -1.0)
    for place in range(12):
        signal = random.normal(size=rows)
        columns[f"amount_{place}"] = (50 * np.exp(signal)).round(2)
        log_odds += truth.normal(0, 0.5) * np.sin(2 * signal)
    for place in range(6):
        counts = columns[f"count_{place}"] = random.poisson(3 + 5 * place, rows)
        log_odds += truth.normal(0, 0.4) * (counts > 3 + 5 * place)
    for size in (3, 4, 5, 8, 12, 20, 50, 100):
        codes = random.integers(size, size=rows)
        columns[f"one_of_{size}"] = [f"kind {code}" for code in codes]
        log_odds += truth.normal(0, 0.4, size)[codes]
    for place in range(4):
        flags = columns[f"flag_{place}"] = random.random(rows) < 0.3
        log_odds += truth.normal(0, 0.5) * flags
    for name, form in (("joined", "%Y-%m-%d"), ("last_seen", "%Y-%m-%dT%H:%M:%S")):
        moments = pd.to_datetime(random.integers(1.6e9, 1.7e9, rows), unit="s")
        columns[name] = moments.strftime(form)
        log_odds += 0.5 * (moments.weekday > 4)
    frame = pd.DataFrame(columns)
    for name in ("amount_0", "amount_1", "amount_2", "one_of_5", "one_of_20"):
        frame[name] = frame[name].mask(random.random(rows) < 0.05)
    return frame, random.logistic(size=rows) < log_odds


def write_customers_model(folder):
    """As `write_model`, but trained on 5,000 customers."""
    frame, churned = customers(5000, seed=1)
    lifebelt.train(frame.assign(churned=churned), target="churned", out=folder / "model.json")
    model = Predictor.load(folder / "model.json")
    (folder / "model.bst").write_text(model.file.booster)
    return model


def new_customers(count):
    return json.loads(customers(count, seed=2)[0].to_json(orient="records"))

"""Small made-up tables, with the traits that are hard on the page."""

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier

import lifebelt

COUNTRIES = [f"Country {number:02}" for number in range(42)]
SPIKE = 5178
MEASURES = [f"cell_nucleus_measurement_of_the_worst_{number:02}" for number in range(26)]
STRONGEST = MEASURES[17]


def import_census(out, countries=COUNTRIES, extra="hours", positive="rich"):
    """Like UCI Adult: a rare outcome, many countries, and a skewed gain with a narrow spike."""
    draw, rows = np.random.default_rng(0), 4000
    gains = [0, 600, 1100, 2200, 3100, 4100, 5013, SPIKE, 5455, 7700, 15_000, 99_999]
    country = draw.integers(len(countries), size=rows)
    frame = pd.DataFrame(
        {
            "age": draw.integers(17, 90, rows),
            "gain": draw.choice(gains, rows, p=[0.45, *[0.05] * 11]),
            "country": pd.Categorical.from_codes(country, countries),
            extra: draw.integers(1, 80, rows),
        }
    )
    is_rich = frame["gain"].isin([3100, SPIKE]) | (frame["gain"] > 7000)
    log_odds = 9 * is_rich + frame["age"] / 40 + country * 5 % 7 / 3 - 7.5
    outcome = draw.random(rows) < 1 / (1 + np.exp(-log_odds))
    frame["income"] = np.where(outcome, positive, "poor")
    trees = LGBMClassifier(n_estimators=60, num_leaves=12, n_jobs=1, verbose=-1)
    trees.fit(frame.drop(columns="income"), frame["income"])
    lifebelt.from_lightgbm(trees, frame, target="income", out=out)
    return out


def train_wide(out):
    """30 features: long names that look alike, a year, a latitude, a 0/1 column and a date."""
    draw, rows = np.random.default_rng(0), 300
    frame = pd.DataFrame({name: draw.uniform(0.01, 0.05, rows).round(5) for name in MEASURES})
    frame["year"] = draw.integers(2017, 2021, rows)
    frame["latitude"] = draw.uniform(47.601, 47.609, rows).round(4)
    frame["smoker"] = draw.integers(2, size=rows)
    days = draw.integers(400, size=rows)
    frame["joined"] = pd.Timestamp("2021-01-01") + pd.to_timedelta(days, unit="D")
    frame["seen"] = pd.date_range("2023-01-01", periods=rows)
    log_odds = (
        5 * (frame[STRONGEST] > 0.025)
        + 0.7 * (frame["year"] - 2018)
        + 300 * (frame["latitude"] - 47.605)
        + 1.5 * frame["smoker"]
        + days / 150
        - 6
    )
    frame["ill"] = draw.random(rows) < 1 / (1 + np.exp(-log_odds))
    lifebelt.train(frame, target="ill", positive=True, time="seen", out=out)
    return out

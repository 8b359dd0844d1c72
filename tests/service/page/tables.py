"""Small made-up tables, with the traits that are hard on the page."""

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier

import lifebelt
from tests.samples import train_file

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


def train_payments(folder):
    """Dollars that set each record's threshold, a percentage, a month, a text and a one-hot set."""
    draw, rows = np.random.default_rng(0), 400
    amount, rate = draw.uniform(5, 20_000, rows), draw.uniform(5, 25, rows)
    month, is_urgent, plan = draw.integers(18, size=rows), *draw.integers(2, size=(2, rows))
    log_odds = amount / 8000 + rate / 8 + month / 9 + 3 * is_urgent + plan - 7
    frame = pd.DataFrame(
        {
            "amount": [f"${each:,.2f}" for each in amount],
            "rate": [f"{each:.2f}%" for each in rate],
            "billed": (pd.Period("2023-01") + month).astype(str),
            "note": np.where(is_urgent, "urgent wire, today please", "the usual rent, thank you"),
            "plan_basic": 1 - plan,
            "plan_pro": plan,
            "fraud": (draw.random(rows) < 1 / (1 + np.exp(-log_odds))).astype(int),
        }
    )
    options = {"types": {"note": "text"}, "cost": "amount", "false_alarm_cost": 2500}
    lifebelt.train(frame, target="fraud", out=folder / "payments.json", **options)
    return folder / "payments.json"


def train_euros(folder):
    """Written as 2.771,28. The median weight is 1,125, which with a point would be a thousand."""
    draw = np.random.default_rng(0)
    lines = ["amount;weight;y"]
    for amount, weight in zip(
        draw.uniform(1, 4000, 200), [0.5, 1.125, 1.125, 1.75] * 50, strict=True
    ):
        line = f"{amount:,.2f};{weight};{int(amount > draw.normal(2000, 300))}"
        lines.append(line.translate(str.maketrans(",.", ".,")))
    (folder / "euros.csv").write_text("\n".join(lines))
    return train_file(folder / "euros.csv", folder / "euros.json", target="y")

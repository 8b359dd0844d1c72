"""Tables and models that several tests share."""

import csv
import hashlib
import json
import math
import random
import re
import tempfile
import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from hypothesis import settings

import lifebelt
from tests import commands, internals

PASSENGERS = Path(__file__).parent.parent / "training/data/passengers.csv"
FEW_TREES = {"num_iterations": 8, "learning_rate": 0.5}  # enough to learn a plain rule
# Three trees earn these doubts whatever the table holds.
_ABOUT_THE_FIT = re.compile("No tree has a split|Out of fold,|baseline wins|catches almost nothing")

MAN = {
    "pclass": 3,
    "sex": "male",
    "age": 22,
    "fare": 7.25,
    "family": 1,
    "title": "Mr",
    "embarked": "S",
}


def churn_rows(count=600, seed=0):
    """A made-up table with one column of each kind."""
    draw = random.Random(seed)
    rows = []
    for index in range(count):
        plan = draw.choice(["basic", "plus", "None", "café"])
        branch, months = draw.randrange(1, 25), draw.randrange(1, 72)
        spend, paperless = round(draw.uniform(5, 4000), 2), draw.random() < 0.5
        calls = None if draw.random() < 0.15 else draw.randrange(9)
        log_odds = (
            1.5 * (plan == "basic")
            + 2 * (branch % 3 == 0)
            - months / 24
            + spend / 2500
            + 0.8 * paperless
            + (1 if calls is None else calls / 8)
            - 2
        )
        rows.append(
            {
                "customer": f"C-{index:05d}",
                "plan": plan,
                "region": draw.choice(["NA", "EU", "APAC"]),
                "branch": f"{branch:03d}",
                "months": months,
                "monthly spend (€)": spend,
                "calls": calls,
                "paperless": "yes" if paperless else "no",
                "joined": f"20{draw.randrange(10, 25)}-{draw.randrange(1, 13):02d}-15",
                "churned": "yes" if draw.random() < 1 / (1 + math.exp(-log_odds)) else "no",
            }
        )
    return rows


def fraud_frame(count, seed=0):
    """Made-up payments, of which about 2% are fraud. Their amounts vary widely."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "amount": random.lognormal(4, 1.5, count).round(2),
            "distance": random.exponential(20, count).round(1),
            "channel": random.choice(["shop", "web", "phone"], count),
        }
    )
    log_odds = frame.distance / 20 + 1.5 * (frame.channel == "web") - 6.5
    return frame.assign(fraud=(random.random(count) < 1 / (1 + np.exp(-log_odds))).astype(int))


def loan_frame(count, seed=0):
    """Made-up loans. Age does not cause default, but the young have been employed for less long."""
    random = np.random.default_rng(seed)
    grade, age = random.integers(5, size=count), random.integers(3, size=count)
    frame = pd.DataFrame(
        {
            "loan_id": [f"L{seed}-{row:05}" for row in range(count)],
            "grade": np.array(list("ABCDE"))[grade],
            "rate": (5 + 3 * grade + random.normal(size=count)).round(1),
            "income": random.lognormal(10.7, 0.4, count).round(-2),
            "debt_ratio": random.beta(2, 4, count).round(2),
            "years_employed": random.poisson(1 + 5 * age),
            "late_payments": random.poisson(0.8, count),
            "age_group": np.array(["18-29", "30-49", "50+"])[age],
        }
    )
    log_odds = 0.4 * grade - np.log(frame.income / 44_000) + 3 * frame.debt_ratio - 2
    log_odds += 0.5 * frame.late_payments - 0.15 * frame.years_employed
    defaulted = random.logistic(size=count) < log_odds
    return frame.assign(status=np.where(defaulted, "defaulted", "repaid"))


def examples(count):
    """Hypothesis tries so many in `make test-quality`, and a fifth of them in the others."""
    return settings(max_examples=count * settings().max_examples // 100)


def write_csv(path, rows, **dialect):
    with path.open("w", newline="", encoding="utf-8") as stream:
        writer = csv.DictWriter(stream, rows[0], **dialect)
        writer.writeheader()
        writer.writerows(rows)
    return path


def read_csv(path):
    with path.open(newline="", encoding="utf-8") as stream:
        return list(csv.DictReader(stream))


def train_file(data, out, target=None, **options):
    lifebelt.train(data, target=target, out=out, **options)
    return out


def with_warnings(call, *arguments, **options):
    """What a call of the Python API returns, and the text of each warning that it gives."""
    with warnings.catch_warnings(
        record=True, action="always", category=lifebelt.LifebeltWarning
    ) as caught:
        result = call(*arguments, **options)
    return result, [str(each.message) for each in caught]


def brief_model(data, target="y", parameters=FEW_TREES, **options):
    """One recipe, measured on one fold. It takes a twentieth of a full training's time."""
    with internals.one_fold():
        return lifebelt.train(data, target=target, parameters=parameters, **options)


def train_briefly(data, target="y", **options):
    """A model of three trees, and the warnings about its table."""
    model, said = with_warnings(brief_model, data, target, {"num_iterations": 3}, **options)
    return model, [each for each in said if not _ABOUT_THE_FIT.search(each)]


def rows_digest(data, target="y", **options):
    """Equal for two tables that training reads as the same rows and labels."""
    return internals.dataset(data, target=target, **options).sha256()


@dataclass(frozen=True)
class Reading:
    """What `lifebelt train` made of a file."""

    columns: dict  # what it took each to be
    warnings: list
    stderr: str
    described: dict


def read_for_training(path, *flags, target="y"):
    with internals.one_fold(), tempfile.TemporaryDirectory() as folder:
        command = ("train", path, "--target", target, "--parameter", "num_iterations=3", *flags)
        result = commands.run(*command, cwd=folder).check()
        described = lifebelt.load(Path(folder) / "model.json").describe()
    said = [each for each in result.warnings if not _ABOUT_THE_FIT.search(each)]
    table = re.search(r"(?s)─\n(.*?)\n\s*\n", result.stdout)[1]  # the first that is printed
    columns = dict(re.split(" {2,}", line.strip()) for line in table.splitlines())
    return Reading(columns, said, result.stderr, described)


def model_document(path):
    return json.loads(path.read_bytes())


def sealed(document):
    """A model file's document with its checksum, as docs/reference/model-file.md defines it."""
    covered = {key: value for key, value in document.items() if key != "checksum"}
    text = json.dumps(covered, sort_keys=True, separators=(",", ":"), allow_nan=False)
    return {**covered, "checksum": hashlib.sha256(text.encode()).hexdigest()}

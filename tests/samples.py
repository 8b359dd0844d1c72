"""Tables and models that several tests share."""

import csv
import math
import random

from lifebelt.cli.terminal import TerminalReporter
from lifebelt.model import file
from lifebelt.model.options import Options
from lifebelt.model.reporter import Reporter
from lifebelt.tables import scored_file
from lifebelt.tables.scoring import LocalBackend, TableScorer
from lifebelt.training.loading import load_training
from lifebelt.training.options import FitOptions, TableOptions
from lifebelt.training.trainer import train

MAN = {
    "pclass": 3,
    "sex": "male",
    "age": 22,
    "fare": 7.25,
    "family": 1,
    "title": "Mr",
    "embarked": "S",
}


class Messages(Reporter):
    """Keeps what a user would be told."""

    def __init__(self):
        self.notes, self.warnings = [], []

    def note(self, message):
        self.notes.append(message)

    def option(self, name, value=None):
        return TerminalReporter().option(name, value)

    def warn(self, message):
        self.warnings.append(message)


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
    dataset = load_training(data and str(data), TableOptions(target), Reporter())
    out.write_bytes(file.dump(train(dataset, FitOptions(**options), Reporter()).file))
    return out


def score_file(predictor, data, out, decimal=None, reporter=None):
    options = Options(explain="none")
    reporter = reporter or Messages()
    scorer = TableScorer(LocalBackend(predictor), options, decimal, reporter)
    scored_file.score_file(scorer, str(data), out, reporter)

"""Faults put into public tables, and clean samples of them, beside Evidently and NannyML."""

import json
import subprocess
import sys
import tempfile
import warnings
from collections import Counter
from itertools import chain
from pathlib import Path

import numpy as np

import lifebelt
from benchmarks.harness import PEERS, adult, environment, print_table
from benchmarks.quality import public_table

TRAINING_ROWS, SIZES, CLEAN_SAMPLES, CLEAN_FOR_EVIDENTLY = 6000, (300, 1000, 5000), 50, 5


def tables():
    """By name: the rows, the target, and the columns that the faults hit, in `faults`' order."""
    insurance = public_table("Ecdat", "HI", "whi")
    crashes = public_table("DAAG", "nassCDS", "dead", "injSeverity", "weight")
    return {
        "UCI Adult": (
            adult("monitors"),
            "income",
            "age capital-gain hours-per-week occupation relationship native-country",
        ),
        "Ecdat::HI": (insurance, "whi", "experience husby whrswk region hhi2 race"),
        # `caseid` is a category of thousands of rare values.
        "DAAG::nassCDS": (crashes, "dead", "ageOFocc yearVeh ageOFocc dvcat airbag abcat"),
    }


def faults(rows, columns, random):
    """By name: the column that a fault hits, and its faulty values."""
    moved, scaled, gappy, recoded, joined, grown = (rows[name] for name in columns.split())

    def some(share):
        return random.random(len(rows)) < share

    second = grown.value_counts().index[1]
    return {
        "A number rises by a quarter of its spread": moved + round(moved.std() / 4),
        "A number is divided by 100": scaled / 100,
        "A tenth go missing": gappy.mask(some(0.1)),
        "A fifth get a default of 0": gappy.mask(some(0.2), 0),
        "A category is renamed": recoded.replace(recoded.mode()[0], "renamed"),
        "A category takes a further 15%": grown.mask(some(0.15), second),
        "A column is joined to the wrong rows": joined.sample(frac=1, random_state=random).set_axis(
            rows.index
        ),
    }


def reported(result):
    return {*result["drifted"], *result["shifted"], *chain(*result["drifted_pairs"])}


def trial(rows, target, columns, folder, evidently):
    """Counts of (what, who) for one table, and its model with the rows that it never saw."""
    random = np.random.default_rng(0)
    rows = rows.sample(frac=1, random_state=random)
    fitted, rest = rows[:TRAINING_ROWS], rows[TRAINING_ROWS:]
    types = {"caseid": "category"} if "caseid" in rows else {}
    model = lifebelt.train(fitted, target=target, types=types)
    fitted.drop(columns=target).to_parquet(folder / "reference.parquet")

    def by_reference(sample):
        return reported(lifebelt.drift(sample, reference=fitted, drop=target, types=types))

    def theirs(sample):
        sample.drop(columns=target).to_parquet(folder / "now.parquet")
        print(
            json.dumps([str(folder / f"{name}.parquet") for name in ("reference", "now")]),
            file=evidently.stdin,
            flush=True,
        )
        return json.loads(evidently.stdout.readline())

    counts = Counter()
    for size in SIZES:
        sample = rest.sample(size, random_state=random)
        for name, values in faults(sample, columns, random).items():
            faulty = sample.assign(**{values.name: values})
            is_caught = values.name in reported(model.drift(faulty))
            counts.update(faults=1, ours=is_caught, theirs=values.name in theirs(faulty))
            counts.update(reference=values.name in by_reference(faulty))
            if not is_caught:
                print(f"Missed in {size:,} rows: {name} ({values.name})", file=sys.stderr)
        for number in range(CLEAN_SAMPLES):
            sample = rest.sample(size, random_state=random)
            counts.update(clean=1, our_alarms=bool(reported(model.drift(sample))))
            counts.update(reference_alarms=bool(by_reference(sample)))
            if number < CLEAN_FOR_EVIDENTLY:
                counts.update(their_clean=1, their_alarms=bool(theirs(sample)))
    return counts, model, rest


def estimates(model, rest, target, column, folder):
    """Real, estimated and NannyML's AUC, when rows with a larger `column` are likelier to come."""
    reference, pool = rest[:5000], rest[5000:]
    order = pool[column].rank(pct=True) ** 2 / np.random.default_rng(0).exponential(size=len(pool))
    now = pool.loc[order.nlargest(5000).index]
    positive = model.describe()["positive"]
    for name, rows in (("reference", reference), ("now", now)):
        scored = model.predict_frame(rows)
        columns = {"flagged": scored.prediction == positive, "label": rows[target] == positive}
        scored[["probability"]].assign(**columns).astype(dict.fromkeys(columns, int)).to_parquet(
            folder / f"{name}.parquet", index=False
        )
    command = [environment("nannyml") / "python", PEERS / "cbpe.py"]
    theirs = json.loads(subprocess.check_output(command, cwd=folder, stderr=subprocess.DEVNULL))
    results = (model.evaluate(now), model.drift(now)["estimated"], theirs)
    return [
        " / ".join(f"{each[key]:.3f}" for each in results) for key in ("auc", "precision", "recall")
    ]


def main(folder):
    command = [environment("monitors") / "python", PEERS / "evidently_defaults.py"]
    caught, estimated = [], []
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **pipes) as evidently:
        for name, (rows, target, columns) in tables().items():
            c, model, rest = trial(rows, target, columns, folder, evidently)
            pairs = (
                ("ours", "faults"),
                ("reference", "faults"),
                ("theirs", "faults"),
                ("our_alarms", "clean"),
                ("reference_alarms", "clean"),
                ("their_alarms", "their_clean"),
            )
            caught.append((name, *(f"{c[part]} of {c[whole]}" for part, whole in pairs)))
            estimated.append((name, *estimates(model, rest, target, columns.split()[0], folder)))
    others = ("With --reference", "By Evidently")
    header = ("Table", "Faults found", *others, "False alarms", *others)
    print_table("Faults and clean samples", header, caught)
    header = ("Table", "AUC", "Precision", "Recall")
    print_table("Real / estimated / NannyML's estimate", header, estimated)


if __name__ == "__main__":
    warnings.simplefilter("ignore", lifebelt.LifebeltWarning)
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))

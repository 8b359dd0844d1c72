"""The three reports, in a browser."""

import numpy as np
import pandas as pd
import pytest

import lifebelt
from tests.internals import few_trees

LONG = "distance_between_the_billing_and_the_shipping_address_in_kilometres"
TARGET = "was_charged_back_within_ninety_days_of_the_payment"


def payments(rows, seed):
    random = np.random.default_rng(seed)
    distance = random.gamma(2, 20, rows)
    return pd.DataFrame(
        {
            LONG: distance,
            f"{LONG}_band": random.choice(["web", "through_the_partners_call_centre_" * 2], rows),
            "amount": random.lognormal(18, 1, rows).round(2),
            "at": random.choice(["2025-01-15", "2025-02-15", "2025-03-15"], rows),
            TARGET: random.random(rows) < distance / 150,
        }
    )


@pytest.fixture(scope="module")
def reports(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reports")
    rows, options = payments(600, 0).drop(columns="at"), {"target": TARGET}
    with few_trees(30):
        other = lifebelt.train(rows, **options)
        options |= {"cost": "amount", "false_alarm_cost": 1e8}
        model = lifebelt.train(rows, **options, report=folder / "card.html")
    later, monthly = payments(450, 1), {"time": "at", "every": "month"}
    by = [LONG, f"{LONG}_band"]
    model.evaluate(later, by=by, against=other, **monthly, report=folder / "evaluation.html")
    later[LONG] *= 3
    model.drift(later, **monthly, report=folder / "drift.html")
    return folder


@pytest.mark.parametrize("name", ["card", "evaluation", "drift"])
def test_a_report_fits_the_screen_and_opens_with_its_verdict(browser, reports, name):
    with browser.new_page() as page:
        page.goto((reports / f"{name}.html").as_uri())
        for width in (320, 390, 1200):
            page.set_viewport_size({"width": width, "height": 800})
            assert page.evaluate("document.documentElement.scrollWidth") == width
            assert page.locator("#verdict").bounding_box()["y"] < 200
            # However long a name is, it leaves room for the first figure beside it.
            for cell in page.locator("tbody tr:first-child td:first-of-type").all():
                assert cell.bounding_box()["x"] < width - 40

"""What a browser shows of a credit model's reports: marks, columns in view, and whole words."""

import re

import numpy as np
import pandas as pd
import pytest

import lifebelt
from tests.internals import few_trees, resampling

REGION = "sales_region_of_the_branch_thatMadeTheLoan_at_the_time"
GOOD, BAD = "repaid_in_full_and_on_schedule", "defaulted_within_twelve_months"
REPORTS = ["card", "evaluation", "drift"]

# The words that are on two lines. A <wbr> between two words ends a text node.
CUT_WORDS = """() => {
  const breaks = [], range = document.createRange();
  const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  for (let node; (node = walker.nextNode()); ) {
    if (node.parentElement.closest("svg, code")) continue;
    for (const word of node.data.matchAll(/\\w{2,}/g)) {
      range.setStart(node, word.index);
      range.setEnd(node, word.index + word[0].length);
      if (range.getClientRects().length > 1) breaks.push(word[0]);
    }
  }
  return breaks;
}"""
OVERPRINTS = """() => [...document.querySelectorAll("svg")].flatMap((svg) => {
  const texts = [...svg.querySelectorAll("text")]
    .map((text) => [text.textContent, text.getBoundingClientRect()]);
  const overlap = (a, b) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1
    && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > a.height / 2;
  return texts.flatMap(([one, a], at) =>
    texts.slice(at + 1).filter(([, b]) => overlap(a, b)).map(([other]) => [one, other]));
})"""


def loans(rows, seed, has_faults=False):
    """With faults, the south and February do worse than their features say."""
    random = np.random.default_rng(seed)
    debt, month = random.normal(size=rows), random.integers(1, 5, rows)
    region = random.choice(["east", "north", "south", "west"], rows)
    if has_faults:
        region[(month == 4) & (random.random(rows) < 0.5)] = "west"
    log_odds = 1.5 * debt - 1 + has_faults * 1.5 * ((month == 2) & (region != "east"))
    log_odds += has_faults * 0.8 * (region == "south")
    is_bad = random.random(rows) < 1 / (1 + np.exp(-log_odds))
    columns = {"debt": debt, REGION: region, "at": [f"2025-0{each}-15" for each in month]}
    return pd.DataFrame(columns | {"status": np.where(is_bad, BAD, GOOD)})


@pytest.fixture(scope="module")
def reports(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reports")
    rows, later = loans(800, 0).drop(columns="at"), loans(1600, 1, has_faults=True)
    options = {"target": "status", "positive": BAD, "favourable": GOOD}
    monthly = {"time": "at", "every": "month"}
    with few_trees(60), resampling(50):
        model = lifebelt.train(rows, **options, flag_rate=0.2, report=folder / "card.html")
        report = folder / "evaluation.html"
        model.evaluate(later, by=REGION, against=model, **monthly, report=report)
    model.drift(later, **monthly, report=folder / "drift.html")
    return folder


@pytest.fixture
def phone(browser, reports, name):
    with browser.new_page(viewport={"width": 320, "height": 640}) as page:
        page.goto((reports / f"{name}.html").as_uri())
        yield page


@pytest.mark.parametrize("name", REPORTS)
def test_no_word_is_cut_or_overprinted_and_auc_is_in_view(phone):
    assert phone.evaluate(CUT_WORDS) == []
    assert phone.evaluate(OVERPRINTS) == []
    titles = phone.locator("thead th", has_text="AUC").all()
    assert titles
    for box in (title.bounding_box() for title in titles):
        assert box["x"] + box["width"] <= 320 - 16


@pytest.mark.parametrize(
    ("name", "marked", "unmarked"),
    [
        ("card", "this model", "1"),
        ("evaluation", "south worse", "2025-03-01"),
        ("evaluation", "2025-02-01 worse", "2025-03-01"),
        ("drift", "2025-04-01", "2025-03-01"),
        ("drift", REGION, "debt"),
    ],
)
def test_the_rows_that_matter_stand_out(phone, marked, unmarked):
    def colour(name):
        header = phone.locator("tbody th", has_text=re.compile(rf"^\s*{name}\s*$")).first
        return header.evaluate("th => getComputedStyle(th.parentElement).backgroundColor")

    assert colour(marked) != colour(unmarked)

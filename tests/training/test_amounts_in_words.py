"""Explanations write an amount as the training table did, and tell how one was read."""

import numpy as np
import pytest

from tests.samples import brief_model, write_csv

EUROPEAN = str.maketrans(",.", ".,")
# How a table writes a number, and how it would write 12500.5.
COLUMNS = {
    "dollars": (lambda number: f"${number:,.2f}", "$12,500.50"),
    "no_cents": (lambda number: f"${number:,.2f}".removesuffix(".00"), "$12,500.50"),
    "francs": (lambda number: f"CHF {number:,.2f}".replace(",", "'"), "CHF 12'500.50"),
    "percent": (lambda number: f"{number:.2f}%", "12500.50%"),
    "whole": (lambda number: f"{number:.0f} kg", "12500.5 kg"),
    "euros": (lambda number: f"{number:,.2f} €".translate(EUROPEAN), "12.500,50 €"),
    "no_unit": (lambda number: f"{number:,.2f}".translate(EUROPEAN), "12.500,50"),
}


@pytest.mark.parametrize(("write", "written"), COLUMNS.values(), ids=COLUMNS)
def test_an_amount_is_written_as_in_training(tmp_path, write, written):
    numbers = np.random.default_rng(0).integers(400, 40_000, 120) / 4
    rows = [{"amount": write(number), "y": int(number > 5000)} for number in numbers]
    model = brief_model(write_csv(tmp_path / "t.csv", rows), target="y")

    answer = model.predict({"amount": 12500.5}, explain="reasons")
    assert answer["reasons"][0]["text"].startswith(f"amount is {written},")
    assert answer["warnings"][0]["message"].endswith(f" to {write(numbers.max())}")
    assert model.predict({"amount": written}, explain="values")["values"] == {"amount": 12500.5}


def test_values_are_those_that_the_answer_rests_on(model):
    record = {"sex": "M", "age": "?", "pclass": "3", "fare": "7.25"}
    values = model.predict(record, explain="values")["values"]
    read = {"sex": "male", "age": None, "pclass": 3, "fare": 7.25}
    assert values == {**read, "title": "Mr", "family": 0, "embarked": "S"}
    assert model.predict(values)["probability"] == model.predict(record)["probability"]

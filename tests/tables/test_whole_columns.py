"""Reading and writing whole columns at once gives what the rules for one value give."""

import csv
import io
import math
import random
from itertools import product

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from lifebelt.model.kinds.date import DateFeature, Dates
from lifebelt.model.kinds.feature import Spelling
from lifebelt.model.kinds.number import NumberFeature
from lifebelt.model.records.dates import read_date, read_time
from lifebelt.model.records.fields import Invalid
from lifebelt.model.records.missing import is_missing
from lifebelt.model.records.units import split_unit
from lifebelt.model.reporter import Reporter
from lifebelt.tables.cells import Cells
from lifebelt.tables.dates import read_dates, read_times
from lifebelt.tables.dialect import Dialect
from lifebelt.tables.parsing import parse_numbers, plain_amounts
from lifebelt.tables.table import Origin, Table
from lifebelt.tables.writing.text import write_delimited

DIGITS = ["0", "7", "007", "12.5", "12,5", "1,234", "1.234", "0,123", "1,234,567.89", "1.234,5"]
SLIPS = [*"+-=@()$€£%.,'\" \t\r\n\0\x1f\x85\xa0\u2212\u3000\uff0d\u0663e1|", "e-5", "A1", "9" * 60]


def nearly_amounts(units, count):
    """Well-written amounts, about half of them with a slip or two at any place."""
    draw = random.Random(0)
    for _ in range(count):
        sign, unit = draw.choice(["", "-", "-", "+"]), draw.choice(["", *units])
        digits, gap = draw.choice(DIGITS), draw.choice(["", " "])
        forms = [sign + unit + gap + digits, unit + sign + digits, sign + digits + gap + unit]
        text = draw.choice([*forms, f"({unit}{digits})"])
        for _ in range(draw.choice([0, 0, 1, 2])):
            place = draw.choice([0, len(text), draw.randint(0, len(text))])
            text = text[:place] + draw.choice(SLIPS) + text[place + draw.randint(0, 1) :]
        yield text


def guarded(text):
    """The rule: what starts like a formula gets an apostrophe, unless it is a wordless amount."""
    starts_like_a_formula = text[:1] in ("\t", "\r") or text.lstrip()[:1] in ("=", "+", "-", "@")
    amount = split_unit(text)
    is_amount = amount.marks_that_fit() and not any(c.isalpha() for c in amount.unit or "")
    return f"'{text}" if starts_like_a_formula and not is_amount else text


def written(texts, separator=",", rows_in_a_part=500):
    cells = Cells(pa.array(texts, pa.string()))
    table = Table(Origin("t", "row"), {"one": cells, "other": cells}, range(len(texts)))
    starts = range(0, len(texts), rows_in_a_part)
    stream = io.BytesIO()
    write_delimited([(table[at : at + rows_in_a_part], {}) for at in starts], stream, separator)
    _, *rows = csv.reader(io.StringIO(stream.getvalue().decode(), ""), delimiter=separator)
    return [one for one, _ in rows]


@pytest.mark.slow
@pytest.mark.parametrize(("separator", "rows_in_a_part"), [(",", 5000), ("\t", 100)])
def test_the_formula_guard_follows_its_rule(separator, rows_in_a_part):
    spaces = [character for character in map(chr, range(0x3100)) if character.isspace()]
    texts = [None, "", *(f"{space}=1" for space in spaces)]
    texts += nearly_amounts(["$", "€", "£", "%", "kg", "USD"], 20_000)
    assert written(texts, separator, rows_in_a_part) == [guarded(text or "") for text in texts]


def test_a_column_of_only_digits_and_signs_is_guarded_too():
    texts = ["".join(each) for size in range(5) for each in product("-.1", repeat=size)]
    assert written(texts, rows_in_a_part=1) == list(map(guarded, texts))


def test_formulas_get_an_apostrophe_and_amounts_do_not():
    formulas = ["=1+1", "-1+1", "+A1", "@SUM(A1)", " =1", "-5 kg", "-$5%", "-1\n=2", "-", "\tx"]
    others = ["-5", "+0.25", "-$1,234.50", "-1.234,50 €", "-12%", "-1.5e-05", "a=1", "Ж-1"]
    assert written(formulas + others) == [f"'{text}" for text in formulas] + others


def read_one(read, *arguments):
    try:
        return read(*arguments), None
    except Invalid as invalid:
        return math.nan, str(invalid)


@pytest.mark.sampled(7)
@pytest.mark.parametrize("mark", ".,")
@pytest.mark.parametrize("unit", [None, "$", "€", "%", "Rs.", "USD", "sq ft", "m2", "°C"])
def test_a_column_of_amounts_is_read_as_each_cell_is(mark, unit):
    field = NumberFeature(name="x", spelling=Spelling(unit=unit)).field()
    texts = [None, "", "NA", *nearly_amounts([unit or "", unit or "", "£"], 3000)]
    cells = Cells(pa.array(texts))
    numbers, reasons = parse_numbers(cells, field, Dialect(mark), Reporter())
    expected = [
        (math.nan, None) if is_missing(text) else read_one(field.read_written, text, mark)
        for text in texts
    ]
    np.testing.assert_array_equal(numbers, [number for number, _ in expected])
    assert reasons == {row: why for row, (_, why) in enumerate(expected) if why}
    assert np.isfinite(plain_amounts(cells, mark, unit)).sum() > len(texts) / 20


@pytest.mark.parametrize("kind", ["date", "date and time", "time"])
def test_a_column_of_dates_is_read_as_each_cell_is(kind):
    field = DateFeature(name="x", dates=Dates(kind=kind)).field()
    years = ["0000", "1969", "2023", "2024", "9999"]
    days = ["-01-01", "-02-29", "-12-31", "-13-01", "-04-31", "-00-00"]
    clocks = ["", " 00:00", "T23:59:59", " 24:00:00", "T12:60", " 23:59:60", "T01:02:03+02:00"]
    for text in [*map("".join, product(years, days, clocks)), "NaT", "today", 20240131]:
        values = ["", text, None, text]
        codes, refused = field.read_column(values, len(values))
        expected = [read_one(field.read, value) for value in values]
        np.testing.assert_array_equal(codes, [code for code, _ in expected])
        assert {row: str(why) for row, why in refused.items()} == {
            row: why for row, (_, why) in enumerate(expected) if why
        }


DAYS = [
    *("%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%m-%y", "%m/%d/%y"),
    *("%d %b %Y", "%d-%b-%y", "%d%b%Y", "%B %d, %Y", "%a, %d %b %Y", "%A %B %d %Y"),
]
CLOCKS = [
    *("%H:%M", "%H:%M:%S", "%I:%M %p", "%I:%M:%S%p EDT", "%H:%M:%SZ", "%H:%M:%S-05:30"),
    *("%H:%M:%S.%f", "%H:%M:%S.%f999+02", "%H:%M:%S.%f UTC", "%H:%M:%S.%f -0800"),
]


def written_moments(forms, count):
    draw = random.Random(0)
    moments = pd.to_datetime([draw.uniform(-1e9, 3e9) for _ in range(count)], unit="s")
    return [moment.strftime(draw.choice(forms)) for moment in moments]


def with_slips(texts):
    draw = random.Random(0)
    for text in texts:
        place = draw.randint(0, len(text))
        slip = draw.choice([*"001233469 -/.:,+TZ\n\u0663", "", "", "", "pm", "th"])
        yield text[:place] + slip + text[place + draw.randint(0, 1) :]


@pytest.mark.parametrize("order", ["day first", "month first", None])
def test_the_usual_dates_are_read_by_column_as_each_is_alone(order, monkeypatch):
    monkeypatch.setattr("lifebelt.tables.dates._SAMPLE", 10_000)
    timed = map("".join, product(DAYS, [" ", "T", ", "], CLOCKS))
    usual = written_moments([*DAYS, "%Y%m%d"], 500) + written_moments(list(timed), 1000)
    texts = [*usual, *with_slips(usual * 2)]
    seconds = read_dates(texts, 1940)[order]
    expected = np.array([read_date(text, order, 1940) for text in texts], np.float64)
    is_read = ~np.isnan(seconds)
    np.testing.assert_array_equal(seconds[is_read], expected[is_read])
    if order:
        np.testing.assert_array_equal(seconds[: len(usual)], expected[: len(usual)])


def test_the_usual_times_are_read_by_column_as_each_is_alone():
    usual = written_moments(CLOCKS, 1000)
    texts = [*usual, *with_slips(usual * 2)]
    seconds = read_times(texts)
    is_read = ~np.isnan(seconds)
    assert is_read[: len(usual)].all()
    assert seconds[is_read].tolist() == [read_time(texts[row]) for row in np.flatnonzero(is_read)]

import random
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from lifebelt.model.records.dates import date_part, read_date, read_iso_dates


@pytest.mark.parametrize(
    "form",
    [
        "%Y-%m-%d", "%Y/%m/%d", "%Y%m%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y %H:%M", "%d-%b-%y",
        "%d%b%Y", "%B %d, %Y", "%A, %d %B %Y", "%m/%d/%Y %I:%M:%S %p", "%Y-%m-%dT%H:%M:%SZ",
        "%a, %d %b %Y %H:%M:%S +0530", "%Y-%m-%d %H:%M:%S UTC", "%b-%Y", "%Y-%m",
        "%Y %b",
    ],
)  # fmt: skip
def test_dates_and_their_parts_agree_with_the_standard_library(form):
    draw = random.Random(0)
    moments = [datetime(1969, 1, 1) + timedelta(seconds=draw.randrange(2**31)) for _ in range(200)]
    for text in (moment.strftime(form) for moment in moments):
        parsed = datetime.strptime(text, form.replace("+0530", "%z"))
        parsed = parsed.astimezone(UTC) if parsed.tzinfo else parsed.replace(tzinfo=UTC)
        seconds = read_date(text, "month first" if form.startswith("%m") else "day first")
        assert seconds == parsed.timestamp()
        parts = [date_part(seconds, part) for part in ("month", "weekday", "hour")]
        assert parts == [parsed.month - 1, parsed.weekday(), parsed.hour]


@pytest.mark.parametrize(
    ("text", "month"), [("2024 Q1", 1), ("2024Q2", 4), ("2024-Q3", 7), ("Q4 2024", 10)]
)
def test_a_quarter_is_its_first_day(text, month):
    assert read_date(text, None) == datetime(2024, month, 1, tzinfo=UTC).timestamp()


def test_one_date_has_the_month_that_it_has_in_a_column():
    seconds = np.append(np.random.default_rng(0).uniform(-6e10, 3e12, 2000), [np.nan, -0.5, 0])
    alone = [date_part(each, "month") for each in seconds.tolist()]
    np.testing.assert_array_equal(alone, date_part(seconds, "month"))


@pytest.mark.parametrize("odd", ["2024-01-31\n", "\n", "2024-01", "today", "2024-02-30", 20240131])
def test_only_plain_iso_dates_are_read_as_a_column(odd):
    plain = ["1970-01-02", None, "1970-01-01T00:01", "1970-01-01 00:00:09"]
    np.testing.assert_array_equal(read_iso_dates(plain), [86_400, np.nan, 60, 9])
    assert read_iso_dates([*plain, odd]) is None

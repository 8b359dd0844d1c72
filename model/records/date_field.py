"""The field of a date, or of a time of day."""

import math
from typing import Any

from lifebelt.model.records.dates import DAY, orders_that_fit, read_date, read_time
from lifebelt.model.records.fields import Field, Invalid
from lifebelt.model.records.numbers import is_missing
from lifebelt.model.schema import Dates, Feature
from lifebelt.model.wording import as_text

_ISO_EXAMPLES = {"date": "2024-01-31", "date and time": "2024-01-31T14:30:00", "time": "14:30"}
_ORDER_EXAMPLES = {"day first": "31/01/2024", "month first": "01/31/2024"}
_JSON_FORMATS = {"date": "date", "date and time": "date-time", "time": "time"}


class DateField(Field):
    def __init__(self, feature: Feature, dates: Dates) -> None:
        super().__init__(feature.name)
        self.order = feature.spelling.day_order
        self.dates = dates

    def read(self, value: Any) -> float:
        if is_missing(value):
            return math.nan
        # A number may be a date such as 20240131.
        text = as_text(value) if isinstance(value, str | int | float) else ""
        seconds = read_time(text) if self.dates.kind == "time" else read_date(text, self.order)
        if seconds is None:
            raise Invalid("date", self._rule(text), value)
        return seconds // DAY * DAY if self.dates.kind == "date" else seconds

    def json_schema(self) -> dict[str, Any]:
        return {"type": "string", "format": _JSON_FORMATS[self.dates.kind]}

    def _rule(self, text: str) -> str:
        rule = f"must be a {self.dates.kind} such as {_ISO_EXAMPLES[self.dates.kind]}"
        if self.order:
            return f"{rule} or, {self.order} as in training, {_ORDER_EXAMPLES[self.order]}"
        if len(orders_that_fit(text)) > 1:
            return f"{rule}, in which the day cannot be taken for the month"
        return rule

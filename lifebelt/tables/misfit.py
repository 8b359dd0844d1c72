"""Stops a table that does not fit the model, since its answers would be wrong and look right."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress

from lifebelt.model.errors import LifebeltError
from lifebelt.model.kinds.category import CategoryField
from lifebelt.model.records.encoder import Encoder
from lifebelt.model.records.fields import Invalid
from lifebelt.model.records.names import LIKELY_SLIP, nearest
from lifebelt.model.reporter import Reporter
from lifebelt.model.values import UNKNOWN
from lifebelt.model.wording import as_text, excerpt, listing
from lifebelt.tables.cells import Cell, Percent
from lifebelt.tables.lookahead import held_until
from lifebelt.tables.reading.prediction_log import LOGGED_MODEL
from lifebelt.tables.records import FILLED, WarningCounts
from lifebelt.tables.table import UTF_8, Table

_CHANCE = 1e-5  # at most, that rows drawn as training's were are stopped
# New values come in runs, such as one new shop's rows, so a few rows of them prove nothing.
_LEAST_UNSEEN_SHARE, _LEAST_FRACTION_SHARE = 0.25, 0.001
_MOST_ODD_SHARE = 0.75  # past this, odd values are too usual to show anything
_VALUES_SHOWN = 5
# Clean rows have a few values beyond training's range, and about as many unseen as it predicts.
_USUAL_SHARE, _UNSEEN_MARGIN, _WARNING_CHANCE = 0.01, 1.25, 0.05


class MisfitError(LifebeltError):
    """The table as a whole is at fault, and not one of its rows."""


class FitCheck:
    """Judges one table as a whole. A value is *odd* if it is unseen, or a fraction for a %.

    A prediction log always passes: it cannot be edited, and holds what callers really sent.
    """

    def __init__(
        self, encoder: Encoder, odd_shares: Mapping[str, float], reporter: Reporter
    ) -> None:
        self._encoder = encoder
        self._reporter = reporter
        self._odd_shares = odd_shares
        self._expected = {name: p for name, p in odd_shares.items() if p <= _MOST_ODD_SHARE}
        self._rows: dict[str, Counter[bool | None]] = defaultdict(Counter)  # by field, and if odd
        self._examples: dict[str, dict[str, None]] = defaultdict(dict)
        self._names: dict[str | None, list[str]] = {}  # of the columns, by role

    def check(self, table: Table) -> None:
        list(self._counted([table]))

    def checked(self, chunks: Iterable[Table]) -> Iterator[Table]:
        """The same chunks. While the rows so far do not fit, none is passed on."""
        return held_until(lambda chunk: not self._problem(chunk), self._counted(chunks))

    def report_warnings(self, counts: WarningCounts, rows: int) -> None:
        """As many unusual values as clean `rows` would have get only a note."""
        for (field, what), count in counts.items():
            text = f"{excerpt(field)} {what} in {count:,} of {rows:,} rows."
            share = _USUAL_SHARE
            if isinstance(self._encoder.fields.get(field), CategoryField):
                share += _UNSEEN_MARGIN * self._odd_shares.get(field, 0)
            if what == FILLED:
                self._reporter.warn(f"{text} Check why they lack it.")
            elif count > share * rows and _is_rare(count, rows - count, share, _WARNING_CHANCE):
                advice = "Check its unit and spelling. If the values are right, train on such rows."
                self._reporter.warn(f"{text} {advice}")
            else:
                self._reporter.note(text)

    def _counted(self, chunks: Iterable[Table]) -> Iterator[Table]:
        problem = None
        for chunk in chunks:
            self._count(chunk)
            problem = self._problem(chunk)
            if problem and self._absent() and not chunk.origin.gains_columns:
                break
            yield chunk
        if problem:
            raise MisfitError(problem)
        if absent := self._absent():
            self._reporter.warn(f"No row gives these features: {listing(absent)}.")

    def _count(self, chunk: Table) -> None:
        self._names = defaultdict(list)
        for name in chunk.columns:
            self._names[self._encoder.role_of(name)].append(name)
        for field in self._expected.keys() & self._names.keys():
            column = chunk.columns[self._names[field][0]].factored()
            rows, examples = self._rows[field], self._examples[field]
            for cell, count in zip(column.distinct, column.counts(), strict=True):
                is_odd = self._is_odd(field, cell)
                rows[is_odd] += count
                if is_odd and count and len(examples) < _VALUES_SHOWN:
                    examples[as_text(cell)] = None

    def _is_odd(self, field: str, cell: Cell) -> bool | None:
        """None for a cell that shows nothing either way, such as a blank."""
        reader = self._encoder.fields[field]
        with suppress(Invalid, ValueError):
            if isinstance(reader, CategoryField):
                code = reader.read(cell)
                return None if math.isnan(code) else code == UNKNOWN
            if isinstance(cell, Percent) or "%" in (text := as_text(cell)):
                return False
            number = float(text.replace(",", "."))
            return number <= 1 if number > 0 else None
        return None

    def _absent(self) -> list[str]:
        derived = self._encoder.preset.derived
        return [
            each.name
            for each in self._encoder.schema.record_fields
            if self._names.keys().isdisjoint([each.name, *derived.get(each.name, ())])
        ]

    def _problem(self, chunk: Table) -> str | None:
        if LOGGED_MODEL in chunk.columns:
            return None
        absent, unused = self._absent(), self._names.get(None, [])
        # The passengers name the few features that they require, and published tables lack others.
        are_optional = any(each.required for each in self._encoder.schema.features)
        if any(not are_optional or nearest(name, unused, LIKELY_SLIP) for name in absent):
            return (
                f"{chunk.name} has no column for these features: {listing(absent)}. "
                + (f"The model does not use its columns {listing(unused)}. " if unused else "")
                + "Rename or add each. To score without a feature, add an empty column for it."
            )
        for field, share in self._expected.items():
            is_category = isinstance(self._encoder.fields[field], CategoryField)
            odd, usual = self._rows[field][True], self._rows[field][False]
            least = _LEAST_UNSEEN_SHARE if is_category else _LEAST_FRACTION_SHARE
            if usual < (odd + usual) * (1 - share) / 2 and _is_rare(odd, usual, max(share, least)):
                column = f"{chunk.name}: the column {excerpt(self._names[field][0])}"
                examples = listing(self._examples[field])
                found = f"in {odd:,} of {odd + usual:,} rows, such as {examples}"
                if is_category:
                    return f"{column} has unknown values {found}. {self._advice(field, chunk)}"
                return (
                    f"{column} looks like fractions {found}, but training had it in %. If 0.25 "
                    "means 25%, multiply the column by 100. If it means 0.25%, write it with the %."
                )
        return None

    def _advice(self, field: str, chunk: Table) -> str:
        feature = self._encoder.schema.feature(field)
        advice = (
            f"The model's values are {feature.seen_in_words()}. Write them as training did. If "
            "they are new, train again, or empty the column to score without it."
        )
        if (encoding := chunk.origin.encoding) != UTF_8:
            option = self._reporter.option("encoding")
            advice += f" The file was read as {encoding}: if that is wrong, give {option}."
        return advice


def _is_rare(odd: int, usual: int, share: float, chance: float = _CHANCE) -> bool:
    """Whether so many odd rows, where `share` is expected, are beyond chance: Chernoff's bound."""
    rows = odd + usual
    sides = ((odd, share), (usual, 1 - share))
    return sum(n * math.log(n / (rows * p)) for n, p in sides if n) > -math.log(chance)

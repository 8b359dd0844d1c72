"""Records to a matrix. Training, files, DataFrames, /predict and /v2 all come through here."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lifebelt.model.records.batch import Batch
from lifebelt.model.records.columns import Column, as_values
from lifebelt.model.records.fields import Id, Invalid, read_id
from lifebelt.model.records.filling import Filler
from lifebelt.model.records.findings import (
    BatchFindings,
    Codes,
    Elements,
    Findings,
    RecordFindings,
    Refused,
    missing,
)
from lifebelt.model.records.missing import MissingWords
from lifebelt.model.records.names import NameIndex, fold
from lifebelt.model.records.preset import Preset
from lifebelt.model.schema import Schema
from lifebelt.model.values import Floats
from lifebelt.model.wording import excerpt

Record = dict[str, Any]

WHOLE_TABLE = "holds a whole table, not a row; give an array of objects (pandas: orient='records')"
MAX_PROBLEMS = 20  # the most that an error lists

# Each known name has a *role*: the name of the field that it gives, or one of these two.
# They start with a NUL so that they cannot clash with a field's name.
ID = "\0id"
IGNORED = "\0ignored"

_NAMELESS = re.compile(r"(Unnamed: \d+)?")  # as pandas and csv call a column with no name


class WrongName(Exception):
    """A column's name is unknown, or means the same as an earlier one."""

    def __init__(self, name: str, kind: str, message: str) -> None:
        super().__init__(message)
        self.name = name
        self.kind = kind


class Encoder:
    def __init__(self, schema: Schema, preset: Preset) -> None:
        self.schema = schema
        self.preset = preset
        self.fields = {each.name: each for each in preset.fields(schema)}
        self.places = schema.places()
        self._inputs = schema.inputs()
        own = schema.own_inputs()
        features = {feature.name: feature for feature in schema.features}
        self._fillers = [Filler(features[name], own) for name in own]
        if schema.time:
            self._fillers.append(Filler(schema.time, own))
        self._inputs_of: dict[str, list[int]] = defaultdict(list)
        for place, each in enumerate(self._inputs):
            self._inputs_of[each.name].append(place)
        self._has_parts = any(each.part for each in self._inputs)
        self._missing = MissingWords(schema.missing) if schema.missing else None
        self._all_missing = dict.fromkeys(self.fields, math.nan)

        ignored = (*schema.ignored, *preset.ignored, schema.target)
        # A table's own "id" column may hold anything, since the model ignores it.
        self._takes_any_id = "id" in map(fold, ignored)
        roles = {name: ID if fold(name) == "id" else IGNORED for name in ignored}
        taken = set(map(fold, self.fields))
        roles |= {name: ID for name in preset.id_names if fold(name) not in taken}
        roles |= {**preset.aliases, **{name: name for name in self.fields}}
        self.roles = NameIndex(roles)

    def role_of(self, name: str) -> str | None:
        """The field that `name` gives, `ID`, `IGNORED`, or None when it is unknown."""
        return self.roles.find(name) or (IGNORED if _NAMELESS.fullmatch(name) else None)

    def names_by_role(self, names: Iterable[str]) -> dict[str, str]:
        """The names that are not ignored. Raises `WrongName` for an unknown or doubled one."""
        by_role = {}
        for name in names:
            role = self.role_of(name)
            if role is None:
                raise WrongName(name, "unknown_field", self.unknown_field_message(name))
            if role in by_role:
                raise WrongName(name, "duplicate_field", "is given twice; keep one")
            if role is not IGNORED:
                by_role[role] = name
        return by_role

    def unknown_field_message(self, name: str) -> str:
        close = self.roles.nearest(name)
        return f"unknown field; the nearest known one is {excerpt(close)}"

    def encode_records(self, records: Sequence[Any]) -> Batch:
        """Encodes parsed JSON. Errors are not raised, but kept in the batch's findings."""
        if len(records) == 1 and isinstance(records[0], dict):
            try:
                return self._encode_valid_record(records[0])
            except (Invalid, Refused):
                pass  # encode it again as a batch, which collects all the reasons
        findings = BatchFindings()
        if len(records) == 1 and holds_a_table(records[0]):
            findings.refuse_row(0, None, "record_type", WHOLE_TABLE)
            return self.encode_columns({}, 1, findings)
        columns = self._regular_columns(records)
        if columns is None:
            columns = self._irregular_columns(records, findings)
        return self.encode_columns(columns, len(records), findings)

    def encode_named_columns(self, columns: Sequence[tuple[str, Column]], rows: int) -> Batch:
        """Columns under the names that a user gave them. May raise `WrongName`."""
        names = self.names_by_role(name for name, _ in columns)
        by_name = dict(columns)
        by_role = {role: by_name[name] for role, name in names.items()}
        return self.encode_columns(by_role, rows, BatchFindings())

    def encode_columns(
        self,
        columns: Mapping[str, Column],
        rows: int,
        findings: BatchFindings,
        most_problems: int = MAX_PROBLEMS,
    ) -> Batch:
        """`columns` is keyed by role. Problems past the first `most_problems` may go unreported."""
        if words := self._missing:
            columns = {r: each if r is ID else words.blanked(each) for r, each in columns.items()}
        codes = dict.fromkeys(self.fields, np.full(rows, np.nan))
        for name in self.fields:
            if name in columns:
                codes[name], refused = self.fields[name].read_column(columns[name], most_problems)
                for row, invalid in refused.items():
                    findings.refuse_row(row, name, invalid.kind, invalid)
        ids = self._read_ids(columns[ID], findings) if ID in columns else None
        # Transposed, so that each feature's codes lie together for the scorer.
        matrix = np.array(self._complete(codes, findings)).T
        return Batch(matrix, findings, ids, codes, columns)

    def unfilled(self, batch: Batch) -> Floats:
        """The batch's matrix, with NaN in place of each imputed value."""
        filled = batch.findings.filled()
        if not filled:
            return batch.matrix
        matrix = batch.matrix.copy()
        for name, rows in filled.items():
            for place in self._inputs_of.get(name, ()):
                matrix[rows, place] = np.nan
        return matrix

    def encode_codes(self, sent: Codes) -> tuple[Floats, NDArray[np.intp]]:
        """From a column of codes for each field: the matrix, and the rows that a rule refuses."""
        findings = BatchFindings()
        return np.array(self._complete(sent, findings)).T, findings.refused_rows()

    def _encode_valid_record(self, record: Record) -> Batch:
        """The fast path for one record, on plain floats. Raises at the first error."""
        codes: Codes = {}
        given = {}
        exact_roles = self.roles.meanings
        for name, value in record.items():
            role = exact_roles.get(name) or self.role_of(name)
            if role is None or role in codes:
                raise Refused
            if role is ID:
                codes[role] = read_id(value)
            elif role is not IGNORED:
                if self._missing and value in self._missing:
                    value = None
                codes[role] = self.fields[role].read(value)
                given[role] = (value,)
        record_id = codes.pop(ID, None)
        findings = RecordFindings()
        sent = self._all_missing | codes
        matrix = np.array([self._complete(sent, findings)])
        return Batch(matrix, findings, [record_id], sent, given)

    def _complete(self, sent: Codes, findings: Findings) -> list[Elements]:
        """Runs the preset's step, then imputes. Returns the codes of each of the trees' inputs."""
        codes = sent.copy()
        self.preset.apply_rules(codes, findings)
        filled = {filler.name: filler.complete(codes, findings) for filler in self._fillers}
        if cost := self.schema.cost:
            name = cost.amount.name
            warning = f"not given; the threshold is that of the median, {cost.median:.6g}"
            findings.fill(missing(filled.get(name, codes[name])), name, warning, imputed=False)
        if not self._has_parts:
            return list(filled.values())
        return [each.code(filled) for each in self._inputs]

    def _read_ids(self, values: Column, findings: BatchFindings) -> list[Id]:
        ids: list[Id] = [None] * len(values)
        for row, value in enumerate(as_values(values)):
            try:
                ids[row] = read_id(value)
            except Invalid as invalid:
                if not self._takes_any_id:
                    findings.refuse_row(row, "id", invalid.kind, invalid.with_traceback(None))
        return ids

    def _regular_columns(self, records: Sequence[Any]) -> dict[str, Column] | None:
        """Columns by role, if the records give only known names and spell each in one way."""
        if set(map(type, records)) != {dict}:
            return None
        try:
            names = self.names_by_role(set().union(*records))
        except WrongName:
            return None
        return {role: [record.get(name) for record in records] for role, name in names.items()}

    def _irregular_columns(
        self, records: Sequence[Any], findings: BatchFindings
    ) -> dict[str, Column]:
        """Columns by role, from records whose names are respelt, doubled or unknown."""
        columns: dict[str, Any] = defaultdict(lambda: [None] * len(records))
        role_of = cache(self.role_of)
        unknown = 0
        for row, record in enumerate(records):
            if not isinstance(record, dict):
                message = f"a record must be a JSON object; got {excerpt(record)}"
                if isinstance(record, list):
                    message += " (pandas: orient='records')"
                findings.refuse_row(row, None, "record_type", message)
                continue
            for name, value in record.items():
                role = role_of(name)
                if role is None:
                    unknown += 1
                    if unknown <= MAX_PROBLEMS:
                        message = self.unknown_field_message(name)
                        findings.refuse_row(row, name, "unknown_field", message)
                elif role is IGNORED or value is None:
                    continue
                elif columns[role][row] is None:
                    columns[role][row] = value
                elif not _same_value(columns[role][row], value):
                    message = "is given twice, with different values; keep one"
                    findings.refuse_row(row, name, "duplicate_field", message)
        return dict(columns)


def holds_a_table(value: object) -> bool:
    """Whether an object is a whole table, as pandas' `to_json` writes one by default."""
    if not isinstance(value, dict) or not value:
        return False
    return all(isinstance(cell, dict | list) for cell in value.values())


def _same_value(one: object, other: object) -> bool:
    return one == other and isinstance(one, bool) == isinstance(other, bool)

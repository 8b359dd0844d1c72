"""The table of `--reasons`, which gives each feature a code and a phrase."""

from collections.abc import Iterator, Sequence

from lifebelt.model.errors import LifebeltError
from lifebelt.model.records.names import NameIndex
from lifebelt.model.reporter import Reporter
from lifebelt.model.schema import CodedFeatures, Schema
from lifebelt.model.wording import excerpt, listing
from lifebelt.tables.reading import DataSource
from lifebelt.tables.table import COLUMNS_LISTED, Table
from lifebelt.training.options import TrainingOptions

_COLUMNS = ("feature", "code", "text")
_LONGEST_CELL = 1000  # characters, since an answer repeats them for each record


def with_reason_codes(schema: Schema, options: TrainingOptions, reporter: Reporter) -> Schema:
    """Stops unless each feature has a code, since a reason with none could not be given."""
    if options.reasons is not None:
        # Not by DATA's encoding: this file is typed by hand, and seldom comes from the same place.
        table = DataSource(options.reasons).read(_COLUMNS, reporter)
        codes = _read_codes(table, schema)
        source, fix = table.name, "Add a line for each feature"
    elif options.inherited.reason_codes:
        codes = list(_still_used(options.inherited.reason_codes, schema))
        source = "The earlier model"
        fix = f"Give {reporter.option('reasons')} with a line for each feature"
    else:
        return schema
    coded = {name for each in codes for name in each.features}
    if lacking := [name for name in schema.names if name not in coded]:
        names = listing(map(excerpt, lacking), COLUMNS_LISTED)
        raise LifebeltError(f"{source} has no reason code for {names}. {fix}.")
    return schema.model_copy(update={"reason_codes": tuple(codes)})


def _read_codes(table: Table, schema: Schema) -> list[CodedFeatures]:
    features = NameIndex.of(schema.names)
    codes: dict[str, str] = {}  # by feature
    texts: dict[str, str] = {}  # by code
    lines = zip(*(_cells(table, column) for column in _COLUMNS), strict=True)
    for row, (name, code, text) in enumerate(lines):
        feature = features.find(name)
        if feature is None:
            raise table.error(row, None, _no_feature(name, schema))
        if codes.setdefault(feature, code) != code:
            fault = f"{excerpt(feature)} already has the code {excerpt(codes[feature])}"
            raise table.error(row, None, f"{fault}. Keep one line for each feature")
        if texts.setdefault(code, text) != text:
            fault = f"the code {excerpt(code)} already has the text {excerpt(texts[code])}"
            raise table.error(row, None, f"{fault}. Give the same text, or another code")
    return [
        CodedFeatures(code=code, text=text, features=tuple(f for f in codes if codes[f] == code))
        for code, text in texts.items()
    ]


def _cells(table: Table, wanted: str) -> list[str]:
    """A column's texts, each on one line."""
    column = table.find_column(wanted)
    cells = [" ".join((text or "").split()) for text in table.columns[column].texts()]
    for row, cell in enumerate(cells):
        if not cell:
            raise table.error(row, column, "is blank. Each line needs a feature, a code and a text")
        if len(cell) > _LONGEST_CELL:
            raise table.error(row, column, f"is over {_LONGEST_CELL:,} characters. Shorten it")
    return cells


def _no_feature(name: str, schema: Schema) -> str:
    if NameIndex.of(schema.ignored).find(name):
        return f"{excerpt(name)} is left out of the model, so it is no reason. Remove the line"
    return f"{excerpt(name)} is no feature. They are {listing(schema.names, COLUMNS_LISTED)}"


def _still_used(codes: Sequence[CodedFeatures], schema: Schema) -> Iterator[CodedFeatures]:
    """An earlier model's codes, without the features that this one lacks."""
    names = NameIndex.of(schema.names)
    for each in codes:
        if features := tuple(filter(None, map(names.find, each.features))):
            yield each.model_copy(update={"features": features})

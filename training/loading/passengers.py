"""All that training knows of Titanic passengers: the bundled rows, and their fill-in values."""

from pathlib import Path

from lifebelt.model.errors import LifebeltError
from lifebelt.model.kinds.number import GroupFill
from lifebelt.model.passengers import CLASS, DRAFT, FARE, PASSENGERS
from lifebelt.model.presets import encoder_for
from lifebelt.model.reporter import Reporter
from lifebelt.model.schema import Schema
from lifebelt.model.values import Floats
from lifebelt.tables.dialect import Dialect
from lifebelt.tables.reading import DataSource
from lifebelt.training.kinds import fit_feature, typical
from lifebelt.training.loading.labelled import check_size, keep_labelled, with_typed_outcomes
from lifebelt.training.loading.prepare import Encoded, Roles, prepare
from lifebelt.training.loading.selection import Selection, select_rows

BUNDLED = str(Path(__file__).parent.parent / "data" / "passengers.csv")
REFERENCE_TEST_ROWS = 100  # the published study tests on the last hundred


def load_passengers(source: DataSource, selection: Selection, reporter: Reporter) -> Encoded:
    names = encoder_for(DRAFT).roles.meanings
    table = select_rows(source, names, DRAFT.target, DRAFT, selection, reporter).table
    try:
        table.find_column(DRAFT.target)
    except LifebeltError as error:
        target = reporter.option("target")
        hint = f"Without {target}, it must be a passenger table; name your outcome with {target}."
        raise LifebeltError(f"{error} {hint}") from None
    table, labels = keep_labelled(table, DRAFT, reporter)
    check_size(labels, table.name)
    # Prepared twice: to find the fill-in values, and then to use them.
    roles, dialect = Roles(DRAFT.target), Dialect.of(source.reading)
    schema = _fit_schema(prepare(table, DRAFT, roles, dialect, reporter).data.matrix)
    return prepare(table, with_typed_outcomes(schema, table, labels), roles, dialect, Reporter())


def _fit_schema(matrix: Floats) -> Schema:
    """Unlike other tables' features, a fare or a port is filled in even if training lacks some."""
    codes = DRAFT.codes(matrix)
    features = []
    for draft in DRAFT.features:
        feature = fit_feature(draft, codes[draft.name])
        if draft.name == "fare":
            feature = feature.model_copy(update={"fill": None, "fill_by": _fares_by_class(codes)})
        elif draft.name == "embarked":
            feature = feature.model_copy(update={"fill": typical(draft, codes["embarked"]) or "S"})
        elif draft.name in PASSENGERS.derived:
            feature = feature.model_copy(update={"fill": None})
        features.append(feature)
    return DRAFT.model_copy(update={"features": tuple(features)})


def _fares_by_class(codes: dict[str, Floats]) -> GroupFill:
    overall = typical(FARE, codes["fare"]) or 0
    values = []
    for code in range(len(CLASS.categories)):
        median = typical(FARE, codes["fare"][codes["pclass"] == code])
        values.append(float(overall if median is None else median))
    return GroupFill(feature="pclass", label="class", values=tuple(values))

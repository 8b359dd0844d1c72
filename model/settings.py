"""How a model was trained, as far as its file shows. Retraining starts from this."""

from collections.abc import Mapping
from typing import Any

from lifebelt.model.file import ModelFile
from lifebelt.model.kinds.category import CategoryFeature
from lifebelt.model.kinds.feature import Spelling
from lifebelt.model.schema import CodedFeatures, Schema
from lifebelt.model.values import Frozen
from lifebelt.model.wording import as_text

SUFFIX = ".settings.json"  # follows the model's id, in a prediction log's folder


class TrainingSettings(Frozen):
    model: str  # its id
    options: dict[str, Any]  # by their names in `lifebelt.train`
    unknown: tuple[str, ...] = ()  # the options that the file cannot show
    identifier: str | None = None
    negative: str | None = None
    spellings: Mapping[str, Spelling] = {}  # by field
    reason_codes: tuple[CodedFeatures, ...] = ()


def settings_of(model: str, file: ModelFile) -> TrainingSettings:
    schema = file.record_schema
    options, unknown = (file.options, []) if file.options else _recovered(file)
    return TrainingSettings(
        model=model,
        options=options,
        unknown=tuple(unknown),
        identifier=schema.identifier,
        negative=schema.negative,
        spellings={each.name: each.spelling for each in schema.record_fields},
        reason_codes=schema.reason_codes,
    )


def options_in(schema: Schema) -> dict[str, Any]:
    """The options that a schema shows, whether the user gave them or training chose them."""
    directions = {
        direction: [f.name for f in schema.features if getattr(f, "monotone", None) == direction]
        for direction in ("increasing", "decreasing")
    }
    if schema.kind == "passengers":
        return directions
    fields = {each.name for each in schema.record_fields}
    return directions | {
        "target": schema.target,
        "positive": schema.positive,
        "drop": sorted({*schema.ignored, *fields} - set(schema.names)),
        "types": {each.name: each.kind for each in schema.features},
        "order": {
            each.name: list(map(as_text, each.categories))
            for each in schema.features
            if isinstance(each, CategoryFeature) and (each.ordered or each.monotone)
        },
        "missing": list(schema.missing),
        "group": schema.group,
        "time": schema.time.name if schema.time else schema.time_column,
        "weight": schema.weight,
        "cost": schema.cost and schema.cost.amount.name,
        "false_alarm_cost": schema.cost and schema.cost.false_alarm,
    }


def _recovered(file: ModelFile) -> tuple[dict[str, Any], list[str]]:
    """For a file that holds no options: an older one, or an imported model's."""
    schema, provenance = file.record_schema, file.provenance
    options = options_in(schema)
    options |= {"name": file.name, "seed": provenance.seed, "tune": provenance.tuned}
    options |= {"favourable": schema.favourable}
    unknown = ["parameters"]
    if not schema.cost:
        options |= {"beta": file.beta, "threshold": file.threshold}
        if file.threshold is not None and not provenance.imported:
            unknown.append("flag_rate")  # which may be what picked that threshold
    if schema.kind == "passengers":
        return options, unknown
    if provenance.imported or file.format < 3:
        unknown += [role for role in ("group", "time") if not options[role]]
    if provenance.imported:
        unknown.append("weight")
    elif not schema.weight and file.metrics and isinstance(file.metrics.confusion.tp, float):
        options["true_rate"] = file.metrics.observed_rate  # nothing else weighs rows with no column
    if provenance.positives is None:  # imported without labels, so its target's name is made up
        del options["target"]
        unknown.append("target")
    return options, unknown

"""Settles training's options: an earlier model's, overruled by those that the user gave."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from lifebelt.model.errors import LifebeltError, OptionError
from lifebelt.model.kinds.feature import Spelling
from lifebelt.model.options import as_list
from lifebelt.model.predictor import Predictor
from lifebelt.model.records.names import NameIndex
from lifebelt.model.reporter import Reporter
from lifebelt.model.settings import TrainingSettings, settings_of
from lifebelt.model.wording import as_text, listing
from lifebelt.tables.reading.log_settings import served_settings
from lifebelt.training.options import Inherited, TrainingOptions

_COST_RULE = ("cost", "false_alarm_cost")
# By option: the stored ones that give way to it, since they would contradict it.
_OVERRULES = {
    "threshold": ("flag_rate", *_COST_RULE),
    "flag_rate": ("threshold", *_COST_RULE),
    "beta": _COST_RULE,
    "cost": ("beta", "threshold", "flag_rate"),
    "weight": ("true_rate",),
    "true_rate": ("weight",),
}
_ROLES = ("group", "time", "weight")
_LISTS = ("drop", "increasing", "decreasing")  # of columns


def settle_options(
    arguments: Mapping[str, Any], data: object, like: Predictor | None, reporter: Reporter
) -> TrainingOptions:
    """An argument of None was not given. An empty text unsets the earlier model's option."""
    given = {
        name: arguments[name]
        for name in TrainingOptions.model_fields
        if arguments.get(name) is not None
    }
    served = served_settings(Path(data), reporter) if isinstance(data, str | os.PathLike) else None
    settings = settings_of(like.id, like.file) if like else served
    if settings is None:
        return TrainingOptions(**given)

    unset = [name for name, value in given.items() if isinstance(value, str) and not value]
    unset += [name for name, value in given.items() if _is_one_empty_text(value)]
    given = {name: value for name, value in given.items() if name not in unset}
    given |= {name: as_list(given[name]) for name in given.keys() & _LISTS}
    stored = _still_in_force(settings, given, unset)
    if "target" in settings.unknown and "target" not in given:
        raise OptionError("target", f"is needed, since model {settings.model} had none at import")
    if data is None and "target" in stored:
        raise OptionError("like", "needs DATA, the table to train on")

    kinds, left_out = stored.pop("types", {}), stored.pop("drop", [])
    left_out = [*left_out, *filter(None, [settings.options.get("target")])]
    left_out += served.options.get("drop", []) if served else []
    inherited = Inherited(
        kinds=kinds,
        orders=stored.pop("order", {}),
        left_out=left_out,
        roles=[role for role in _ROLES if role in stored],
        identifier=settings.identifier,
        negative=settings.negative,
        positive=stored.get("positive"),
        spellings=served.spellings if served else _for_another_table(settings.spellings),
        reason_codes=() if "reasons" in unset else settings.reason_codes,
    )
    options = TrainingOptions(**stored, **given, inherited=inherited)
    which = "" if like else ", the latest to serve this log"
    reporter.note(f"Starting from the settings of model {settings.model}{which}.")
    if unknown := [name for name in settings.unknown if name not in (*given, *unset)]:
        reporter.warn(
            f"The file of model {settings.model} does not show whether it was trained with "
            f"{listing(map(reporter.option, unknown))}. Give again any that it had."
        )
    return options


def _for_another_table(spellings: Mapping[str, Spelling]) -> dict[str, Spelling]:
    """Unlike a log's, its bare numbers may be in another unit, and its 1.234 may not be 1234."""
    unknown = {"unit": None, "grouped": False}
    return {name: each.model_copy(update=unknown) for name, each in spellings.items()}


def _is_one_empty_text(value: object) -> bool:
    """As a flag that repeats gives it."""
    return isinstance(value, list) and [each for each in value if isinstance(each, str)] == [""]


def _still_in_force(
    settings: TrainingSettings, given: Mapping[str, Any], unset: Sequence[str]
) -> dict[str, Any]:
    if strange := settings.options.keys() - TrainingOptions.model_fields.keys():
        raise LifebeltError(
            f"Model {settings.model} was trained with options that this Lifebelt does not have: "
            f"{listing(sorted(strange))}. Upgrade Lifebelt."
        )
    gone = {*given, *unset} - {"drop", "types"}  # those two overrule column by column
    gone -= given.keys() & {"order"}  # as does this
    gone |= {other for name in given for other in _OVERRULES.get(name, ())}
    gone |= set(_COST_RULE) if "cost" in unset else set()
    gone |= set() if "labels" in given else {"label_time"}
    stored = {
        name: value
        for name, value in settings.options.items()
        if name not in gone and value is not None
    }

    def named_by(*options: str) -> NameIndex:
        return NameIndex.of(
            [as_text(each) for name in options for each in as_list(given.get(name))]
        )

    has_new_use = named_by("drop", "increasing", "decreasing", "target", *_ROLES)
    for direction in stored.keys() & {"increasing", "decreasing"}:
        stored[direction] = [name for name in stored[direction] if not has_new_use.find(name)]
    told = TrainingOptions(types=given.get("types", {}), order=given.get("order", {}))
    has_kind = NameIndex.of([*told.types, *told.order])
    for role in stored.keys() & set(_ROLES):
        if has_kind.find(stored[role]):
            del stored[role]
    return stored

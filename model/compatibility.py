"""What a new model would change for the callers of an old one."""

from lifebelt.model.kinds.feature import Feature
from lifebelt.model.predictor import Predictor
from lifebelt.model.records.missing import MissingWords
from lifebelt.model.records.numbers import POINT
from lifebelt.model.records.units import same_unit
from lifebelt.model.wording import excerpt, listing


def breaking_changes(old: Predictor, new: Predictor) -> list[str]:
    """Each way in which a request that worked would now be refused, or mean something else."""
    found = []
    accepted = old.encoder.roles.meanings
    if refused := [name for name in accepted if new.encoder.role_of(name) is None]:
        found.append(f"it does not know the fields {listing(refused)}")
    before = {feature.name: feature for feature in old.schema.record_fields}
    required, retyped, stricter = [], [], []
    for feature in new.schema.record_fields:
        earlier = before.get(old.encoder.role_of(feature.name) or "")
        if feature.required and not (earlier and earlier.required):
            required.append(feature.name)
        if earlier and not _read_alike(earlier, feature):
            retyped.append(feature.name)
        if earlier and earlier.spelling.takes_nan and not feature.spelling.takes_nan:
            stricter.append(feature.name)
    if required:
        found.append(f"it requires {listing(required)}")
    if retyped:
        found.append(
            f"it has another type, unit, decimal mark or date order for {listing(retyped)}"
        )
    if stricter:
        found.append(f"it refuses the text 'NaN' for {listing(stricter)}")
    if narrower := _narrower_orders(old, new):
        found.append(f"it refuses values that are not in its order of {listing(narrower)}")
    kept = MissingWords(new.schema.missing)
    if lost := [word for word in old.schema.missing if word not in kept]:
        found.append(f"it does not read {listing(lost)} as missing")
    for side, was, now in zip(("negative", "positive"), old.outcomes, new.outcomes, strict=True):
        if was != now:
            found.append(f"its {side} outcome is {excerpt(now)}, and not {excerpt(was)}")
    if old.schema.reason_codes and not new.schema.reason_codes:
        found.append("it has no reason codes")
    if cost := old.schema.cost:
        amount = excerpt(cost.amount.name)
        if not new.schema.cost:
            found.append(f"it has no cost rule, so {amount} no longer sets each record's threshold")
        elif old.encoder.role_of(other := new.schema.cost.amount.name) != cost.amount.name:
            found.append(f"its cost rule reads {excerpt(other)}, and not {amount}")
    return found


def new_features(old: Predictor, new: Predictor) -> list[str]:
    """The features that callers of the old model had no need to send."""
    return [
        name for name in new.schema.names if old.encoder.role_of(name) not in old.encoder.fields
    ]


def _narrower_orders(old: Predictor, new: Predictor) -> list[str]:
    """The categories that are newly ordered, or whose order has lost a value."""
    before = old.schema.own_inputs()
    return [
        name
        for name, now in new.schema.own_inputs().items()
        if now.ordered
        and (was := before.get(old.encoder.role_of(name) or ""))
        and not (was.ordered and set(was.categories) <= set(now.categories))
    ]


def _read_alike(old: Feature, new: Feature) -> bool:
    was, now = old.spelling, new.spelling
    return (
        (old.type, was.day_order) == (new.type, now.day_order)
        and (was.decimal or POINT) == (now.decimal or POINT)
        and same_unit(was.unit, now.unit)
    )

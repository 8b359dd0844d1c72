"""What encoded training rows add to a schema: ranges, fill-in values and examples."""

import numpy as np

from lifebelt.model.records.dates import write_date
from lifebelt.model.schema import Example, Feature, Floats, Schema, Value


def typical(feature: Feature, codes: Floats) -> Value | None:
    """The median, or the most common category. None when no row has a value."""
    present = codes[codes >= 0] if feature.categories else codes[~np.isnan(codes)]
    if not len(present):
        return None
    if feature.categories:
        return feature.categories[np.bincount(present.astype(np.intp)).argmax()]
    median = float(np.median(present / 2) * 2)  # halved, since the mean of two may overflow
    return write_date(median, feature.dates) if feature.dates else median


def fit_feature(feature: Feature, codes: Floats) -> Feature:
    """A feature stays missing only if training saw it missing: LightGBM would read it as 0."""
    gaps = np.isnan(codes)
    update: dict[str, object] = {}
    if not feature.required and not gaps.any() and feature.fill is None:
        update["fill"] = typical(feature, codes)
    if feature.dates:
        span = {
            "earliest": write_date(np.nanmin(codes), feature.dates),
            "latest": write_date(np.nanmax(codes), feature.dates),
        }
        update["dates"] = feature.dates.model_copy(update=span)
    elif not feature.categories and not gaps.all():
        update |= {"seen_minimum": float(np.nanmin(codes)), "seen_maximum": float(np.nanmax(codes))}
    return feature.model_copy(update=update)


def fit_schema(draft: Schema, matrix: Floats, labels: Floats) -> Schema:
    codes = draft.codes(matrix)
    features = tuple(fit_feature(feature, codes[feature.name]) for feature in draft.features)
    time = {draft.time.name: draft.time.fill} if draft.time else {}
    # Made of medians, so that the model file holds nobody's real record.
    examples = tuple(
        Example(
            label=label,
            record={each.name: typical(each, codes[each.name][rows]) for each in features} | time,
        )
        for label, rows in (
            ("Typical row", np.ones(len(labels), bool)),
            (f"Typical for {draft.positive}", labels == 1),
            (f"Typical for {draft.negative}", labels == 0),
        )
        if rows.any()
    )
    return draft.model_copy(update={"features": features, "examples": examples})

"""What encoded training rows add to a schema: ranges, fill-in values and examples."""

import numpy as np

from lifebelt.model.schema import Example, Schema
from lifebelt.model.values import Floats
from lifebelt.training.kinds import fit_feature, typical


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

"""Fills in the inputs that are learnt from the labels, such as a text's score."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from lifebelt.training.columns.column import TrainingColumn
from lifebelt.training.kinds import learner_for
from lifebelt.training.loading.labelled import Encoded


def with_learnt_inputs(encoded: Encoded, column: Callable[[str], TrainingColumn]) -> Encoded:
    """The rows get their codes out of fold, and the schema what was learnt from all of them."""
    data, schema = encoded.data, encoded.data.schema
    found = {each.name: learner_for(each, column(each.name)) for each in schema.features}
    learners = {name: learner for name, learner in found.items() if learner}
    if not learners:
        return encoded
    features = {each.name: each for each in schema.features}
    places = schema.places()
    matrix, served, expected = data.matrix.copy(), data.matrix.copy(), encoded.unfilled.copy()
    for name, learner in learners.items():
        place, cells = places[name], column(name).factored
        features[name] = features[name].model_copy(update=learner.learnt(data))
        matrix[:, place], _ = learner.codes(data, data.rows[:0])
        served[:, place] = features[name].field().read_column(cells, 0)[0][data.rows]
        # Drift's reference holds the codes that new rows like these will get.
        expected[:, place] = np.where(learner.is_familiar(data), served[:, place], matrix[:, place])
    data = replace(
        data,
        schema=schema.model_copy(update={"features": tuple(features.values())}),
        matrix=matrix,
        learners={places[name]: learner for name, learner in learners.items()},
    )
    return replace(encoded, data=data, unfilled=expected, served=served)

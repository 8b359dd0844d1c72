"""Logistic regression, the model that boosting has to beat."""

import math
import warnings

import numpy as np
from sklearn.compose import ColumnTransformer
from sklearn.exceptions import ConvergenceWarning
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from lifebelt.model.values import Floats
from lifebelt.training.dataset import Dataset

_MOST_ROWS = 100_000  # a linear model gains little from more, and each takes much memory
_SCORED_AT_ONCE = 20_000
_MOST_LOG_ODDS = 500  # so that exp does not overflow
_LARGEST = 1e150  # so that a square does not overflow


def baseline_log_odds(train: Dataset, matrix: Floats) -> Floats:
    """Median-filled and standardised columns, with scikit-learn's default penalty."""
    # A penalised coefficient for each value does for a linear model what rates do for trees.
    features = tuple(
        each.model_copy(update={"encoding": "native"})
        if each.inputs()[0].encoding == "rate"
        else each
        for each in train.schema.features
    )
    schema = train.schema.model_copy(update={"features": features})
    if len(train.labels) > _MOST_ROWS:
        by_label = np.argsort(train.labels, kind="stable")[::-1]
        step = math.ceil(len(train) / _MOST_ROWS)
        train = train.take(by_label[::step])  # an even sample of each outcome
    native = [feature.encoding == "native" for feature in schema.column_inputs()]
    scaled = make_pipeline(
        SimpleImputer(strategy="median", keep_empty_features=True), StandardScaler()
    )
    encoder = ColumnTransformer(
        [("native", OneHotEncoder(handle_unknown="ignore"), native)], remainder=scaled
    )
    # Not one Pipeline, whose way to pass weights depends on the caller's metadata routing.
    model = LogisticRegression(max_iter=300)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # a baseline need not converge fully
        columns = schema.columns(train.matrix).clip(-_LARGEST, _LARGEST)
        model.fit(encoder.fit_transform(columns), train.labels, sample_weight=train.unit_weights())
    parts = np.array_split(matrix, math.ceil(len(matrix) / _SCORED_AT_ONCE))
    encoded = (encoder.transform(schema.columns(part).clip(-_LARGEST, _LARGEST)) for part in parts)
    log_odds: Floats = np.concatenate([model.decision_function(part) for part in encoded])
    return log_odds.clip(-_MOST_LOG_ODDS, _MOST_LOG_ODDS)

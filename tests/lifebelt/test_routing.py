"""Training with scikit-learn's metadata routing on."""

import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.model_selection import cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import lifebelt
from lifebelt import LifebeltClassifier
from tests.internals import few_trees

RANDOM = np.random.default_rng(0)
X = pd.DataFrame({"spend": RANDOM.normal(size=120), "plan": RANDOM.choice(["a", "b", "c"], 120)})
Y = (X.spend + RANDOM.normal(0, 0.3, 120) > 0.4).to_numpy().astype(int)


@pytest.mark.slow
def test_metadata_routing_changes_no_model_and_carries_the_weights():
    weights, numbers = np.where(Y == 1, 3.0, 1.0), X[["spend"]]
    table = X.assign(y=Y, w=weights, note=np.where(X.spend > 0, "spends a lot", "saves a lot"))
    options = {"target": "y", "weight": "w", "types": {"note": "text"}}
    train, test = np.arange(90), np.arange(90, 120)

    def expected(rows):
        scaled = StandardScaler().fit_transform(numbers.iloc[rows])
        return LifebeltClassifier().fit(scaled, Y[rows], weights[rows]).model_.id

    with few_trees():
        plain = [lifebelt.train(table, **options).id, expected(slice(None)), expected(train)]
        with config_context(enable_metadata_routing=True):
            classifier = LifebeltClassifier().set_fit_request(sample_weight=True)
            pipeline = make_pipeline(
                StandardScaler().set_fit_request(sample_weight=False),
                classifier.set_score_request(sample_weight=True),
            )
            params = {"sample_weight": weights}
            folds = cross_validate(
                pipeline, numbers, Y, cv=[(train, test)], params=params, return_estimator=True
            )
            routed = [
                lifebelt.train(table, **options).id,
                pipeline.fit(numbers, Y, **params)[-1].model_.id,
                folds["estimator"][0][-1].model_.id,
            ]
    assert routed == plain

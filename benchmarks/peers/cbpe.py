"""NannyML's estimates for now.parquet, given the labelled reference.parquet."""

import json

import nannyml
import pandas as pd

METRICS = {"auc": "roc_auc", "precision": "precision", "recall": "recall"}

now = pd.read_parquet("now.parquet")
estimator = nannyml.CBPE(
    y_pred_proba="probability",
    y_pred="flagged",
    y_true="label",
    metrics=list(METRICS.values()),
    problem_type="classification_binary",
    chunk_size=len(now),
).fit(pd.read_parquet("reference.parquet"))
result = estimator.estimate(now.drop(columns="label")).filter(period="analysis").to_df()
print(
    json.dumps({ours: float(result[theirs]["value"].iloc[0]) for ours, theirs in METRICS.items()})
)

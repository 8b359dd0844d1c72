"""CatBoost's defaults on columns.csv, with its own handling of categories, on one thread."""

import json
import sys
import time

import pandas as pd
from catboost import CatBoostClassifier

job = json.load(sys.stdin)
frame = pd.read_csv("columns.csv", index_col=0, dtype=dict.fromkeys(job["texts"], str))
frame[job["texts"]] = frame[job["texts"]].fillna("missing")
labels = frame.pop("label")
model = CatBoostClassifier(
    cat_features=job["texts"], thread_count=1, verbose=False, allow_writing_files=False
)
started = time.process_time()
model.fit(frame.loc[job["fitted"]], labels[job["fitted"]].astype(int))
seconds = time.process_time() - started
probabilities = model.predict_proba(frame.loc[job["tested"]])[:, 1].tolist()
json.dump({"probabilities": probabilities, "seconds": seconds}, sys.stdout)

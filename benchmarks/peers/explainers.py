"""Times SHAP values by LightGBM, shap and woodelf, once for each line of standard input."""

import json
import sys
import time

import lightgbm
import numpy as np
import pandas as pd
import shap
from woodelf import WoodelfExplainer

booster, columns = lightgbm.Booster(model_file="model.bst"), np.load("columns.npy")
by_shap = shap.TreeExplainer(booster)
frame = pd.DataFrame(columns, columns=booster.feature_name())
calls = {
    "LightGBM": lambda: booster.predict(columns, pred_contrib=True, num_threads=1),
    "shap": lambda: by_shap.shap_values(columns, check_additivity=False),
}
if "cat_threshold=" not in booster.model_to_string():  # woodelf refuses categorical splits
    by_woodelf = WoodelfExplainer(booster)
    calls["woodelf-explainer"] = lambda: by_woodelf.shap_values(frame, verbose=False)
for _ in sys.stdin:
    times = {}
    for name, call in calls.items():
        started = time.process_time()
        call()
        times[name] = time.process_time() - started
    print("times", json.dumps(times), flush=True)

"""For each pair of Parquet files named on standard input: does Evidently find a drifted column?"""

import json
import sys

import pandas as pd
from evidently import Report
from evidently.presets import DataDriftPreset

for line in sys.stdin:
    reference, current = map(pd.read_parquet, json.loads(line))
    result = Report([DataDriftPreset()]).run(current, reference).dict()
    drifted = []
    for metric in result["metrics"][1:]:
        config = metric["config"]
        is_p_value = "p_value" in config["method"]
        if (metric["value"] < config["threshold"]) == is_p_value:
            drifted.append(config["column"])
    assert len(drifted) == result["metrics"][0]["value"]["count"]
    print(json.dumps(drifted), flush=True)

"""Times LightGBM, lleaves and tl2cgen on the model in the working folder, each time it is asked."""

import json
import sys
from pathlib import Path

import lightgbm
import lleaves
import numpy as np
import tl2cgen
import treelite
from timing import seconds_per_call

booster = lightgbm.Booster(model_file="model.bst")
# lleaves wants an objective named, and a custom one has none. Regression leaves scores raw.
text = Path("model.bst").read_text().replace("\nobjective=binary sigmoid:1", "")
text = text.replace("\nfeature_names=", "\nobjective=regression\nfeature_names=")
Path("named.bst").write_text(text)
compiled = lleaves.Model("named.bst")
compiled.compile(raw_score=True)
trees = treelite.frontend.load_lightgbm_model("named.bst")
tl2cgen.export_lib(trees, "gcc", "./model.so", params={"parallel_comp": 8, "quantize": 1})
library = tl2cgen.Predictor("./model.so", nthread=1)
scorers = {
    "LightGBM": lambda rows: booster.predict(rows, raw_score=True, num_threads=1),
    "lleaves": lambda rows: compiled.predict(rows, n_jobs=1),
    "tl2cgen": lambda rows: library.predict(tl2cgen.DMatrix(rows), pred_margin=True),
}
columns, expected = np.load("columns.npy"), np.load("expected.npy")
for scorer in scorers.values():
    np.testing.assert_allclose(scorer(columns).ravel(), expected, atol=1e-9)
singles = [columns[row : row + 1] for row in range(200)]
for _ in sys.stdin:
    times = {
        name: [seconds_per_call(scorer, singles), seconds_per_call(scorer, [columns])]
        for name, scorer in scorers.items()
    }
    print("times", json.dumps(times), flush=True)

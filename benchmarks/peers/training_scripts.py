"""The scripts that a user would write to train on train.csv: `fit NAME`, then `score NAME`."""

import pickle
import sys
from pathlib import Path

import pandas as pd


def read(path):
    frame = pd.read_csv(path)
    texts = list(frame.select_dtypes(exclude="number"))
    return frame.astype(dict.fromkeys(texts, "category")), texts


def lightgbm_script(frame, labels, _):
    """Early stopping on a fifth, and then a refit on every row."""
    from lightgbm import LGBMClassifier, early_stopping
    from sklearn.model_selection import train_test_split

    x, held_x, y, held_y = train_test_split(
        frame, labels, test_size=0.2, stratify=labels, random_state=0
    )
    trial = LGBMClassifier(n_estimators=2000, verbosity=-1)
    trial.fit(x, y, eval_X=held_x, eval_y=held_y, callbacks=[early_stopping(20, verbose=False)])
    return LGBMClassifier(n_estimators=trial.best_iteration_, verbosity=-1).fit(frame, labels)


def catboost_script(frame, labels, texts):
    """A quarter of its default trees, which take too long. It raises its learning rate to suit."""
    from catboost import CatBoostClassifier

    model = CatBoostClassifier(250, cat_features=texts, verbose=False, allow_writing_files=False)
    return model.fit(frame, labels)


step, name = sys.argv[1:]
saved = Path(f"{name}.pickle")
frame, texts = read("train.csv" if step == "fit" else "test.csv")
labels = frame.pop("outcome")
if step == "fit":
    script = {"lightgbm": lightgbm_script, "catboost": catboost_script}[name]
    saved.write_bytes(pickle.dumps(script(frame, labels, texts)))
else:
    print(*pickle.loads(saved.read_bytes()).predict_proba(frame)[:, 1])

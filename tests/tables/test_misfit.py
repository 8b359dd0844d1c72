"""A table that does not fit the model is stopped at every door, and an ordinary one is not."""

import numpy as np
import pandas as pd
import pytest

from lifebelt import LifebeltClassifier, LifebeltError
from tests.commands import score_file
from tests.samples import train_briefly

pytestmark = pytest.mark.filterwarnings("ignore::lifebelt.LifebeltWarning")


def loans(count, seed):
    draw = np.random.default_rng(seed)
    rate = draw.uniform(3, 20, count).round(1)
    return pd.DataFrame(
        {
            "plan": draw.choice(["basic", "café"], count),
            "shop": [f"shop {each}" for each in draw.zipf(1.1, count)],
            "months": draw.integers(60, size=count),
            "rate": [f"{each}%" for each in rate],
            "y": (draw.random(count) < rate / 25).astype(int),
        }
    )


NEW = loans(200, 1)
MISFITS = {
    "months": (NEW.rename(columns={"months": "monthz"}), "features: months.*columns monthz"),
    "plan": (NEW.assign(plan=NEW["plan"].str[0]), "200 of 200 rows, such as [bc].*basic, café"),
    "shop": (NEW.assign(shop="the " + NEW["shop"]), "'shop' has unknown values"),
    "rate": (NEW.assign(rate=NEW["rate"].str[:-1].astype(float) / 100), "looks like fractions"),
}


@pytest.fixture(scope="module")
def model():
    return train_briefly(loans(600, 0), types={"shop": "category"})[0]


@pytest.mark.parametrize("feature", MISFITS)
def test_a_misfit_stops_scoring_and_is_drift(model, feature, tmp_path):
    frame, message = MISFITS[feature]
    for call in (model.predict_frame, model.evaluate):
        with pytest.raises(LifebeltError, match=message):
            call(frame)
    frame.to_csv(tmp_path / "in.csv", index=False)
    result = score_file(model, tmp_path / "in.csv", tmp_path / "out.csv")
    assert (result.returncode, feature in result.stderr) == (1, True)
    assert [each.name for each in tmp_path.iterdir()] == ["in.csv"]
    assert model.drift(frame)["drifted"] == [feature]
    assert model.predict_frame(frame.assign(**{feature: None}))["error"].isna().all()


def test_the_classifier_stops_too():
    columns = ["plan", "months"]
    fitted = LifebeltClassifier(parameters={"num_iterations": 3}).fit(NEW[columns], NEW["y"])
    with pytest.raises(ValueError, match="'plan' has unknown values"):
        fitted.predict(MISFITS["plan"][0][columns])


def test_new_shops_and_a_few_new_values_are_ordinary(model):
    mostly_new = NEW.assign(shop=NEW["shop"].where(NEW.index % 5 > 0, "a new one"))
    assert (~mostly_new["shop"].isin(loans(600, 0)["shop"])).mean() > 0.5
    for frame in (mostly_new, MISFITS["plan"][0][:5]):
        assert model.predict_frame(frame)["error"].isna().all()


def test_a_file_is_judged_whole_and_not_by_its_first_rows(model, tmp_path):
    frame = loans(9000, 2)
    frame.loc[:4100, "plan"] = "gold"
    lines = frame[:4100].drop(columns="months"), frame[4100:]
    path = tmp_path / "in.jsonl"
    path.write_text("".join(each.to_json(orient="records", lines=True) for each in lines))
    score_file(model, path, tmp_path / "out.csv").check()
    assert pd.read_csv(tmp_path / "out.csv")["probability"].count() == 9000


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_encoding_is_named_only_if_it_was_not_utf_8(model, encoding, tmp_path):
    NEW.assign(plan="thé").to_csv(tmp_path / "in.csv", index=False, encoding=encoding)
    said = score_file(model, tmp_path / "in.csv", tmp_path / "out.csv").stderr
    assert ("--encoding" in said.partition("unknown values")[2]) == (encoding != "utf-8")

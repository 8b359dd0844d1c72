"""GET /drift covers exactly the latest records, however they were batched."""

import pandas as pd
import pytest

from lifebelt.service.telemetry import drift_window
from tests.samples import churn_rows

pytestmark = pytest.mark.filterwarnings("ignore::lifebelt.LifebeltWarning")


@pytest.mark.parametrize("sizes", [(1, 120), (250, 1, 1, 100), (40, 700), (299, 1, 0, 300, 5)])
def test_it_is_the_drift_of_the_last_records(make_api, churn, churn_path, monkeypatch, sizes):
    monkeypatch.setattr(drift_window, "_MOST_RECORDS", 300)
    api, records, sent = make_api(churn_path), churn_rows(sum(sizes), seed=4), 0
    records[0]["plan"] = "never seen"
    for size in sizes:
        assert api.post("/predict", json=records[sent : sent + size]).is_success
        sent += size
        served, expected = (
            api.get("/drift").json(),
            churn.drift(pd.DataFrame(records[:sent][-300:])),
        )
        assert (served["rows"], served["features"]) == (expected["rows"], expected["features"])
        assert served["probability"] == pytest.approx(expected["probability"])
        assert served["flag_rate"] == expected["flag_rate"]

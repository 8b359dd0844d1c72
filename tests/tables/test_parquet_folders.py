"""A folder of Parquet is the same table as one file of its rows."""

import datetime
import json

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import lifebelt
from lifebelt import LifebeltError, LifebeltWarning
from tests.commands import run, score_file
from tests.internals import few_trees
from tests.samples import fraud_frame

pytestmark = pytest.mark.usefixtures("any_table")

BRANCHES = {"007": "007", "12": "12", "a%2Fb%3Dc+d": "a/b=c+d", "__HIVE_DEFAULT_PARTITION__": None}
FRAME = fraud_frame(200).assign(
    fraud=lambda frame: (frame.distance > 25).astype(int),
    branch=[value for value in BRANCHES.values() for _ in range(50)],
)


def write(folder, parts):
    for name, content in parts.items():
        (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, bytes):
            path.write_bytes(content)
        else:
            pq.write_table(pa.table(content), path)
    return folder


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    parts = {"_SUCCESS": b"", "._SUCCESS.crc": b"crc", "_temporary/0/part-9.parquet": b"half"}
    for place, branch in enumerate(BRANCHES):
        rows = FRAME[50 * place :][:50].drop(columns="branch")
        within = f"batch={place}/branch={branch}"
        parts[f"{within}/part-2.snappy.parquet"] = rows[:20]
        parts[f"{within}/part-10.snappy.parquet"] = rows[20:][rows.columns[::-1]]
        parts[f"{within}/part-11.snappy.parquet"] = rows[:0]
        parts[f"{within}/.part-2.snappy.parquet.crc"] = b"crc"
    return write(tmp_path_factory.mktemp("spark"), parts)


@pytest.fixture(scope="module")
def trained():
    with few_trees():
        return lifebelt.train(FRAME.assign(batch=FRAME.index // 50), target="fraud", drop="batch")


def scored(model, folder, out):
    score_file(model, folder, out).check()
    return pq.read_table(out)


def test_every_job_reads_it(spark, trained, tmp_path):
    with few_trees():
        assert lifebelt.train(spark, target="fraud", drop="batch").id == trained.id
    assert trained.drift(spark)["features"] == trained.drift(FRAME)["features"]
    trained.save(model := tmp_path / "model.json")
    printed = run("evaluate", spark, "--model", model, "--json").check().stdout
    assert json.loads(printed) == trained.evaluate(FRAME)
    out = scored(trained, spark, tmp_path / "out.parquet").to_pydict()
    assert out["branch"] == pa.array(FRAME.branch).to_pylist()
    assert out["batch"] == list(FRAME.index // 50)
    assert out["probability"] == trained.predict_frame(FRAME).probability.tolist()


@pytest.mark.slow
@pytest.mark.parametrize("library", [pd, pl])
def test_other_writers_with_the_target_as_a_partition(library, trained, tmp_path):
    if library is pd:
        FRAME.sample(frac=1, random_state=0).to_parquet(tmp_path, partition_cols=["fraud"])
    else:
        pl.DataFrame(FRAME).write_parquet(tmp_path, partition_by="fraud")
    assert trained.evaluate(tmp_path)["auc"] == trained.evaluate(FRAME)["auc"]


@pytest.mark.parametrize("name", ["in", "in/part.parquet"])
def test_an_unnamed_index_is_no_column(trained, tmp_path, name):
    (tmp_path / "in").mkdir()
    FRAME.iloc[[5, 0, 3]].to_parquet(file := tmp_path / "in/part.parquet")
    assert "__index_level_0__" in pq.read_schema(file).names
    out = scored(trained, tmp_path / name, tmp_path / "out.parquet")
    assert out.column_names == [*FRAME, "probability", "prediction", "error"]


def test_types_that_differ_only_in_width_are_one(trained, tmp_path):
    parts = {
        "000000_0": {"amount": [None], "channel": pa.array(["web"]).dictionary_encode()},
        "000001_0": {"amount": pa.array([3], pa.int32()), "channel": [None]},
        "000002_0": {"amount": pa.array([0.1], pa.float32()), "channel": ["shop"]},
        "000003_0": {"amount": [0.2], "channel": pa.array(["web"], pa.string_view())},
    }
    out = scored(trained, write(tmp_path / "in", parts), tmp_path / "out.parquet").to_pydict()
    assert (out["amount"], out["channel"]) == ([None, 3, 0.1, 0.2], ["web", None, "shop", "web"])


def test_sparks_timestamps_reach_the_year_9999(trained, tmp_path):
    ends = [datetime.datetime(9999, 12, 31)]
    (folder := tmp_path / "in").mkdir()
    table = pa.table({"amount": [1], "ends": ends})
    pq.write_table(table, folder / "a", use_deprecated_int96_timestamps=True, store_schema=False)
    assert scored(trained, folder, tmp_path / "out.parquet")["ends"].to_pylist() == ends


def test_a_rows_error_names_its_part(trained, tmp_path):
    good = {"amount": ["1", "2"], "fraud": [0, 1]}
    folder = write(tmp_path / "in", {"k=1/a": good, "k=2/b": good | {"amount": ["x", "2"]}})
    place = "row 1 of k=2/b, column 'amount'"
    assert place in score_file(trained, folder, tmp_path / "out.csv").stderr
    with pytest.warns(LifebeltWarning) as caught:
        assert trained.evaluate(folder)["status"] == "attention"
    assert place in str(caught[0].message)


ONE = {"amount": [1.5]}


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ({"a": ONE, "b": ONE | {"x": [1]}}, "a lacks x, which b has"),
        ({"a": ONE, "b": {"amount": ["1"]}}, "'amount' is double in a, but string in b"),
        ({"a": ONE, "b": {"amount": [2**60 + 1]}}, "'amount' has a value in b"),
        ({"a": ONE, "k=1/b": ONE}, "k=1/b is partitioned by k, but a is not"),
        ({"a": ONE, "b.parquet": b"PAR1 cut"}, "b.parquet is not a complete Parquet file"),
        (
            {"a": ONE, "b.csv": b"x"},
            "mixes Parquet, such as a, with other files, such as b.csv",
        ),
        ({"a": ONE, "_delta_log/0.json": b"{}"}, "Delta Lake"),
        ({"a": ONE, "b.parquet": b""}, "b.parquet has 0 bytes"),
        ({"a": pa.table(ONE)[:0]}, "has no rows"),
        ({"_SUCCESS": b""}, "no Parquet"),
        ({"a.csv": b"amount\n1"}, "no Parquet"),
    ],
)
def test_a_folder_that_is_not_one_table(trained, tmp_path, parts, message):
    result = score_file(trained, write(tmp_path / "in", parts), tmp_path / "out.csv")
    assert result.returncode == 1
    assert message in result.stderr
    assert not (tmp_path / "out.csv").exists()


def test_one_partition_of_a_delta_table_is_refused(trained, tmp_path):
    write(tmp_path, {"k=1/a": FRAME, "_delta_log/0.json": b"{}"})
    with pytest.raises(LifebeltError, match="Delta Lake"):
        trained.drift(tmp_path / "k=1")


@pytest.mark.parametrize("within", ["in", "in/k=1"])
def test_only_a_streams_committed_files_are_read(trained, tmp_path, within):
    parts = {f"k=1/{name}.parquet": {"amount": [n]} for n, name in enumerate("abc")}
    for batch, name in (("9.compact", b"a"), ("10", b"c")):
        parts[f"_spark_metadata/{batch}"] = b'v1\n{"path":"s3://t/k=1/%s.parquet"}' % name
    write(tmp_path / "in", parts)
    assert scored(trained, tmp_path / within, tmp_path / "o.parquet")["amount"].to_pylist() == [
        0,
        2,
    ]


def test_small_parts_are_written_as_one_row_group(trained, tmp_path):
    parts = {f"{n}.parquet": {"amount": [n]} for n in range(12)} | {"x._COPYING_": ONE}
    out = scored(trained, write(tmp_path / "in", parts), tmp_path / "out.parquet")
    assert out["amount"].to_pylist() == list(range(12))
    assert pq.read_metadata(tmp_path / "out.parquet").num_row_groups == 1


def test_no_output_lands_inside(spark, trained):
    out = spark / "batch=0" / "out.parquet"
    assert "is inside" in score_file(trained, spark, out).stderr
    with pytest.raises(LifebeltError, match="is inside"):
        lifebelt.train(spark, target="fraud", out=out)
    assert not out.exists()

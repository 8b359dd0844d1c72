"""The encoding is detected and, unless it is UTF-8, stated. `--encoding` overrules it."""

import json

import lightgbm
import pandas as pd
import pytest

import lifebelt
from lifebelt.model.reporter import Reporter
from lifebelt.tables.options import ReadingOptions
from lifebelt.tables.reading import DataSource, files
from tests.commands import run, score_file
from tests.internals import few_trees, only_the_defaults, tuning_among
from tests.samples import read_csv, rows_digest, train_briefly, with_warnings

pytestmark = pytest.mark.usefixtures("any_table")

TOWNS = {
    "cp1251": "Москва,Казань,Пермь",
    "koi8-r": "Москва,Казань,Пермь",
    "gbk": "北京,上海,广州",
    "big5": "台北,高雄,新竹",
    "shift_jis": "東京,大阪,名古屋",
    "euc-kr": "여성,남성",
    "iso-8859-2": "Łódź,Gdańsk,Wrocław",
    "cp1250": "Plzeň,Třebíč,Děčín",
    "cp1254": "İzmir,Eskişehir,Muğla",
    "cp1253": "Αθήνα,Πάτρα",
}


def table(towns, rows=60):
    towns = towns.split(",")
    lines = (f"r{n},{towns[n % len(towns)]},{int(n % len(towns) == 0)}\n" for n in range(rows))
    return "id,plan,y\n" + "".join(lines)


@pytest.mark.parametrize("encoding", TOWNS)
def test_another_encoding_is_never_guessed_silently_and_can_be_named(churn, tmp_path, encoding):
    (data := tmp_path / "in.csv").write_bytes(table(TOWNS[encoding]).encode(encoding))
    guessed = score_file(churn, data, out := tmp_path / "out.csv")
    assert "--encoding" in guessed.stderr
    named = score_file(churn, data, out, "--encoding", encoding).check()
    assert "--encoding" not in named.stderr
    assert {row["plan"] for row in read_csv(out)} == set(TOWNS[encoding].split(","))


def read(tmp_path, content, encoding=None):
    (data := tmp_path / "in").write_bytes(content)
    return DataSource(data, ReadingOptions(encoding=encoding)).read(["plan"], Reporter())


@pytest.mark.parametrize(
    ("word", "saved", "named", "used"),
    [
        ("café", "utf-8", None, "utf-8"),
        ("café", "utf-8-sig", None, "utf-8"),
        ("café", "utf-8-sig", "UTF8", "utf-8"),
        ("Zürich", "cp1252", None, "cp1252"),
        (TOWNS["cp1251"], "cp1251", None, "cp1251"),
        ("café", "utf-16", None, "utf-16"),
        (TOWNS["gbk"], "gbk", None, "gb18030"),
        (TOWNS["shift_jis"], "shift_jis", None, "cp932"),
        ("Пермь", "cp1251", "windows-1251", "cp1251"),
    ],
)
def test_the_origin_keeps_the_encoding(tmp_path, word, saved, named, used):
    for text in (table(word), json.dumps([{"id": 1, "plan": word}], ensure_ascii=False)):
        rows = read(tmp_path, text.encode(saved), named)
        assert (rows.origin.encoding, next(iter(rows.columns))) == (used, "id")
        assert rows.columns["plan"].values()[0] in (word, word.split(",")[0])


def test_a_guess_is_stated(churn, tmp_path):
    (data := tmp_path / "in.csv").write_bytes(table("Zürich").encode("cp1252"))
    assert "read as cp1252" in score_file(churn, data, tmp_path / "out.csv").check().stderr
    data.write_bytes(table("café").encode("utf-8-sig"))
    assert "read as" not in score_file(churn, data, tmp_path / "out.csv").check().stderr


@pytest.mark.parametrize("first", ["a", "é", "<meta charset=windows-1252>"])
def test_utf_8_is_read_wherever_the_sample_ends(tmp_path, monkeypatch, first):
    words = [first, *["basic"] * 20, "é€😀", "Пермь"]
    content = "\n".join(["plan", *words]).encode()
    for size in range(len(content) - 22, len(content) + 1):
        monkeypatch.setattr(files, "_SAMPLE", size)
        assert read(tmp_path, content).columns["plan"].values() == words


def test_a_byte_that_is_not_utf_8_after_the_sample_names_the_option(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "_SAMPLE", 100)
    content = b"plan\n" + b"basic\n" * 50 + b"caf\xe9\n"
    with pytest.raises(lifebelt.LifebeltError, match=r"line 52: holds bytes.*--encoding"):
        read(tmp_path, content)
    assert read(tmp_path, content, "cp1252").columns["plan"].values()[-1] == "café"


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le", "utf-32"])
@pytest.mark.parametrize(
    "words",
    [
        *("café,Genève", "Straße", "sì,città", "Tromsø,Ålesund", "Þór"),
        *("São Paulo,Conceição", "Muñoz,Málaga"),
        *("£12,£££", "25 °C,45 m²,3 m³", "l\u2019été,“ok”", "Acme®,5\xa0€"),
    ],
)
def test_western_and_unicode_text_needs_no_option(churn, tmp_path, words, encoding):
    (data := tmp_path / "in.csv").write_bytes(table(words, 6).encode(encoding))
    score_file(churn, data, tmp_path / "out.csv").check()
    assert {row["plan"] for row in read_csv(tmp_path / "out.csv")} == set(words.split(","))


@pytest.mark.slow
def test_every_door_takes_the_encoding(tmp_path):
    text = table(TOWNS["cp1251"], 120).replace(",y\n", ",уход\n")
    (clean := tmp_path / "clean.csv").write_text(text, "utf-8")
    (data := tmp_path / "data.csv").write_text(text, "cp1251")
    assert rows_digest(data, "уход", encoding="cp1251") == rows_digest(clean, "уход")
    model = train_briefly(clean, "уход")[0]
    model.save(tmp_path / "model.json")
    frame = pd.read_csv(clean).astype({"plan": "category"})
    booster = lightgbm.train(
        {"objective": "binary", "verbose": -1}, lightgbm.Dataset(frame[["plan"]], frame["уход"]), 2
    )
    booster.save_model(tmp_path / "booster.txt")

    assert model.drift(data, encoding="cp1251") == model.drift(clean)
    assert (
        lifebelt.from_lightgbm(booster, data, encoding="cp1251").id
        == lifebelt.from_lightgbm(booster, clean).id
    )
    joined, _ = with_warnings(model.evaluate, frame[["id", "plan"]], labels=data, encoding="cp1251")
    assert joined["auc"] == 1

    def quick(rows):
        return [{**each, "num_iterations": 3} for each in only_the_defaults(rows)]

    for command in (
        "train {} --target уход --out other.json",
        "import booster.txt {} --out other.json",
        "compare {} --target уход",
        "evaluate {} --labels {}",
        "drift {}",
    ):
        with tuning_among(quick), few_trees():
            named = run(
                *command.replace("{}", "data.csv").split(), "--encoding", "cp1251", cwd=tmp_path
            )
            assert (
                named.check().stdout
                == run(*command.replace("{}", "clean.csv").split(), cwd=tmp_path).stdout
            )


@pytest.mark.parametrize("name", ["klingon", "", "base64", "rot13", "idna", "unicode_escape"])
def test_a_name_that_is_no_text_encoding_is_wrong_usage(churn, churn_csv, tmp_path, name):
    result = score_file(churn, churn_csv, tmp_path / "out.csv", "--encoding", name)
    assert result.returncode == 2 and "--encoding must name a text encoding" in result.stderr


@pytest.mark.parametrize("wrong", ["utf-8", "utf-16", "ascii", "shift_jis"])
def test_bytes_that_do_not_fit_the_named_encoding_fail(churn, tmp_path, wrong):
    (data := tmp_path / "in.json").write_text(
        json.dumps({"plan": "Пермь"}, ensure_ascii=False), "cp1251"
    )
    result = score_file(churn, data, tmp_path / "out.csv", "--encoding", wrong)
    assert result.returncode == 1 and "--encoding" in result.stderr

"""A file as people really save it gives what a clean one gives."""

import csv
import gzip
import io
import json
import re
import unicodedata
import zipfile

import openpyxl
import pandas as pd
import pytest

from lifebelt.tables import table
from lifebelt.tables.reading import files, json_stream
from lifebelt.tables.reading.text import read_lines
from tests.commands import CommandError, score_file
from tests.samples import churn_rows, read_csv, rows_digest, train_briefly, with_warnings

pytestmark = pytest.mark.usefixtures("any_table")

ROWS = churn_rows(250)


def text(rows=ROWS, delimiter=",", cell=lambda value: value, header=str, **dialect):
    stream = io.StringIO()
    writer = csv.writer(stream, delimiter=delimiter, **{"lineterminator": "\n", **dialect})
    writer.writerows([map(header, rows[0]), *(map(cell, row.values()) for row in rows)])
    return stream.getvalue()


def numbers(thousands, point):
    marks = str.maketrans({",": thousands, ".": point})
    return lambda value: f"{value:,.2f}".translate(marks) if isinstance(value, float) else value


def workbook():
    book, stream = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["Notes", "about", "the", "export"])
    hidden = book.create_sheet("old")
    hidden.sheet_state = "hidden"
    hidden.append([*ROWS[0], "wider"])
    sheet = book.create_sheet("data")
    for row in [["Churn, 2024"], [], list(ROWS[0]), *(list(row.values()) for row in ROWS)]:
        sheet.append(row)
    for cell in sheet["D"][3:]:
        cell.value, cell.number_format = int(cell.value), "000"
    book.save(stream)
    return stream.getvalue()


def text_in_a_workbook(cell):
    pd.DataFrame({"months": [cell]}).to_excel(stream := io.BytesIO(), index=False)
    return stream.getvalue()


FORMS = {
    "semicolons, decimal commas": lambda: text(delimiter=";", cell=numbers("", ",")),
    "point for thousands": lambda: text(delimiter=";", cell=numbers(".", ",")),
    "narrow space for thousands": lambda: text(delimiter="\t", cell=numbers("\u202f", ",")),
    "comma for thousands": lambda: text(cell=numbers(",", ".")),
    "quoted decimal commas": lambda: text(cell=numbers("", ",")),
    "tabs": lambda: text(delimiter="\t"),
    "all quoted": lambda: text(quoting=csv.QUOTE_ALL),
    "BOM": lambda: text().encode("utf-8-sig"),
    "UTF-16": lambda: text(delimiter="\t", lineterminator="\r\n").encode("utf-16"),
    "UTF-16, no BOM": lambda: text().encode("utf-16-be"),
    "Windows-1252": lambda: text().encode("cp1252"),
    "decomposed accents": lambda: unicodedata.normalize("NFD", text()),
    "CRLF": lambda: text(lineterminator="\r\n"),
    "CR": lambda: text(lineterminator="\r"),
    "title": lambda: "Churn; final, really\nExported,today\n\n" + text(),
    "sep line": lambda: "sep=;\n" + text(delimiter=";"),
    "blank rows": lambda: text().replace("\nC-001", "\n\n  \n,,,,,,,,,\nC-001") + ",,,\n\n",
    "trailing separators": lambda: text().replace("\n", ",\n"),
    "trailing separators below the header": lambda: (
        text().replace("\n", ",,\n").replace(",,", "", 1)
    ),
    "upper case": lambda: text().upper(),
    "stray spaces": lambda: text(
        cell=lambda v: f" {'' if v is None else v} ", header=" {} ".format
    ),
    "reversed columns": lambda: text([dict(reversed(row.items())) for row in ROWS]),
    "line breaks in a cell": lambda: text(
        [{**r, "customer": r["customer"] + '\n"x",\r\ny'} for r in ROWS]
    ),
    **{
        f"{word} for missing": lambda word=word: text(cell=lambda v: word if v is None else v)
        for word in ("NA", "?", "null", "n/a")
    },
    "gzip": lambda: gzip.compress(text().encode()),
    "xlsx": workbook,
    "Parquet": lambda: pd.DataFrame(ROWS).astype({"monthly spend (€)": "float32"}).to_parquet(),
    "JSON": lambda: json.dumps(ROWS),
    "indented JSON": lambda: json.dumps(ROWS, indent=2),
    "JSON Lines, nulls left out": lambda: "\n".join(
        json.dumps({k: v for k, v in row.items() if v is not None}) for row in ROWS
    ),
}


@pytest.fixture(autouse=True)
def small_chunks(monkeypatch):
    """So that 250 rows cross the borders that a large file would."""
    monkeypatch.setattr(table, "CHUNK_CELLS", 1)
    monkeypatch.setattr(json_stream, "_BLOCK", 500)


@pytest.fixture
def save(tmp_path):
    def saved(content):
        (tmp_path / "data").write_bytes(content.encode() if isinstance(content, str) else content)
        return str(tmp_path / "data")

    return saved


@pytest.fixture
def scored(churn, save, tmp_path):
    def probabilities(content, decimal=None):
        flags = ["--decimal", decimal] if decimal else []
        score_file(churn, save(content), tmp_path / "out", *flags).check()
        return [float(row["probability"]) for row in read_csv(tmp_path / "out")]

    return probabilities


@pytest.fixture(scope="module")
def clean(churn_api):
    return [answer["probability"] for answer in churn_api.post("/predict", json=ROWS).json()]


@pytest.fixture(scope="module")
def clean_digest():
    return rows_digest(pd.DataFrame(ROWS), "churned")


@pytest.mark.sampled(12)
@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_same_predictions_and_training_rows(
    form, scored, clean, clean_digest, save
):
    assert scored(FORMS[form]()) == clean
    assert rows_digest(save(FORMS[form]()), "churned") == clean_digest


@pytest.mark.slow
def test_files_requests_and_training_encode_alike(
    churn, churn_csv, churn_api, scored, model, kaggle_rows
):
    # This warning is given only when the encoded rows have the SHA-256 that training's had.
    for trained, records in ((churn, churn_rows()), (model, kaggle_rows)):
        _, warnings = with_warnings(trained.evaluate, pd.DataFrame(records, dtype=object))
        assert "own training file" in warnings[-1]
    answers = churn_api.post("/predict", json=churn_rows()).json()
    assert scored(churn_csv.read_bytes()) == [answer["probability"] for answer in answers]


@pytest.mark.slow
def test_windows_1252_is_noticed_after_many_rows_of_ascii(scored):
    rows = "plan,months\n" + "basic,3\n" * 20_000 + "café,3\n"
    assert scored(rows.encode("cp1252")) == scored(rows)


def test_two_stray_quotes_swallow_no_rows(scored, tmp_path):
    with pytest.raises(CommandError, match=r"1 of 3 rows.*line 2: opens a quote"):
        scored('months\tcustomer\n1\t"urgent\n2\tfine\n3\tscreen 15"\n')
    assert len(scored('months,customer\n1,"one, and\nthen, two"\n')) == 1


def test_a_header_may_lack_names_where_rows_hold_the_targets(save):
    rows = "".join(f"{i},{i * i},{i % 7},{'fraud' if i % 3 else 'ok'}\n" for i in range(30))
    described = train_briefly(save(",,x,fraud\n" + rows), "fraud")[0].describe()
    assert (described["input_order"], described["provenance"]["rows"]) == (["x"], 30)


@pytest.mark.slow
def test_a_long_json_array_is_read_in_pieces(scored, clean):
    assert scored(json.dumps(ROWS * 8, indent=1)) == clean * 8


@pytest.mark.parametrize(
    ("cell", "separator", "decimal", "means"),
    [
        ("1.234", ",", None, 1.234),
        ("1.234", ";", ",", 1234),
        ("1.234", ";", ".", 1.234),
        ("1,234", ";", ",", 1.234),
        ("1,234", ";", ".", 1234),
        ("0,234", ";", None, 0.234),
        ("1.234.567", ";", None, 1234567),
        ("12,34,567", ";", None, 1234567),
    ],
)
def test_what_a_lone_number_means(scored, cell, separator, decimal, means):
    content = f"plan{separator}monthly spend (€)\nplus{separator}{cell}\n"
    assert scored(content, decimal) == scored(
        json.dumps({"plan": "plus", "monthly spend (€)": means})
    )


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            "plan;months\nplus;3\nplus;1,234\n",
            "line 3, column 'months': '1,234' is ambiguous.*--decimal",
        ),
        ("plan;months\nplus;1.234\n", "line 2, column 'months': '1.234' is ambiguous"),
        (
            "plan;months\nplus;1.5\nplus;2,5\n",
            "line 3, column 'months'.*'1.5' in line 2.*--decimal",
        ),
        ("plan,months,plan\na,1,b\n", "line 1: the header names 2 columns 'plan'"),
        ("plan,months,Months\na,1,2\n", "both give 'months'"),
        ("x,y\n1,2\n", "none of the model's columns"),
        ("plan,months\n", "no rows of data"),
        (" \n", "is empty"),
        ("", "is empty"),
        (text_in_a_workbook("1.003"), "row 2, column 'months': '1.003' is ambiguous"),
        ('```json\n[{"months": 1}]\n```', "code fence"),
        (bytes(range(4)) * 99, "is not text"),
        (gzip.compress(text().encode())[:-99], "incomplete gzip"),
        (b"PK\x03\x04 cut", "not a readable xlsx"),
        (b"PAR1 cut", "not a complete Parquet"),
        ('[{"months": 1},\n{"months": 2}\n{"months": 3}]', "line 3 is not valid JSON"),
        ('[{"months": 1},\n{"months"', "line 2 is not valid JSON"),
        ('{"months": {"0": 1}, "plan": {"0": "plus"}}', "line 1: holds a whole table"),
    ],
    # Gzip and workbook bytes hold the time, and every worker must collect the same ids.
    ids=lambda value: "bytes" if isinstance(value, bytes) else ascii(value[:20]),
)
def test_what_cannot_be_settled_stops_with_its_cause(scored, tmp_path, content, message):
    (tmp_path / "out").write_text("kept")
    with pytest.raises(CommandError, match=message):
        scored(content)
    assert {each.name for each in tmp_path.iterdir()} == {"data", "out"}
    assert (tmp_path / "out").read_text() == "kept"


@pytest.mark.parametrize(
    ("good", "bad", "message"),
    [
        ("café,3.5", b"plus,many", "column 'months': must be a number"),
        ("café,3.5", b'plus,"3,5"', "with a decimal point"),
        ("café,3", b'plus,"1,250"', "ambiguous.*--decimal"),
        ('{"months": 3}', b'{"months": {"0": 1}}', "whole table"),
        ("café,3.5", b"plus,1e999", "finite"),
        ("café,3.5", b"plus", "has 1 cell where the header has 2"),
        ("café,3.5", b"plus,3,5", "has 3 cells"),
        ("café,3.5", b'"plus,3', "opens a quote"),
        ("café,3.5", b"caf\xe9,3", "encoding"),
        ('{"months": 3}', b'{"months": ', "not valid JSON"),
        ('{"months": 3}', b'{"months": 1, "months": 2}', "twice"),
        ('{"months": 3}', b'{"plan": "\\ud800"}', "Unicode"),
        ('{"months": 3}', b"[1]", "must be a JSON object"),
        ('{"months": 3}', b'{"months": null}', "no feature"),
    ],
)
def test_a_later_row_that_does_not_fit_spoils_no_other(
    scored, tmp_path, monkeypatch, good, bad, message
):
    monkeypatch.setattr(files, "_SAMPLE", 500)  # the bad row comes after the encoding is detected
    header, rows = b"plan,months\n" * ("{" not in good), f"{good}\n".encode() * 150
    with pytest.raises(CommandError, match="1 of 301 rows"):
        scored(header + rows + bad + b"\n" + rows)
    written = read_csv(tmp_path / "out")
    failed = written.pop(150)
    assert re.match(f"line {151 + bool(header)}.*{message}", failed["error"])
    assert (failed["probability"], len(written)) == ("", 300)
    assert {(row["probability"], row["error"]) for row in written} == {
        (written[0]["probability"], "")
    }


def parquet_of(plans):
    return pd.DataFrame({"plan": plans}).to_parquet()


def workbook_with_a_cell_of(length):
    """Edits the saved file, since openpyxl cuts text to Excel's limit."""
    stream = io.BytesIO()
    short = zipfile.ZipFile(io.BytesIO(text_in_a_workbook("stand-in")))
    with short, zipfile.ZipFile(stream, "w") as long:
        for name in short.namelist():
            long.writestr(name, short.read(name).replace(b"stand-in", b"a" * length))
    return stream.getvalue()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("content", "message"),
    [
        (lambda: "months\n1\n" + "9" * (2**24 + 1), "line 3: is longer than"),
        (lambda: ",".join(map(str, range(20_001))) + "\n1\n", "line 1: has more than 20,000"),
        (lambda: "plan,months\na,1\n" + "1," * 30_000, "line 3: has more than 20,000"),
        (
            lambda: '{"months": 1}\n{"a": 1, "b":' + "[" * 1000 + "]" * 1000 + "}",
            "line 2: is nested",
        ),
        (lambda: '{"months": 1}\n{"a": 1, "b":' + "[" * 150 + "]" * 150 + "}", "line 2: is nested"),
        (lambda: '[{"months": 1},\n' + "[" * 100_000, "line 2: a record is nested"),
        (lambda: '[{"plan": "' + "a" * (2**24 + 1), "line 1: a record is longer"),
        (lambda: '{"a":' * 1000 + "1" + "}" * 1000, "line 1: is nested"),
        (lambda: '{"months": 1}\n' + json.dumps(dict.fromkeys(range(20_001))), "line 2: has more"),
        (lambda: 'months\n1\n"' + ("a" * 2**20 + "\n") * 17, "line 3: a cell is longer"),
        (lambda: parquet_of(["a", "a" * (2**24 + 1)]), "row 2, column 'plan': is longer"),
        (lambda: parquet_of([None, b"a" * (2**24 + 1)]), "row 2, column 'plan': is longer"),
        (lambda: workbook_with_a_cell_of(2**24 + 1), "row 2, column 'months': is longer"),
    ],
)
def test_input_past_a_limit_is_refused_with_its_line(scored, monkeypatch, content, message):
    monkeypatch.setattr(json_stream, "_BLOCK", 2**20)
    with pytest.raises(CommandError, match=message):
        scored(content())


@pytest.mark.parametrize("size", [1, 2, 3, 5, 6, 7])
def test_lines_do_not_depend_on_where_blocks_end(size, monkeypatch):
    monkeypatch.setattr("lifebelt.tables.reading.text._BLOCK", size)
    whole = "first\r\nsecond\rthird\n\nlast"
    stream = io.TextIOWrapper(io.BytesIO(whole.encode()), "utf-8", newline="")
    assert list(read_lines(stream, "t.csv")) == whole.splitlines(keepends=True)


def test_pythons_nan_in_a_json_array_is_missing(scored, clean):
    records = pd.DataFrame(ROWS).to_dict("records")
    assert "NaN" in json.dumps(records)
    assert scored(json.dumps(records)) == scored(json.dumps(records, indent=1)) == clean

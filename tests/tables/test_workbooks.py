"""What a workbook's cells mean, when read and when written."""

import datetime as dt
import zipfile
from xml.etree import ElementTree

import openpyxl
import pandas as pd
import pytest

from tests.commands import score_file
from tests.samples import read_csv, rows_digest, write_csv

pytestmark = pytest.mark.usefixtures("any_table")

OUTCOMES = [int(n >= 20) for n in range(40)]


def workbook(path, values, number_format):
    book = openpyxl.Workbook()
    book.active.append(["months", "y"])
    for row in zip(values, OUTCOMES, strict=False):
        book.active.append(row)
    for cell in book.active["A"][1:]:
        cell.number_format = number_format
    book.save(path)
    return path


@pytest.mark.parametrize(
    ("number_format", "divisor"),
    [
        *((each, 100) for each in ("0%", r"0.00\ %", '0.0" "%', "0.0_ %", "%0", "[Red]0.??%;-0%")),
        *((each, 1) for each in (r"0\%", '0" %"', '"10% of "0', "0_%")),
    ],
)
def test_a_percent_is_the_number_shown(tmp_path, number_format, divisor):
    path = workbook(tmp_path / "in.xlsx", [n / 4 / divisor for n in range(40)], number_format)
    assert rows_digest(path) == rows_digest(
        pd.DataFrame({"months": [n / 4 for n in range(40)], "y": OUTCOMES})
    )


@pytest.mark.parametrize("number_format", ["[h]:mm:ss", "[hh]:mm", "[mm]:ss"])
def test_a_duration_is_what_it_is_in_pandas(tmp_path, number_format):
    durations = [dt.timedelta(minutes=97 * n) for n in range(40)]
    path = workbook(tmp_path / "in.xlsx", durations, number_format)
    assert rows_digest(path) == rows_digest(pd.DataFrame({"months": durations, "y": OUTCOMES}))


def written(model, tmp_path, notes):
    data = write_csv(tmp_path / "in.csv", [{"note": note, "months": 3} for note in notes])
    score_file(model, data, tmp_path / "out.xlsx").check()
    return tmp_path / "out.xlsx"


def test_any_text_makes_valid_xml_and_reads_back(churn, tmp_path):
    notes = ["_x000D_", "_x005F_x0041_", "a_x0020_b", "a\uffff\ufffe"]
    with zipfile.ZipFile(path := written(churn, tmp_path, notes)) as archive:
        sheet = ElementTree.fromstring(archive.read("xl/worksheets/sheet1.xml"))
    assert "_x005F_x000D_" in sheet.itertext()  # as the standard escapes it
    score_file(churn, path, tmp_path / "again.csv").check()
    again = [row["note"] for row in read_csv(tmp_path / "again.csv")]
    assert again == [*notes[:3], "a\\uffff\\ufffe"]


def test_excels_shared_strings_are_unescaped(churn, tmp_path):
    """Excel keeps text in a part of its own, which openpyxl does not write."""
    main = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
    kind = "application/vnd.openxmlformats-officedocument.spreadsheetml.sharedStrings+xml"
    edits = {
        b't="inlineStr"><is><t>mine</t></is>': b't="s"><v>0</v>',
        b"</Types>": f'<Override PartName="/xl/s.xml" ContentType="{kind}"/></Types>'.encode(),
    }
    with (
        zipfile.ZipFile(written(churn, tmp_path, ["mine"])) as old,
        zipfile.ZipFile(tmp_path / "new.xlsx", "w") as new,
    ):
        for name in set(old.namelist()) - {"xl/sharedStrings.xml"}:
            part = old.read(name).replace(kind.encode(), b"unused")
            for before, after in edits.items():
                part = part.replace(before, after)
            new.writestr(name, part)
        new.writestr(
            "xl/s.xml", f'<sst xmlns="{main}"><si><t>a_x000D_b_x005F_x000D_</t></si></sst>'
        )
    score_file(churn, tmp_path / "new.xlsx", tmp_path / "again.csv").check()
    assert read_csv(tmp_path / "again.csv")[0]["note"] == "a\rb_x000D_"


def test_dates_are_written_as_dates_if_excel_can_hold_them(churn, tmp_path):
    typed = {
        "2024-02-29": dt.datetime(2024, 2, 29),
        "2024-02-29T13:05:09.250": dt.datetime(2024, 2, 29, 13, 5, 9, 250_000),
        "13:05:09": dt.time(13, 5, 9),
        "2 days 03:00:00": dt.timedelta(days=2, hours=3),
    }
    texts = ["2023-02-29", "1899-01-01", "2024-02-29T13:05:09+02:00", "13:05:09.123456", "3/4/2024"]
    sheet = openpyxl.load_workbook(written(churn, tmp_path, [*typed, *texts])).active
    assert [cell.value for cell in sheet["A"][1:]] == [*typed.values(), *texts]


def test_a_code_keeps_its_zero_and_a_quantity_is_a_number(churn, tmp_path):
    (tmp_path / "in.csv").write_bytes(b'code,note,months\n250.10,"a\r\nb\rc",7.50\n')
    score_file(churn, tmp_path / "in.csv", tmp_path / "out.xlsx").check()
    row = openpyxl.load_workbook(tmp_path / "out.xlsx").active[2]
    assert [cell.value for cell in row[:3]] == ["250.10", "a_x000D_\nb_x000D_c", 7.5]


def test_a_percent_stays_one(churn, tmp_path):
    score_file(churn, workbook(tmp_path / "in.xlsx", [0.25], "0%"), tmp_path / "out.xlsx").check()
    cell = openpyxl.load_workbook(tmp_path / "out.xlsx").active["A2"]
    assert (cell.value, cell.number_format) == (0.25, "0.00%")

"""Lines and cells that are not records are left out, and every record stays."""

import json

import openpyxl
import pytest

from lifebelt import LifebeltError
from lifebelt.model.reporter import Reporter
from lifebelt.tables import table
from lifebelt.tables.reading import DataSource
from tests.commands import run, score_file
from tests.samples import churn_rows, read_csv

HEADER = ["plan", "months", "balance", "churned"]
ROWS = [
    [("basic", "plus", "pro")[n // 50], n % 47 + 1, n * 37 % 101 - 30, "no" if n % 3 else "yes"]
    for n in range(120)
]
FOOTER = ["Generated on 2026-03-02 by the billing system"]


def total(label, rows):
    return [label, sum(row[1] for row in rows), sum(row[2] for row in rows), None]


FORMS = {
    "totals and a footer": [HEADER, *ROWS, total("Total", ROWS), [], FOOTER, ["Page 1", "of 1"]],
    "subtotals": [
        HEADER,
        *ROWS[:50],
        total("basic Total", ROWS[:50]),
        *ROWS[50:],
        total("Grand total", ROWS),
    ],
    "totals with no label": [HEADER, *ROWS, total(None, ROWS)],
    "totals and averages": [HEADER, *ROWS, total("Sum:", ROWS), ["Average", 22, 20]],
    "pages": [HEADER, *ROWS[:6], ["Page 1 of 2"], HEADER, *ROWS[6:], ["(120 rows)"]],
    "units": [HEADER, [None, "months", "EUR", None], *ROWS],
    "no units": [HEADER, [None, "-", "-", None], *ROWS],
    "two rows": [["plan", "Account", None, "churned"], [None, "months", "balance", None], *ROWS],
    "a remark": [[*HEADER, None], [*ROWS[0], "ask"], *([*row, None] for row in ROWS[1:])],
    "a column twice": [[*row, row[1]] for row in (HEADER, *ROWS)],
}


class Notes(Reporter):
    text = ""

    def note(self, message):
        self.text += message


def save(path, rows, merged=()):
    if path.suffix == ".xlsx":
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        for cells in merged:
            book.active.merge_cells(cells)
        book.save(path)
    else:
        path.write_text("".join(",".join(row) + "\n" for row in texts(rows)))
    return path


def texts(rows):
    return [["" if cell is None else str(cell) for cell in row] for row in rows]


def read(path, reporter=None):
    found = DataSource(path).read(["churned"], reporter or Reporter())
    columns = (cells.values() for cells in found.columns.values())
    return texts([found.columns, *zip(*columns, strict=True)])


@pytest.fixture(params=[("csv", 1), ("csv", 7), ("csv", 4000), ("xlsx", 7)], ids=str)
def path(request, tmp_path, monkeypatch):
    ending, chunk_rows = request.param
    monkeypatch.setattr(table, "_FEWEST_CHUNK_ROWS", chunk_rows)
    monkeypatch.setattr(table, "_MOST_CHUNK_ROWS", chunk_rows)
    return tmp_path / f"in.{ending}"


@pytest.mark.sampled(7)
@pytest.mark.parametrize("form", FORMS)
def test_each_form_is_the_clean_table(form, path):
    assert read(save(path, FORMS[form]), notes := Notes()) == texts([HEADER, *ROWS])
    assert ("left out" in notes.text, notes.warnings) == (form != "two rows", [])


@pytest.mark.parametrize(
    "record", [["Total", 43, 24, "no"], ["Total", 43, 24, None], ["Total Wine", None, None, None]]
)
def test_a_customer_called_total_stays(path, record):
    rows = [HEADER, *ROWS[:3], record, *ROWS[3:], record, ROWS[0], ["Total", 9, 9, None]]
    assert read(save(path, rows)) == texts(rows)


def test_a_first_record_with_a_stray_word_is_no_row_of_units(path):
    rows = [HEADER, ["gold", "TBD", None, "maybe"], *ROWS[:9]]
    assert read(save(path, rows)) == texts(rows)


@pytest.mark.parametrize(
    "ending",
    [
        *("plus", "\nplus\n", "plus,4", "plus;4;5;no\n", "plus 4 5 no\n", "plus,5,no\n"),
        *('"gold plus plan,4,5,no\n', "called him twice today\nplus,4,5,no\n"),
    ],
)
def test_a_damaged_record_is_no_footer(tmp_path, ending):
    path = save(tmp_path / "in.csv", [HEADER, *ROWS])
    path.write_text(path.read_text() + ending)
    with pytest.raises(LifebeltError, match=r"line 12[23]: (has|opens)"):
        read(path)


def test_columns_of_one_name_must_agree(path):
    with pytest.raises(LifebeltError, match=r"2 columns 'months', which differ in \w+ 3"):
        read(save(path, [[*HEADER, "months"], [*ROWS[0], 1], [*ROWS[1], 9]]))


def test_merged_cells_fill_their_range(tmp_path):
    rows = [*FORMS["two rows"], ["Total", "=SUM(B3:B122)"], FOOTER]
    merged = ["A1:A2", "B1:C1", "D1:D2", "A3:A52", "A53:A102", "A124:D124"]
    assert read(save(tmp_path / "in.xlsx", rows, merged)) == texts([HEADER, *ROWS])


@pytest.mark.parametrize(
    ("written", "cell"),
    [
        (r'"24\" screen"', '24" screen'),
        (r'"a\", b \"c\""', 'a", b "c"'),
        (r'"C:\files\"', "C:\\files\\"),
        ('"Gold" offer made', '"Gold" offer made'),
        ('"a ""b"", c"', 'a "b", c'),
    ],
)
def test_quotes(tmp_path, written, cell):
    (path := tmp_path / "in.csv").write_text(f"note,churned\n{written},no\nplain,no\n")
    assert read(path)[1:] == [[cell, "no"], ["plain", "no"]]


def test_a_late_key_reaches_the_output(churn, tmp_path):
    [record] = churn_rows(1)
    (tmp_path / "in").write_text(json.dumps([*[record] * 4000, record | {"note": "late"}]))
    score_file(churn, tmp_path / "in", tmp_path / "out.csv").check()
    assert [row["note"] for row in read_csv(tmp_path / "out.csv")] == [""] * 4000 + ["late"]


def test_keys_that_are_data_are_refused(tmp_path):
    (tmp_path / "in").write_text("\n".join(json.dumps({f"k{n}": 1}) for n in range(3000)))
    with pytest.raises(LifebeltError, match=r"line 1002: .* same keys"):
        read(tmp_path / "in")


@pytest.mark.parametrize(
    "command",
    ["predict --out", "drift --report", "evaluate --report", "train --out", "train --report"],
)
def test_no_output_replaces_a_file_of_another_format(command, churn_path, churn_csv, tmp_path):
    (database := tmp_path / "crm.db").write_bytes(b"SQLite format 3")
    job, option = command.split()
    rest = ["--target", "churned"] if job == "train" else ["--model", churn_path]
    result = run(job, churn_csv, *rest, option, database)
    assert (result.returncode, database.read_bytes()) == (2, b"SQLite format 3")
    assert "end it in" in result.stderr

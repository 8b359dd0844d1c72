import io

import openpyxl
import pytest
import xlsxwriter

from lifebelt.model.errors import LifebeltError
from tests.samples import Messages, read_csv, score_file


def by_openpyxl():
    book, stream = openpyxl.Workbook(), io.BytesIO()
    for row in (["plan", "months"], ["plus", 3], ["plus", "=B2*2"]):
        book.active.append(row)
    book.save(stream)
    return stream.getvalue()


def by_xlsxwriter(*results):
    """A formula for each result. The library saves 0 when it is given none."""
    with xlsxwriter.Workbook(stream := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        sheet.write_row("A1", ["plan", "months"])
        sheet.write_row("A2", ["plus", 3])
        for row, result in enumerate(results, 2):
            sheet.write(row, 0, "plus")
            sheet.write_formula(row, 1, "=B2*2", None, *result)
    return stream.getvalue()


def score(model, content, folder, messages):
    (folder / "data").write_bytes(content)
    score_file(model, str(folder / "data"), folder / "out", None, messages)
    return read_csv(folder / "out")


@pytest.mark.parametrize("content", [by_openpyxl(), by_xlsxwriter(())], ids=["blank", "zero"])
def test_an_uncalculated_formula_is_neither_blank_nor_zero(churn, tmp_path, content):
    with pytest.raises(LifebeltError, match=r"1 of 2 rows.*row 3.*'months'.*got '=B2\*2'"):
        score(churn, content, tmp_path, messages := Messages())
    assert "no saved result are read as text (1, from cell B3)" in messages.warnings[0]


def test_saved_results_are_used_even_if_one_is_zero(churn, tmp_path):
    rows = score(churn, by_xlsxwriter([0], [6]), tmp_path, messages := Messages())
    assert [row["months"] for row in rows] == ["3", "0", "6"]
    assert not [warning for warning in messages.warnings if "Formulas" in warning]

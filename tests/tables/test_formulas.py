import io

import openpyxl
import pytest
import xlsxwriter

from tests.commands import CommandError, score_file
from tests.samples import read_csv

pytestmark = pytest.mark.usefixtures("any_table")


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


def score(model, content, folder):
    (folder / "data").write_bytes(content)
    return score_file(model, folder / "data", folder / "out")


@pytest.mark.parametrize("content", [by_openpyxl(), by_xlsxwriter(())], ids=["blank", "zero"])
def test_an_uncalculated_formula_is_neither_blank_nor_zero(churn, tmp_path, content):
    result = score(churn, content, tmp_path)
    with pytest.raises(CommandError, match=r"1 of 2 rows.*row 3.*no saved result, in cell B3"):
        result.check()


def test_saved_results_are_used_even_if_one_is_zero(churn, tmp_path):
    score(churn, by_xlsxwriter([0], [6]), tmp_path).check()
    assert [row["months"] for row in read_csv(tmp_path / "out")] == ["3", "0", "6"]

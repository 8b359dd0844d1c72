"""Scores a file chunk by chunk into another file, in constant memory."""

from pathlib import Path

from lifebelt.model.errors import LifebeltError
from lifebelt.model.records.encoder import Encoder
from lifebelt.model.reporter import Reporter
from lifebelt.model.wording import excerpt
from lifebelt.tables.cells import Cells
from lifebelt.tables.reading import read_chunks
from lifebelt.tables.results import Results
from lifebelt.tables.scoring import TableScorer
from lifebelt.tables.table import Table
from lifebelt.tables.writing import open_writer
from lifebelt.tables.writing.rows import Rows


def score_file(
    scorer: TableScorer, data: str, out: Path | None, reporter: Reporter, submission: bool = False
) -> None:
    """Writes every row, and then raises if any row could not be scored."""
    encoder = scorer.backend.encoder
    with open_writer(out, reporter) as writer:
        for chunk in read_chunks(data, encoder.roles.meanings, reporter):
            for rows, results in scorer.score(chunk):
                if submission:
                    writer.write(_submission(chunk, rows, results, encoder))
                else:
                    inputs = {name: cells[rows] for name, cells in chunk.columns.items()}
                    writer.write(Rows(inputs, results, chunk.origin.is_typed))
    scorer.report_warnings()
    model = f"model {scorer.backend.id}"
    if scorer.failed:
        kept = "with no outcome" if submission else "with its error"
        raise LifebeltError(
            f"{scorer.failed:,} of {scorer.rows:,} rows were not scored by {model}. Each is in the "
            f"output {kept}. The first is {scorer.first_error}."
        )
    reporter.note(f"Scored {scorer.rows:,} rows with {model}" + (f" into {out}." if out else "."))


def _submission(chunk: Table, rows: slice, results: Results, encoder: Encoder) -> Rows:
    """Only the id and the predicted outcome, named and spelt as in training."""
    schema, preset = encoder.schema, encoder.preset
    id_name = schema.identifier or preset.id_names[-1]
    try:
        ids = chunk.columns[chunk.find_column(id_name)][rows]
    except LifebeltError as error:
        message = f"A submission needs each row's id. {error}"
        if schema.kind == "table" and not schema.identifier:
            message += (
                " The model knows no id column: train it again on a table that has one, and do "
                f"not drop it. Or name that column {excerpt(id_name)}."
            )
        raise LifebeltError(message) from None
    labels = {
        schema.positive: next(iter(preset.positive_labels), schema.positive),
        schema.negative: next(iter(preset.negative_labels), schema.negative),
    }
    outcomes = [labels.get(prediction) for prediction in results.nested()["prediction"]]
    columns = {id_name: ids, schema.target: Cells.of_text(outcomes)}
    return Rows(columns, None, chunk.origin.is_typed)

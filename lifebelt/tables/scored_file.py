"""Scores a file chunk by chunk into another file, in constant memory."""

from collections.abc import Generator, Iterable
from contextlib import closing
from pathlib import Path

from lifebelt.model.errors import LifebeltError
from lifebelt.model.kinds.number import NumberField
from lifebelt.model.records.encoder import Encoder
from lifebelt.model.reporter import Reporter
from lifebelt.model.wording import excerpt
from lifebelt.tables.cells import Cells
from lifebelt.tables.reading import DataSource
from lifebelt.tables.results import RowResults, Scored
from lifebelt.tables.scoring import TableScorer
from lifebelt.tables.table import Table
from lifebelt.tables.writing import write_file


def score_file(
    scorer: TableScorer, source: DataSource, out: Path | None, reporter: Reporter, submission: bool
) -> None:
    """Writes every row, and then raises if any row could not be scored."""
    encoder = scorer.backend.encoder

    def read() -> Generator[Table, None, None]:
        yield from source.chunks(encoder.roles.meanings, reporter)

    def parts(chunks: Iterable[Table]) -> Generator[Scored, None, None]:
        for rows, results in scorer.score_chunks(chunks):
            yield (_submission(rows, results, encoder), None) if submission else (rows, results)

    def holds_numbers(column: str) -> bool:
        return isinstance(encoder.fields.get(encoder.role_of(column) or ""), NumberField)

    # Closed here, so that the progress bar is gone before any error is shown.
    with closing(read()) as chunks, closing(parts(chunks)) as scored:
        write_file(scored, out, holds_numbers)
    scorer.report_warnings()
    model = f"model {scorer.backend.id}"
    if scorer.failed:
        kept = "with no outcome" if submission else "with its error"
        raise LifebeltError(
            f"{scorer.failed:,} of {scorer.rows:,} rows were not scored by {model}. Each is in the "
            f"output {kept}. The first is {scorer.first_error}."
        )
    reporter.note(f"Scored {scorer.rows:,} rows with {model}" + (f" into {out}." if out else "."))


def _submission(rows: Table, results: RowResults, encoder: Encoder) -> Table:
    """Only the id and the predicted outcome, named and spelt as in training."""
    schema, preset = encoder.schema, encoder.preset
    identifier = schema.identifier or preset.identifier
    id_name = identifier or "id"
    try:
        ids = rows.columns[rows.find_column(id_name)]
    except LifebeltError as error:
        message = f"A submission needs each row's id. {error}"
        if not identifier:
            message += (
                " The model knows no id column: train it again on a table that has one, and do "
                f"not drop it. Or name that column {excerpt(id_name)}."
            )
        raise LifebeltError(message) from None
    negative, positive = preset.written_outcomes(schema)
    labels = {schema.negative: negative, schema.positive: positive}
    outcomes = [labels.get(prediction) for prediction in results.nested()["prediction"]]
    return Table(rows.origin, {id_name: ids, schema.target: Cells.of_values(outcomes)}, rows.lines)

"""Scores a file into a file, in memory that does not grow with either."""

import sys
from contextlib import nullcontext
from pathlib import Path

from lifebelt.model.atomic import write_atomically
from lifebelt.model.errors import LifebeltError
from lifebelt.model.options import Options
from lifebelt.model.reporter import Reporter
from lifebelt.tables.reading import read_chunks
from lifebelt.tables.scoring import Backend, TableScorer
from lifebelt.tables.writing import CsvWriter, JsonLinesWriter


def score_file(
    backend: Backend,
    options: Options,
    data: str,
    out: Path | None,
    decimal: str | None,
    reporter: Reporter,
) -> None:
    """Writes every row, and then raises if any of them did not fit."""
    if out and out.suffix.lower() in (".gz", ".json", ".parquet", ".tsv", ".xlsx"):
        reporter.warn(f"{out} is written as plain CSV. Only the ending .jsonl changes the format.")
    scorer = TableScorer(backend, options, decimal, reporter)
    with write_atomically(out) if out else nullcontext(sys.stdout.buffer) as stream:
        as_lines = out and out.suffix.lower() == ".jsonl"
        writer = JsonLinesWriter(stream) if as_lines else CsvWriter(stream, reporter)
        for chunk in read_chunks(data, backend.encoder.roles.meanings, reporter):
            for rows, results in scorer.score(chunk):
                writer.write({name: cells[rows] for name, cells in chunk.columns.items()}, results)
        stream.flush()
    scorer.report_warnings()
    if scorer.failed:
        raise LifebeltError(
            f"{scorer.failed:,} of {scorer.rows:,} rows were not scored. Each is in the output "
            f"with its error. The first is {scorer.first_error}."
        )
    reporter.note(f"Scored {scorer.rows:,} rows" + (f" into {out}." if out else "."))

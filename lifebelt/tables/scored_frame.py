"""Scores a DataFrame into a DataFrame."""

import pandas as pd
import pyarrow as pa

from lifebelt.tables.reading.frames import read_frame
from lifebelt.tables.results import free_names
from lifebelt.tables.scoring import TableScorer


def score_frame(scorer: TableScorer, frame: pd.DataFrame) -> pd.DataFrame:
    table = read_frame(frame)
    # A number with a doubtful decimal mark fails only its own row, not the whole frame,
    # which may be one partition of a larger job.
    parts = [pa.table(results.flat()) for _, results in scorer.score(table, stop_on_doubt=False)]
    scorer.report_warnings()
    added = pa.concat_tables(parts)
    names = free_names(added.column_names, table.columns)
    scored: pd.DataFrame = added.rename_columns(names).to_pandas()
    return scored.set_axis(frame.index)

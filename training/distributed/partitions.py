"""Reads each partition of a Dask frame, or each part of a folder, into a `Table` on a worker."""

import os
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import dask
import numpy as np

from lifebelt.model.errors import LifebeltError, OptionError
from lifebelt.model.wording import listing
from lifebelt.tables.reading.files import check_cell_lengths
from lifebelt.tables.reading.frames import read_frame
from lifebelt.tables.reading.parquet_folder import parquet_files, part_readers
from lifebelt.tables.table import Table, concatenate
from lifebelt.training.distributed import is_dask_frame
from lifebelt.training.distributed.cluster import Cluster, Remote

_ROWS_APART = 2**40  # between partitions' row numbers, since their lengths are not yet known


def reading_tasks(data: Any) -> list[Any]:
    """A delayed `Table` for each partition. Of a folder, this process reads only the footers."""
    if is_dask_frame(data):
        frames = data.to_delayed()
        return [dask.delayed(_read_partition)(each, place) for place, each in enumerate(frames)]
    if isinstance(data, str | os.PathLike) and Path(data).is_dir():
        folder = Path(data).absolute()  # the workers have their own working folders
        if files := parquet_files(folder):
            return [dask.delayed(_read_part)(each) for each in part_readers(folder, files)]
    raise OptionError("scheduler", "needs DATA to be a folder of Parquet files, or a Dask frame")


def read_on_workers(cluster: Cluster, tasks: list[Any]) -> tuple[list[Remote], int]:
    """The tables that have rows, and how many they have in all."""
    tables = list(map(cluster.track, cluster.wait_for(lambda: cluster.client.compute(tasks))))
    shapes = cluster.gather(cluster.map(_shape, tables))
    filled = [place for place, (rows, _) in enumerate(shapes) if rows]
    if not filled:
        raise LifebeltError("The Dask frame has no rows of data.")
    for place in filled:
        if odd := shapes[place][1] ^ shapes[filled[0]][1]:
            raise LifebeltError(
                f"Partitions {filled[0]} and {place} of the Dask frame disagree: only one has "
                f"{listing(sorted(odd))}. Give them the same columns."
            )
    return [tables[place] for place in filled], sum(rows for rows, _ in shapes)


def join(tables: list[Table]) -> Table:
    """Rows from several partitions, each of which can still be named in a message."""
    filled = [table for table in tables if len(table)] or tables[:1]
    parts = tuple(sorted({part for table in filled for part in table.origin.parts}))
    return replace(concatenate(filled), origin=replace(filled[0].origin, parts=parts))


def _read_partition(frame: Any, place: int) -> Table:
    table, before = read_frame(frame), place * _ROWS_APART
    origin = replace(table.origin, name="The Dask frame", parts=((before, f"partition {place}"),))
    return replace(table, origin=origin, lines=before + 1 + np.arange(len(table)))


def _read_part(read: Callable[[], Iterator[Table]]) -> Table:
    return concatenate(list(map(check_cell_lengths, read())))


def _shape(table: Table) -> tuple[int, set[str]]:
    return len(table), set(table.columns)

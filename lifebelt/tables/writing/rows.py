"""What a writer is given."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from lifebelt.model.reporter import Reporter
from lifebelt.model.wording import listing
from lifebelt.tables.cells import Cells
from lifebelt.tables.results import Results, free_names


@dataclass(frozen=True)
class Rows:
    """Some rows to write: columns from the input, and then any results."""

    inputs: Mapping[str, Cells]
    results: Results | None
    has_fixed_types: bool  # whether each input column is sure to keep its type in later rows

    def nested(self) -> dict[str, Any]:
        added = self.results.nested() if self.results else {}
        names = free_names(added, self.inputs)
        inputs = {name: cells.values() for name, cells in self.inputs.items()}
        return inputs | dict(zip(names, added.values(), strict=True))


class FixedColumns:
    """Keeps the first chunk's columns, for formats that cannot add one later, as JSON can."""

    def __init__(self, reporter: Reporter) -> None:
        self._reporter = reporter
        self._kept: list[str] | None = None
        self._seen: set[str] = set()

    def of(self, rows: Rows) -> tuple[dict[str, Cells], dict[str, Any]]:
        """The input's columns, and the results as Arrow arrays."""
        if self._kept is None:
            self._kept = list(rows.inputs)
        elif late := [name for name in rows.inputs if name not in self._seen]:
            self._reporter.warn(
                f"These keys first appear after the header was written, so the output lacks them: "
                f"{listing(late)}. Write to a .jsonl file to keep them."
            )
        self._seen.update(rows.inputs)
        added = rows.results.flat() if rows.results else {}
        names = free_names(added, self._kept)
        inputs = {name: rows.inputs[name] for name in self._kept}
        return inputs, dict(zip(names, added.values(), strict=True))

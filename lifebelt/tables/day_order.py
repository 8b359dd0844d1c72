"""Day against month, settled once for a column of dates."""

from lifebelt.model.records.columns import Factored
from lifebelt.model.records.date_field import DateField
from lifebelt.model.records.dates import orders_that_fit, read_date, write_date
from lifebelt.model.schema import DayOrder
from lifebelt.model.wording import excerpt


def order_proofs(column: Factored) -> dict[DayOrder, str]:
    """By order: the first cell, such as 31/01/2024, that fits it alone."""
    proofs: dict[DayOrder, str] = {}
    for cell in column.distinct:
        if isinstance(cell, str) and len(orders := orders_that_fit(cell)) == 1:
            proofs.setdefault(orders[0], cell)
    return proofs


class DateColumn:
    """Reads one column, chunk after chunk. A file may have been saved in another country."""

    def __init__(self, field: DateField) -> None:
        self._field = field
        self._proofs: dict[DayOrder, str] = {}

    def read(self, column: Factored) -> tuple[Factored, dict[int, str]]:
        """The cells as a request would give them, and by row why one cannot be trusted."""
        self._proofs = order_proofs(column) | self._proofs
        if len(self._proofs) != 1 or self._field.order in self._proofs:
            return column, {}
        [(order, proof)] = self._proofs.items()
        if self._field.order is None:
            return Factored([self._as_iso(c, order) for c in column.distinct], column.places), {}

        reasons = {
            place: f"{excerpt(cell)} is ambiguous: training's dates were {self._field.order}, but "
            f"{excerpt(proof)} is {order}. Write the column's dates as 2024-01-31"
            for place, cell in enumerate(column.distinct)
            if isinstance(cell, str) and len(orders_that_fit(cell)) > 1
        }
        return column, column.by_row(reasons)

    def _as_iso(self, cell: object, order: DayOrder) -> object:
        seconds = read_date(cell, order) if isinstance(cell, str) else None
        return cell if seconds is None else write_date(seconds, self._field.dates)

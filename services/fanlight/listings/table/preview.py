"""What an import would make of a table."""

from collections.abc import Mapping

from fanlight.listings.schemas import ImportPreview, PreviewColumn
from fanlight.listings.table.columns import TARGETS, nearest_mapping
from fanlight.listings.table.reader import read_listings
from fanlight.shared.errors import InvalidInputError
from fanlight.shared.schemas import Market
from fanlight.shared.tables import Table, as_written

_ROWS_SHOWN = 5
_REJECTED_ROWS_SHOWN = 20


def preview(table: Table, market: Market, columns: Mapping[str, str | None]) -> ImportPreview:
    shown = ImportPreview(rows=len(table.rows) + len(table.malformed), fields=list(TARGETS))
    try:
        read = read_listings(
            table, area_unit=market.area_unit, kind=market.kind, currency=market.currency, columns=columns
        )
    except InvalidInputError as error:
        mapping, shown.problem = nearest_mapping(table, columns, market.kind, market.currency), str(error)
    else:
        mapping, shown.accepted, shown.warnings = read.mapping, read.rows.height, read.warnings
        shown.rejected, shown.rejected_count = read.rejected[:_REJECTED_ROWS_SHOWN], len(read.rejected)
    shown.columns = [
        PreviewColumn(header=cells.name, field=mapping[cells.name], cells=as_written(cells).to_list())
        for cells in table.cells.head(_ROWS_SHOWN)
    ]
    return shown

"""What an import would make of a table."""

from collections.abc import Mapping
from itertools import islice
from pathlib import Path

from fanlight.listings.schemas import ImportPreview, PreviewColumn
from fanlight.listings.table.columns import TARGETS, nearest_mapping
from fanlight.listings.table.reader import read_listings
from fanlight.shared.errors import InvalidInputError
from fanlight.shared.schemas import Market
from fanlight.shared.tables import PortionedTable, as_written

_ROWS_SHOWN = 5
_REJECTED_ROWS_SHOWN = 20


def preview(table: PortionedTable, market: Market, columns: Mapping[str, str | None], scratch: Path) -> ImportPreview:
    shown = ImportPreview(rows=table.height, fields=list(TARGETS))
    try:
        read = read_listings(table, market, columns, scratch)
    except InvalidInputError as error:
        mapping, shown.problem = nearest_mapping(table.columns, columns, market.kind, market.currency), str(error)
    else:
        mapping, shown.accepted, shown.warnings = read.mapping, read.accepted, read.warnings
        shown.rejected, shown.rejected_count = read.rejected[:_REJECTED_ROWS_SHOWN], read.rejected_count
    for header, field in mapping.items():
        cells = (cell for some in table.columns.portions(header) for cell in as_written(some.head(_ROWS_SHOWN)))
        shown.columns.append(PreviewColumn(header=header, field=field, cells=list(islice(cells, _ROWS_SHOWN))))
    return shown

"""Tables as people save them: reading the files, parsing their cells, and writing exports."""

from fanlight.shared.tables.ahead import one_ahead
from fanlight.shared.tables.cells import (
    ROUNDED_ID,
    as_written,
    parse_booleans,
    parse_codes,
    parse_ids,
    parse_text,
    stated,
)
from fanlight.shared.tables.columns import Columns
from fanlight.shared.tables.dates import parse_clock, parse_dates, parse_months
from fanlight.shared.tables.export import write_csv
from fanlight.shared.tables.formats import open_table, read_table, read_text
from fanlight.shared.tables.layout import UNNAMED
from fanlight.shared.tables.non_records import HEADER_AGAIN, NOTE, TOTALS
from fanlight.shared.tables.numbers import Numbers, parse_numbers
from fanlight.shared.tables.options import TableOptions
from fanlight.shared.tables.portions import PortionedTable
from fanlight.shared.tables.rejects import write_rejected
from fanlight.shared.tables.spool import Spool, portion_rows
from fanlight.shared.tables.table import Table, describe_headers, squeeze

__all__ = [
    "HEADER_AGAIN",
    "NOTE",
    "ROUNDED_ID",
    "TOTALS",
    "UNNAMED",
    "Columns",
    "Numbers",
    "PortionedTable",
    "Spool",
    "Table",
    "TableOptions",
    "as_written",
    "describe_headers",
    "one_ahead",
    "open_table",
    "parse_booleans",
    "parse_clock",
    "parse_codes",
    "parse_dates",
    "parse_ids",
    "parse_months",
    "parse_numbers",
    "parse_text",
    "portion_rows",
    "read_table",
    "read_text",
    "squeeze",
    "stated",
    "write_csv",
    "write_rejected",
]

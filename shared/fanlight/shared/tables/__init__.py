"""Tables as people save them: reading the files, parsing their cells, and writing exports."""

from fanlight.shared.tables.cells import as_written, parse_booleans, parse_codes, parse_text, stated
from fanlight.shared.tables.dates import parse_clock, parse_dates, parse_months
from fanlight.shared.tables.export import write_csv
from fanlight.shared.tables.formats import read_table, read_text
from fanlight.shared.tables.layout import UNNAMED
from fanlight.shared.tables.numbers import Numbers, parse_numbers
from fanlight.shared.tables.rejects import rejected_rows
from fanlight.shared.tables.table import Table, TableOptions, squeeze

__all__ = [
    "UNNAMED",
    "Numbers",
    "Table",
    "TableOptions",
    "as_written",
    "parse_booleans",
    "parse_clock",
    "parse_codes",
    "parse_dates",
    "parse_months",
    "parse_numbers",
    "parse_text",
    "read_table",
    "read_text",
    "rejected_rows",
    "squeeze",
    "stated",
    "write_csv",
]

"""Reading a table into listing rows."""

from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import polars as pl

from fanlight.listings.schemas import RowWarning
from fanlight.listings.table.attributes import Kind, attribute_kind, read_attribute
from fanlight.listings.table.columns import ATTRIBUTES, map_columns
from fanlight.listings.table.identity import content_ids
from fanlight.listings.table.points import warn_of_strays, whole_points
from fanlight.listings.table.portion import Portion
from fanlight.listings.table.repeats import by_listing
from fanlight.listings.table.report import Report, Warnings
from fanlight.listings.table.sums import RunningSum
from fanlight.listings.table.values import FieldReader
from fanlight.shared import fields, limits
from fanlight.shared.schemas import Market, RejectedRow
from fanlight.shared.tables import ROUNDED_ID, TOTALS, PortionedTable, Spool, parse_ids, write_rejected

_REJECTED_ROWS_LISTED = 100_000


@dataclass(frozen=True)
class ListingTable:
    mapping: dict[str, str | None]
    """Where each column went. It can be sent back as `columns`."""
    accepted: int
    rejected: list[RejectedRow]
    """The first of them. The file has all."""
    rejected_count: int
    rejected_file: Path
    warnings: list[RowWarning]
    portions: Callable[[], Iterator[Portion]]
    """The accepted rows. Listings come in the file's order, each with all its rows in one portion."""


def read_listings(
    table: PortionedTable, market: Market, columns: Mapping[str, str | None], scratch: Path
) -> ListingTable:
    """Read a table to its end, into the folder `scratch`, so that a fault shows before any of it is stored.

    `columns` maps headers to fields, to "attributes", or to None to drop them.
    """
    mapping = map_columns(table.columns, columns, market.kind, market.currency)
    headers = {target: header for header, target in mapping.items() if target not in (ATTRIBUTES, None)}
    attributes = [header for header in mapping if mapping[header] == ATTRIBUTES]
    with ThreadPoolExecutor(2) as pool:
        kinds = dict(zip(attributes, pool.map(partial(attribute_kind, table.columns), attributes), strict=True))
    warnings, spool, running_sum, accepted = Warnings(), Spool(scratch), RunningSum(), 0
    rejected: list[RejectedRow] = []
    for note in table.notes:
        warnings.note(None, note)
    with (rejected_file := scratch / "rejected.csv").open("wb") as file:
        for some in table:
            report = Report(some, warnings)
            reader = FieldReader(some, headers, report, market.area_unit, market.kind, market.currency)
            spool.add(rows := _read_portion(reader, kinds, running_sum).in_one().filter(report.accepted))
            accepted += len(rows)
            write_rejected(file, some, report.reasons)
            listed = sorted(report.reasons.items())[: _REJECTED_ROWS_LISTED - len(rejected)]
            rejected += [RejectedRow(row=row, reason=reason) for row, reason in listed]

    if header := headers.get("latitude") or headers.get("longitude"):
        warn_of_strays(spool, accepted, header, warnings)
    portions = by_listing(spool, headers.get("id"), warnings, scratch)
    return ListingTable(
        mapping, accepted, rejected, table.height - accepted, rejected_file, warnings.listed(), portions
    )


def _read_portion(reader: FieldReader, kinds: Mapping[str, Kind], running_sum: RunningSum) -> Portion:
    """Rejected rows are still among its rows."""
    table, report = reader.table, reader.report
    # What can reject a row comes first, so that rejected rows raise no warnings.
    ids = _given_ids(reader)
    dates = reader.date()
    facts = _facts(reader)
    facts["date"] = _unknown(reader, pl.Date) if dates is None else dates
    report.reject(running_sum.totals_among(facts["price"], facts["date"], ids), None, TOTALS)
    order = ["price", "date", *fields.FACT_FIELDS]
    rows = pl.DataFrame({field: facts[field] for field in order if field in facts})
    attributes = pl.DataFrame([read_attribute(table, header, kind, report) for header, kind in kinds.items()])
    # Fanlight's own JSON keeps attributes in a nested object.
    attributes = attributes.rename(
        lambda name: bare if (bare := name.removeprefix("attributes.")) and bare not in table.whole.headers else name
    )

    if ids.has_nulls():
        known = pl.DataFrame(
            {str(place): column.is_not_null() for place, column in enumerate([ids, *rows, *attributes])}
        )
        report.reject(
            ~known.select(pl.any_horizontal(pl.all())).to_series(), None, "The row has no id and no usable value."
        )
        ids = ids.fill_null(content_ids(rows, attributes))
    return Portion(pl.DataFrame([table.rows.alias("row"), ids.alias("id"), *rows]), attributes)


def _unknown(reader: FieldReader, dtype: type[pl.DataType]) -> pl.Series:
    return pl.repeat(None, len(reader.table.rows), dtype=dtype, eager=True)


def _given_ids(reader: FieldReader) -> pl.Series:
    header = reader.headers.get("id")
    if header is None:
        return _unknown(reader, pl.String)
    ids = parse_ids(reader.table.cells[header])
    reader.report.reject(
        ids.str.len_chars() > limits.ID_LENGTH, header, f"The id is longer than {limits.ID_LENGTH} characters."
    )
    reader.report.reject(
        ids.str.contains(ROUNDED_ID), header, "The id {} has lost digits in a spreadsheet. Format the column as text."
    )
    return ids


def _facts(reader: FieldReader) -> dict[str, pl.Series]:
    headers = reader.headers
    facts = {field: reader.text(field) for field in fields.TEXT_FIELDS if field in headers}
    price, asked = _prices(reader, facts.get("status"))
    facts |= {field: reader.optional_number(field) for field in fields.NUMBER_FIELDS if field in headers}
    facts["price"] = price
    if asked.count():
        facts["list_price"] = facts.get("list_price", asked).fill_null(asked)
    if header := headers.get("latitude") or headers.get("longitude"):
        unknown = _unknown(reader, pl.Float64)
        facts |= whole_points(facts.get("latitude", unknown), facts.get("longitude", unknown), header, reader.report)
    return facts


def _prices(reader: FieldReader, status: pl.Series | None) -> tuple[pl.Series, pl.Series]:
    """The price column, split into closed prices and the asking prices of offers."""
    if "price" not in reader.headers:
        reader.report.note(
            None,
            "No column was recognised as the closed price, which models learn from. "
            "Name it in `columns`, or set the option `header_row` if the wrong row was taken for the column names.",
        )
        return _unknown(reader, pl.Float64), _unknown(reader, pl.Float64)
    status = _unknown(reader, pl.String) if status is None else status
    offer = status.is_in([value for value in status.drop_nulls().unique() if fields.is_offer(value)]).fill_null(False)
    prices, faults = reader.number("price")
    for fault, mask in faults.items():
        reader.report.reject(mask & ~offer, reader.headers["price"], f"The price {{}} {fault}.")
    reader.warn("price", faults)
    return prices.set(offer, None), prices.set(~offer, None)

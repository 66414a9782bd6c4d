"""Reading a table into listing rows."""

from collections.abc import Mapping
from dataclasses import dataclass

import polars as pl

from fanlight.listings.schemas import RowWarning
from fanlight.listings.table.attributes import read_attribute
from fanlight.listings.table.columns import ATTRIBUTES, map_columns
from fanlight.listings.table.identity import content_ids
from fanlight.listings.table.points import whole_points
from fanlight.listings.table.report import Report
from fanlight.listings.table.values import FieldReader
from fanlight.shared import fields, limits
from fanlight.shared.schemas import RejectedRow
from fanlight.shared.tables import Table, parse_codes

_ROUNDED_ID = r"^\d([.,]\d+)?[eE]\+\d+$"


@dataclass(frozen=True)
class ListingTable:
    rows: pl.DataFrame
    """The accepted rows in file order: `row`, `id`, `price`, `date`, and the fact fields that the table supplies."""
    attributes: pl.DataFrame
    """The same rows' other columns, as floats, booleans or text."""
    mapping: dict[str, str | None]
    """Where each column went. It can be sent back as `columns`."""
    rejected: list[RejectedRow]
    warnings: list[RowWarning]


def read_listings(
    table: Table,
    *,
    area_unit: fields.AreaUnit,
    kind: fields.MarketKind,
    currency: str,
    columns: Mapping[str, str | None],
) -> ListingTable:
    """Read a table for a market. `columns` maps headers to fields, to "attributes", or to None to drop them."""
    mapping = map_columns(table, columns, kind, currency)
    headers = {target: header for header, target in mapping.items() if target not in (ATTRIBUTES, None)}
    report = Report(table)
    reader = FieldReader(table, headers, report, area_unit, kind, currency)

    # What can reject a row comes first, so that rejected rows raise no warnings.
    ids = _given_ids(reader)
    dates = reader.date()
    facts = _facts(reader)
    facts["date"] = _unknown(reader, pl.Date) if dates is None else dates
    order = ["price", "date", *fields.FACT_FIELDS]
    rows = pl.DataFrame({field: facts[field] for field in order if field in facts})
    attributes = pl.DataFrame(
        [read_attribute(table, header, report) for header, target in mapping.items() if target == ATTRIBUTES]
    )
    # Fanlight's own JSON keeps attributes in a nested object.
    attributes = attributes.rename(
        lambda name: bare if (bare := name.removeprefix("attributes.")) and bare not in mapping else name
    )

    if ids.has_nulls():
        known = pl.DataFrame(
            {str(place): column.is_not_null() for place, column in enumerate([ids, *rows, *attributes])}
        )
        report.reject(
            ~known.select(pl.any_horizontal(pl.all())).to_series(), None, "The row has no id and no usable value."
        )
        ids = ids.fill_null(content_ids(rows, attributes))
    rows = rows.select(table.rows.alias("row"), ids.alias("id"), pl.all())
    _warn_of_repeats(rows, attributes, reader)
    attributes = attributes.filter(report.accepted) if attributes.width else attributes
    return ListingTable(rows.filter(report.accepted), attributes, mapping, report.rejected, report.warnings)


def _unknown(reader: FieldReader, dtype: type[pl.DataType]) -> pl.Series:
    return pl.repeat(None, len(reader.table.rows), dtype=dtype, eager=True)


def _given_ids(reader: FieldReader) -> pl.Series:
    header = reader.headers.get("id")
    if header is None:
        return _unknown(reader, pl.String)
    ids = parse_codes(reader.table.cells[header])
    reader.report.reject(
        ids.str.len_chars() > limits.ID_LENGTH, header, f"The id is longer than {limits.ID_LENGTH} characters."
    )
    reader.report.reject(
        ids.str.contains(_ROUNDED_ID), header, "The id {} has lost digits in a spreadsheet. Format the column as text."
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
            None, "No column was recognised as the closed price, which models learn from. Name it in `columns`."
        )
        return _unknown(reader, pl.Float64), _unknown(reader, pl.Float64)
    status = _unknown(reader, pl.String) if status is None else status
    offer = status.is_in([value for value in status.drop_nulls().unique() if fields.is_offer(value)]).fill_null(False)
    prices, faults = reader.number("price")
    for fault, mask in faults.items():
        reader.report.reject(mask & ~offer, reader.headers["price"], f"The price {{}} {fault}.")
    reader.warn("price", faults)
    return prices.set(offer, None), prices.set(~offer, None)


def _warn_of_repeats(rows: pl.DataFrame, attributes: pl.DataFrame, reader: FieldReader) -> None:
    report, header = reader.report, reader.headers.get("id")
    sale = pl.struct("id", "date")
    repeated = rows.select(pl.col("id").is_duplicated()).to_series() & report.accepted
    if not repeated.any():
        return
    places = repeated.arg_true()
    content = content_ids(rows[places].drop("row", "id"), attributes[places] if attributes.width else attributes)
    again = ~sale.is_first_distinct()
    if header is not None:
        again &= pl.struct("id", "date", "content").is_first_distinct()
    clash = rows[places].with_columns(content=content).select(again).to_series()
    mask = pl.repeat(False, len(rows), eager=True).scatter(places.filter(clash), True)
    if header is None:
        report.warn(mask, None, "The row has no id and is the same as an earlier one, so the two make one listing.")
    else:
        report.warn(mask, header, "The id {} and its date repeat an earlier row with other values. The later row wins.")

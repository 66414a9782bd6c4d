from http import HTTPStatus
from pathlib import Path
from typing import Annotated

import typer

from fanlight.cli.client import Client, ClientError
from fanlight.cli.client.uploads import Folder, scan
from fanlight.cli.commands.options import AsJson, DataDir, MarketName, TableOption, Url, pairs
from fanlight.cli.output import counted, fact, fail, print_json, print_rejected, print_table, say, tell
from fanlight.cli.progress import follow, progress_bar
from fanlight.listings.schemas import ImportResult, MarketRequest
from fanlight.shared.fields import AreaUnit, MarketKind

_NEW_MARKET = "For a new market"


def import_listings(
    market: MarketName,
    table: Annotated[
        Path | None,
        typer.Argument(metavar="TABLE", exists=True, dir_okay=False, help="CSV, XLSX, Parquet or JSON Lines."),
    ] = None,
    photos: Annotated[Path | None, typer.Option(exists=True, help="A folder or zip of ID/* or ID_* files.")] = None,
    currency: Annotated[str | None, typer.Option(help="Such as USD.", rich_help_panel=_NEW_MARKET)] = None,
    area_unit: Annotated[AreaUnit | None, typer.Option(help="Of all areas.", rich_help_panel=_NEW_MARKET)] = None,
    kind: Annotated[MarketKind | None, typer.Option(help="By default, sale.", rich_help_panel=_NEW_MARKET)] = None,
    column: Annotated[
        list[str] | None, typer.Option(metavar="HEADER=FIELD", help="Map a column. HEADER= drops it. Repeatable.")
    ] = None,
    option: TableOption = None,
    as_json: AsJson = False,
    url: Url = None,
    data_dir: DataDir = None,
) -> None:
    """Import a table of listings, their photos, or both.

    A new market is created. Importing the same files again changes nothing.

    Example: fanlight import homes listings.csv --photos photos/ --currency USD --area-unit sqft
    """
    if not (table or photos):
        raise typer.BadParameter("Give a TABLE, --photos, or both.")
    columns = {header: field or None for header, field in pairs("--column", column, names_hold_equals=True).items()}
    options = pairs("--option", option)
    upload = photo_folder(photos) if photos and photos.is_dir() else photos

    with Client.find(url, data_dir) as client:
        _prepare_market(client, market, MarketRequest(currency=currency, area_unit=area_unit, kind=kind))
        with progress_bar("Uploading") as advance:
            job = client.start_import(market, table, upload, columns=columns, options=options, on_upload=advance)
        result = ImportResult.model_validate(follow(client, job, "Importing"))

    if as_json:
        print_json(result)
    else:
        _print_result(result)
        say()
        say(summary(market, result), "bold")
    if table and not result.imported:
        fail("No row went in.")
    if photos and not result.photos:
        fail("No photo went in.")


def photo_folder(path: Path) -> Folder:
    folder = scan(path)
    if not folder.photos:
        fail(f"There are no photos in {path}.")
    if folder.others:
        tell(f"Skipping {counted(len(folder.others), 'file')} of other types, such as {folder.others[0]}.", "yellow")
    return folder


def summary(market: str, result: ImportResult) -> str:
    text = f"Imported {counted(result.imported, 'row')} and {counted(result.photos, 'photo')} into {market}."
    if result.imported:
        text += f" Listings: {result.created:,} new, {result.updated:,} updated, {result.unchanged:,} unchanged."
    if result.rejected_count or result.rejected_photos:
        rows, photos = counted(result.rejected_count, "row"), counted(len(result.rejected_photos), "photo")
        text += f" Rejected {rows} and {photos}."
    return text


def _prepare_market(client: Client, market: str, request: MarketRequest) -> None:
    try:
        client.market(market)
    except ClientError as error:
        if error.problem.status != HTTPStatus.NOT_FOUND:
            raise
        needed = {"--currency (such as USD)": request.currency, "--area-unit (m2 or sqft)": request.area_unit}
        if missing := [flag for flag, value in needed.items() if not value]:
            fail(f"The market {market!r} is new, so it needs {' and '.join(missing)}.")
    # For a market that holds listings, this is the check that the flags agree with it.
    client.put_market(market, request)


def _print_result(result: ImportResult) -> None:
    mapped = [(header, field or "(dropped)") for header, field in result.columns.items() if field != "attributes"]
    print_table(("Column", "Field"), mapped)
    if kept := [header for header, field in result.columns.items() if field == "attributes"]:
        say(f"Kept as attributes: {', '.join(kept)}")
    warnings = [(fact(warning.row), fact(warning.column), warning.message) for warning in result.warnings]
    print_table(("Row", "Column", "Warning"), warnings, "Warnings")
    print_rejected("row", [(row.row, row.reason) for row in result.rejected])
    print_rejected("photo", [(photo.name, photo.reason) for photo in result.rejected_photos])

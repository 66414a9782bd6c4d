import shutil
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Annotated

from fastapi import File, Form, Response, UploadFile
from fastapi.responses import StreamingResponse

from fanlight.listings.schemas import ImportPreview
from fanlight.listings.store.rejects import rejects_key
from fanlight.listings.table.preview import preview
from fanlight.listings.tasks.imports import IMPORT, ImportOrder
from fanlight.shared import limits
from fanlight.shared.errors import InvalidInputError, NotFoundError
from fanlight.shared.schemas import Job
from fanlight.shared.tables import TableOptions, open_table
from fanlight.shared.web.dependencies import ReadMarket, ThePlatform, WriteMarket, api_router
from fanlight.shared.web.uploads import file_name, parse_json_field

router = api_router("listings", "/markets/{market}/imports")

_Columns = Annotated[
    str, Form(description="JSON: a header's field, `attributes`, or null to drop it.", examples=["{}"])
]
_Options = Annotated[str, Form(description="JSON: settles an ambiguous table, as its error says.", examples=["{}"])]


@router.post("", status_code=202, max_body_size=limits.IMPORT_BYTES)
def import_listings(
    market: WriteMarket,
    platform: ThePlatform,
    table: Annotated[UploadFile | None, File(description="CSV, XLSX, Parquet or JSON Lines.")] = None,
    photos: Annotated[UploadFile | None, File(description="A zip of `ID/*` or `ID_*` files.")] = None,
    columns: _Columns = "",
    options: _Options = "",
) -> Job:
    """Import a table of listings, their photos, or both. Importing the same files again changes nothing.

    The job's result has `imported`, the `columns` mapping that was used, `rejected` rows, `warnings`, `photos` and
    `rejected_photos`.
    """
    if table is None and photos is None:
        raise InvalidInputError("Send a file as `table`, a zip as `photos`, or both.")
    order = ImportOrder(
        table_name=file_name(table) if table else None,
        has_photos=photos is not None,
        columns=parse_json_field("columns", columns, dict[str, str | None]),
        options=parse_json_field("options", options, TableOptions),
    )
    uploads = {part: upload.file for part, upload in (("table", table), ("photos", photos)) if upload}
    return platform.jobs.start(IMPORT, market.id, order.model_dump(mode="json"), uploads)


@router.post("/preview", max_body_size=limits.TABLE_BYTES)
def preview_import(
    market: WriteMarket,
    table: Annotated[UploadFile, File(description="CSV, XLSX, Parquet or JSON Lines.")],
    columns: _Columns = "",
    options: _Options = "",
) -> ImportPreview:
    """What an import would make of a table. Nothing is stored."""
    chosen = parse_json_field("columns", columns, dict[str, str | None])
    settled = parse_json_field("options", options, TableOptions)
    with tempfile.TemporaryDirectory() as folder:
        scratch, path = Path(folder), Path(folder, "table")
        with path.open("wb") as file:
            shutil.copyfileobj(table.file, file)
        return preview(open_table(path, file_name(table), settled, scratch), market, chosen, scratch)


@router.get("/{job_id}/rejected.csv", response_class=Response, responses={200: {"content": {"text/csv": {}}}})
def export_rejected_rows(job_id: str, market: ReadMarket, platform: ThePlatform) -> Response:
    """The rows that a finished import rejected, each after its number and reason. Mend them and import the file."""
    job = platform.jobs.get(job_id, [market.id])
    key = rejects_key(market, job.id)
    if job.state != "succeeded" or not platform.files.has(key):
        raise NotFoundError(f"The job {job_id!r} is not an import of a table that has succeeded.")

    def content() -> Iterator[bytes]:
        with platform.files.local(key) as path, path.open("rb") as file:
            yield from iter(partial(file.read, limits.MEGABYTE), b"")

    download = {"Content-Disposition": 'attachment; filename="rejected.csv"'}
    return StreamingResponse(content(), media_type="text/csv", headers=download)

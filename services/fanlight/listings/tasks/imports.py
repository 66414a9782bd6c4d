"""The job behind an import: the table's rows, then the zip's photos."""

import tempfile
from collections import defaultdict
from collections.abc import Iterator, Set
from contextlib import ExitStack, closing
from functools import cache, partial
from pathlib import Path

from pydantic import BaseModel

from fanlight.listings.archive import PhotoArchive, is_photo
from fanlight.listings.owners import Assignment, assign, possible_ids
from fanlight.listings.schemas import ImportResult, RejectedPhoto, RowWarning
from fanlight.listings.store import markets
from fanlight.listings.store.bulk import Batch, newest_listing, save_rows
from fanlight.listings.store.homes import Saved
from fanlight.listings.store.photos import NewPhoto, add_photo, storing_files
from fanlight.listings.store.rejects import rejects_key
from fanlight.listings.table import ListingTable, read_listings
from fanlight.listings.tasks.uploads import discard_broken_photos
from fanlight.shared import limits
from fanlight.shared.catalogue.listings import listing_pks
from fanlight.shared.catalogue.markets import get_market
from fanlight.shared.catalogue.pipeline import EMBED_PHOTOS, PHOTOS_PER_JOB, SYNC_INDEX
from fanlight.shared.errors import FanlightError
from fanlight.shared.jobs.queue import Json, staged
from fanlight.shared.jobs.task import RunningJob, Then
from fanlight.shared.schemas import Market
from fanlight.shared.service import Platform
from fanlight.shared.tables import TableOptions, one_ahead, open_table

IMPORT = "listings.import"
FINISH_IMPORT = "listings.finish_import"

_CELLS_PER_BATCH = 255_000
_TABLE_SHARE_BESIDE_PHOTOS = 0.03


class ImportOrder(BaseModel):
    table_name: str | None
    has_photos: bool
    columns: dict[str, str | None]
    options: TableOptions


def run_import(platform: Platform, job: RunningJob) -> Then:
    order = ImportOrder.model_validate(job.payload)
    with platform.database.read() as connection:
        market = get_market(connection, job.market)
    run = _Import(platform, job, market)
    job.progress(0, "Reading the files")
    with ExitStack() as stack:
        # Both files are read before anything is stored, so a fault in either leaves the market as it was.
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="fanlight-import-")))
        table = run.read_table(order.table_name, order, scratch) if order.table_name is not None else None
        assignment = Assignment()
        if order.has_photos:
            path = stack.enter_context(platform.files.local(staged(job.id, "photos")))
            archive = stack.enter_context(closing(PhotoArchive(path)))
            assignment = run.find_owners(archive, table)
        if table:
            run.store_rows(
                table, _TABLE_SHARE_BESIDE_PHOTOS if order.has_photos else 1, set(assignment.owners.values())
            )
        if order.has_photos:
            run.store_photos(archive, assignment)
    return Then(FINISH_IMPORT, {"result": run.result.model_dump(), "copies": run.copies})


def finish_import(platform: Platform, job: RunningJob) -> Json:
    result = ImportResult.model_validate(job.payload["result"])
    for photo_id, broken in discard_broken_photos(platform, job).items():
        names = job.payload["copies"].get(photo_id, [broken.name])
        result.photos -= len(names)
        result.rejected_photos += [RejectedPhoto(name=name, reason=broken.reason) for name in names]
    return result.model_dump()


class _Import:
    def __init__(self, platform: Platform, job: RunningJob, market: Market) -> None:
        self._platform = platform
        self._job = job
        self._market = market
        self._past_sale_pks: dict[str, int] = {}
        self._names: defaultdict[str, list[str]] = defaultdict(list)
        self.result = ImportResult()

    @property
    def copies(self) -> dict[str, list[str]]:
        """By id, the names of each photo that the zip holds more than once."""
        return {photo_id: names for photo_id, names in self._names.items() if len(names) > 1}

    def read_table(self, name: str, order: ImportOrder, scratch: Path) -> ListingTable:
        with self._platform.files.local(staged(self._job.id, "table")) as path:
            table = open_table(path, name, order.options, scratch)
        self._job.progress(0, "Checking the rows")
        return read_listings(table, self._market, order.columns, scratch)

    def find_owners(self, archive: PhotoArchive, table: ListingTable | None) -> Assignment:
        names = [name for name, _ in archive.files]
        candidates = possible_ids(names)
        with self._platform.database.read() as connection:
            ids = set(listing_pks(connection, self._market.id, candidates))
        for portion in table.portions() if table else ():
            ids |= candidates.intersection(portion.rows["id"])
        return assign(names, ids)

    def store_rows(self, table: ListingTable, share: float, pictured: Set[str]) -> None:
        result = self.result
        result.columns, result.warnings = table.mapping, list(table.warnings)
        result.rejected, result.rejected_count = table.rejected, table.rejected_count
        with table.rejected_file.open("rb") as file:
            self._platform.files.put(rejects_key(self._market, self._job.id), file)
        outdated, example = 0, None
        headers = [header.strip() for header in table.mapping]
        at_a_time = _CELLS_PER_BATCH // max(20, len(headers))
        parts = (part for portion in table.portions() for part in portion.split(at_a_time))
        batches = one_ahead(Batch.of(self._market.id, rows.drop("row"), attributes) for rows, attributes in parts)
        # While the market holds only what this import added, there is nothing to look up: batches share no listing.
        alone, newest = True, None
        for first in batches:
            self._job.progress(share * result.imported / table.accepted, "Storing listings")
            with self._job.write(bulk=True) as connection:
                markets.require_unchanged(connection, self._market)
                alone = alone and newest_listing(connection, self._market.id) == newest
                for batch in self._platform.database.while_turn_lasts(first, batches):
                    saved = save_rows(connection, self._market.id, batch, headers, all_new=alone)
                    if saved.index_is_behind:
                        self._job.spawn(connection, SYNC_INDEX, {})
                    self._count(batch, saved, pictured)
                    outdated, example = outdated + len(saved.outdated), example or next(iter(saved.outdated), None)
                newest = newest_listing(connection, self._market.id)
        if outdated:
            message = (
                f"The rows of {outdated:,} listings, such as {example!r}, changed nothing: "
                "they record no sale, and the home has a sale on or after their date."
            )
            result.warnings.append(RowWarning(row=None, column=None, message=message))

    def store_photos(self, archive: PhotoArchive, assignment: Assignment) -> None:
        self._job.progress(_TABLE_SHARE_BESIDE_PHOTOS, "Looking at the photos")
        share_each = (1 - _TABLE_SHARE_BESIDE_PHOTOS) / max(1, len(assignment.owners))
        for portion in self._read_photos(archive, assignment):
            with storing_files(self._platform, self._job.write, [photo for _, photo in portion]) as connection:
                pks = listing_pks(connection, self._market.id, {listing_id for listing_id, _ in portion})
                for listing_id, photo in portion:
                    if listing_id in pks:
                        add_photo(connection, photo, pks[listing_id], self._past_sale_pks.get(listing_id))
                        self.result.photos += 1
                        self._names[photo.id].append(photo.name)
                    else:
                        self._reject(photo.name, "Its listing was deleted during the import.")
                photo_ids = [photo.id for _, photo in portion]
                self._job.spawn(connection, EMBED_PHOTOS, {"photo_ids": photo_ids}, share=share_each * len(portion))

    def _count(self, batch: Batch, saved: Saved, pictured: Set[str]) -> None:
        self.result.imported += batch.rows.height
        self.result.created += saved.created
        self.result.updated += saved.updated
        self.result.unchanged += saved.unchanged
        self._past_sale_pks |= {name: pk for name, pk in saved.past_sale_pks.items() if name in pictured}

    def _read_photos(self, archive: PhotoArchive, assignment: Assignment) -> Iterator[list[tuple[str, NewPhoto]]]:
        portion, size = [], 0
        for name, entry in archive.files:
            listing_id = assignment.owners.get(name)
            if listing_id is None:
                # Other files, such as the table itself, often travel in the same zip.
                if is_photo(name):
                    self._reject(name, assignment.reasons[name])
                continue
            try:
                read = cache(partial(archive.read, entry))
                portion.append((listing_id, NewPhoto.inspect(self._market.id, listing_id, name, read)))
                size += entry.file_size
            except FanlightError as error:
                self._reject(name, str(error))
            if len(portion) == PHOTOS_PER_JOB or size > limits.PHOTO_BYTES:
                yield portion
                portion, size = [], 0
        if portion:
            yield portion

    def _reject(self, name: str, reason: str) -> None:
        self.result.rejected_photos.append(RejectedPhoto(name=name, reason=reason))

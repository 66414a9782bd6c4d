"""The duplicates of one photo, of a listing's photos, or of a whole market."""

import hashlib
from collections.abc import Mapping
from contextlib import closing

from fanlight.search.duplicates import store
from fanlight.search.duplicates.candidates import CROWD, Candidates
from fanlight.search.duplicates.comparer import Comparer
from fanlight.search.duplicates.groups import grouped
from fanlight.search.duplicates.pixels import Change
from fanlight.search.duplicates.scan import Scan
from fanlight.search.duplicates.schemas import Duplicate, Duplicates, DuplicatesOfPhoto, PhotoOfListing, ScanResult
from fanlight.search.indexes import Indexes
from fanlight.shared.catalogue.listings import get_photo_digest
from fanlight.shared.embedder import Embedder, Vector
from fanlight.shared.errors import FanlightError
from fanlight.shared.files import photo_key
from fanlight.shared.processes import Progress
from fanlight.shared.schemas import Market, Page
from fanlight.shared.service import Platform

_MOST_EDITED_FILES = 100
_LOOK_ALIKES = 5


class Detector:
    def __init__(self, platform: Platform, embedder: Embedder, indexes: Indexes) -> None:
        self._platform = platform
        self._database = platform.database
        self._embedder = embedder
        self._indexes = indexes

    def of_photo(self, market: Market, photo_id: str, limit: int) -> Duplicates:
        with self._database.read() as connection:
            digest = get_photo_digest(connection, market.id, photo_id)
        with self._comparer({}) as comparer:
            return self._of_stored(market, photo_id, digest, comparer, limit)

    def of_listing(self, market: Market, listing_id: str, page: slice, limit: int) -> Page[DuplicatesOfPhoto]:
        with self._database.read() as connection:
            files = store.files_of_listing(connection, market.id, listing_id)
        with self._comparer({}) as comparer:
            items = [
                DuplicatesOfPhoto(photo_id=photo_id, **dict(self._of_stored(market, photo_id, digest, comparer, limit)))
                for photo_id, digest in files[page]
            ]
        return Page(items=items, total=len(files), next_cursor=str(page.stop) if page.stop < len(files) else None)

    def of_upload(self, market: Market, photo: bytes, limit: int) -> Duplicates:
        vector, digest = self._embed(photo), hashlib.sha256(photo).hexdigest()
        with self._comparer({digest: photo}) as comparer:
            return self._find(market, None, digest, vector, comparer, limit)

    def scan(self, market: Market, progress: Progress) -> ScanResult:
        with self._database.read() as connection:
            files = store.files_of_market(connection, market.id)
        self._indexes.of(market).sync(progress)
        with self._comparer({}) as comparer:
            scan = Scan(files, self._candidates(market), comparer)
            scan.run(progress)
        repeated = {digest for digest, count in files.items() if count > 1}
        repeated.update(digest for link in scan.links for digest in (link.first, link.second))
        return ScanResult(
            photos=files.total(),
            unchecked=sum(files[digest] for digest in scan.unchecked),
            groups=grouped(self._photos(market, list(repeated)), scan.links),
        )

    def _of_stored(self, market: Market, photo_id: str, digest: str, comparer: Comparer, limit: int) -> Duplicates:
        vector = self._candidates(market).stored_vector(digest)
        if vector is None:  # its job is still waiting
            vector = self._embed(self._platform.files.get(photo_key(digest)) or b"")
        return self._find(market, photo_id, digest, vector, comparer, limit)

    def _find(
        self, market: Market, photo_id: str | None, digest: str, vector: Vector, comparer: Comparer, limit: int
    ) -> Duplicates:
        verdicts: dict[str, list[Change] | None] = {digest: []}
        photos = self._photos(market, [digest])
        edited, crowded = 0, True
        while crowded and edited < _MOST_EDITED_FILES:
            near = self._candidates(market).near(vector, {file: len(held) for file, held in photos.items()})
            verdicts |= comparer.changes_to_each(digest, near, self._platform.settings.cores)
            photos = self._photos(market, list(verdicts))
            found = sum(1 for other in near if verdicts[other])
            edited, crowded = edited + found, found >= CROWD

        items = [
            Duplicate(**dict(photo), kind="edited" if changes else "exact", changes=changes)
            for file in sorted(photos, key=lambda file: file != digest)
            if (changes := verdicts[file]) is not None
            for photo in photos[file]
            if photo.photo_id != photo_id
        ]
        others = [photos[file][0] for file, changes in verdicts.items() if changes is None and file in photos]
        return Duplicates(
            items=items[:limit], total=len(items), complete=not crowded, look_alikes=others[:_LOOK_ALIKES]
        )

    def _photos(self, market: Market, digests: list[str]) -> dict[str, list[PhotoOfListing]]:
        with self._database.read() as connection:
            return store.photos_of_files(connection, market.id, digests)

    def _embed(self, photo: bytes) -> Vector:
        (outcome,) = self._embedder.embed_images([photo])
        if isinstance(outcome, FanlightError):
            raise outcome
        return outcome

    def _candidates(self, market: Market) -> Candidates:
        return Candidates(self._database, self._indexes.of(market), self._embedder.model.space)

    def _comparer(self, uploads: Mapping[str, bytes]) -> closing[Comparer]:
        def read(digest: str) -> bytes | None:
            return uploads.get(digest) or self._platform.files.get(photo_key(digest))

        return closing(Comparer(read, self._platform.settings.data_dir))

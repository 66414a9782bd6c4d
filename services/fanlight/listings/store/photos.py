"""Writing and removing photos, with their files."""

import hashlib
from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from typing import Self

import sqlalchemy as sa

from fanlight.shared.catalogue.markets import all_markets
from fanlight.shared.catalogue.pipeline import SYNC_INDEX, mark_changed
from fanlight.shared.catalogue.tables import listings, photo_files, photos
from fanlight.shared.database import chunks, insert
from fanlight.shared.errors import OutageError
from fanlight.shared.files import FileStore, photo_key
from fanlight.shared.images import ImageInfo, probe
from fanlight.shared.renditions import delete_with_renditions
from fanlight.shared.service import Platform

_FILES_AT_A_TIME = 8
_UNUSED = ~sa.exists().where(photos.c.digest == photo_files.c.digest)


@dataclass(frozen=True)
class NewPhoto:
    id: str
    name: str
    digest: str
    info: ImageInfo
    read: Callable[[], bytes]

    @classmethod
    def inspect(cls, market: str, listing_id: str, name: str, read: Callable[[], bytes]) -> Self:
        """Raises if the file is no photo. Its content is not kept, so a batch of these is small."""
        content = read()
        info = probe(content)
        digest = hashlib.sha256(content).hexdigest()
        # The same file for the same listing is the same photo, however often it is sent.
        photo_id = hashlib.sha256(f"{market}/{digest}/{listing_id}".encode()).hexdigest()[:24]
        return cls(photo_id, name, digest, info, read)


@contextmanager
def storing_files(
    platform: Platform, write: Callable[[], AbstractContextManager[sa.Connection]], new: Sequence[NewPhoto]
) -> Iterator[sa.Connection]:
    """A transaction of `write` in which the files of these photos are in the store, ready for `add_photo`.

    They are written before it begins, so that other writers do not wait for that. Those left without a photo go again.
    """
    by_digest = {photo.digest: photo for photo in new}
    unclaimed = set(by_digest)
    try:
        _put_missing(platform.files, by_digest)
        with write() as connection:
            # Files are removed only by a writer, so one that is there now stays until its photo exists.
            _put_missing(platform.files, by_digest)
            yield connection
            claimed = _known_files(connection, unclaimed)
        unclaimed -= claimed
    finally:
        if unclaimed:
            with suppress(OutageError), platform.database.write() as connection:
                for digest in unclaimed - _known_files(connection, unclaimed):
                    platform.files.delete(photo_key(digest))


def _put_missing(files: FileStore, by_digest: Mapping[str, NewPhoto]) -> None:
    def put(photo: NewPhoto) -> None:
        if not files.has(key := photo_key(photo.digest)):
            files.put(key, photo.read())

    with ThreadPoolExecutor(_FILES_AT_A_TIME) as pool:
        list(pool.map(put, by_digest.values()))


def _known_files(connection: sa.Connection, digests: Set[str]) -> set[str]:
    return set(connection.scalars(sa.select(photo_files.c.digest).where(photo_files.c.digest.in_(digests))))


def add_photo(connection: sa.Connection, photo: NewPhoto, listing_pk: int, past_sale_pk: int | None = None) -> None:
    """Inside `storing_files`."""
    file = {"digest": photo.digest, "width": photo.info.width, "height": photo.info.height}
    connection.execute(insert(photo_files).on_conflict_do_nothing(), file)
    row = {"id": photo.id, "name": photo.name, "digest": photo.digest}
    # A photo of an earlier sale that is sent again with the current sale or offer describes that from now on.
    add = insert(photos)
    add = add.on_conflict_do_update(
        index_elements=["id"], set_={"past_sale_pk": None}, where=add.excluded.past_sale_pk.is_(None)
    )
    connection.execute(add, row | {"listing_pk": listing_pk, "past_sale_pk": past_sale_pk})


def delete_photos(
    platform: Platform, connection: sa.Connection, market: str, which: sa.ColumnElement[bool]
) -> list[str]:
    """Returns their digests, for `remove_unused_files` once the transaction has committed."""
    if mark_changed(connection, listings.c.pk.in_(sa.select(photos.c.listing_pk).where(which))):
        platform.jobs.add_upkeep(connection, SYNC_INDEX, market)
    return list(connection.scalars(sa.delete(photos).where(which).returning(photos.c.digest)))


def remove_unused_files(platform: Platform, digests: Sequence[str]) -> None:
    """Remove those that no photo uses, with their vectors and renditions."""
    for some in chunks(digests, 500):
        with platform.database.write() as connection:
            unused = sa.delete(photo_files).where(photo_files.c.digest.in_(some), _UNUSED)
            for digest in connection.scalars(unused.returning(photo_files.c.digest)).all():
                delete_with_renditions(platform.files, digest)


def remove_leftovers(platform: Platform) -> None:
    """Remove every file that a deleted market, or a deletion cut short, left behind."""
    # Listed first: a market that is created meanwhile must not look deleted.
    folders = {f"markets/{uid}" for uid in platform.files.folders("markets")}
    with platform.database.read() as connection:
        digests = list(connection.scalars(sa.select(photo_files.c.digest).where(_UNUSED)))
        folders -= {market.folder for market in all_markets(connection)}
    remove_unused_files(platform, digests)
    for folder in folders:
        platform.files.delete_folder(folder)

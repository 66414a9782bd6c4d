"""Taking a backup of one moment, while the store is being changed.

A file is written before the row that names it is committed, and deleted only after that row is. So the files of a
snapshot all exist at its moment, but one may be deleted before it has been copied. Then a new snapshot is taken, for
which only the newest files are still to copy.
"""

import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from importlib.metadata import version
from itertools import islice
from pathlib import Path
from typing import TypeVar

import sqlalchemy as sa
from filelock import FileLock, Timeout

from fanlight.runtime.backup import tables
from fanlight.runtime.backup.archive import Archive, Manifest, require_own_folder
from fanlight.runtime.compose import has_database, open_database
from fanlight.runtime.migrations import revision_of
from fanlight.runtime.model_files import model_files
from fanlight.shared.catalogue.tables import photos
from fanlight.shared.database import Database, chunks, now
from fanlight.shared.errors import SetupError, UnavailableError
from fanlight.shared.files import FileStore, StoredFile, open_files, photo_key
from fanlight.shared.settings import Settings

In = TypeVar("In")
Out = TypeVar("Out")

_PHOTOS = "photos"
_SCRATCH = ".dump-"
_SNAPSHOTS = 20
_THREADS = 8


def take_backup(settings: Settings, folder: Path) -> Manifest:
    """Into a new folder, or over an earlier backup, whose photos are not copied again."""
    if not has_database(settings):
        raise SetupError(f"{settings.data_dir} holds no data. Name the data folder with --data-dir.")
    if folder.resolve().is_relative_to(settings.data_dir):
        raise SetupError("A backup inside the data folder would be lost with it. Name a folder elsewhere.")
    require_own_folder(folder)
    archive = Archive(folder)
    try:
        with FileLock(folder / ".lock", blocking=False), closing(open_database(settings)) as database:
            return _Backup(database, open_files(settings), archive).take()
    except Timeout:
        raise SetupError(f"Another backup is being written to {folder}.") from None


def in_parallel(function: Callable[[In], Out], items: Iterable[In]) -> Iterator[Out]:
    """Each file waits for a disk or a bucket. A portion at a time, since there may be millions."""
    remaining = iter(items)
    with ThreadPoolExecutor(_THREADS) as pool:
        while some := list(islice(remaining, 1000)):
            yield from pool.map(function, some)


class _Backup:
    def __init__(self, database: Database, files: FileStore, archive: Archive) -> None:
        self._database = database
        self._files = files
        self._archive = archive
        self._copied: dict[StoredFile, str] = {}

    def take(self) -> Manifest:
        with self._database.read() as connection:
            if revision_of(connection) is None:
                raise SetupError("The database holds no data of Fanlight's.")
            # After a lost disk, a server starts anew with an empty store, and a nightly backup would follow it.
            if not tables.first_with_data(connection) and self._archive.holds_data():
                raise SetupError(
                    f"The store is empty, and would replace the backup in {self._archive.folder}. "
                    "Restore that, or name a new folder."
                )
            digests = _photo_digests(connection)
        for left_by_a_killed_backup in self._archive.folder.glob(f"{_SCRATCH}*"):
            shutil.rmtree(left_by_a_killed_backup)
        # The bulk is copied outside any snapshot, which would keep the database from reusing its space.
        missing = self._copy_photos(digests)
        self._copy_others(self._list_others())

        for _ in range(_SNAPSHOTS):
            with ExitStack() as stack:
                # While nobody else writes, no file that the snapshot names can be deleted.
                with self._database.write():
                    snapshot = stack.enter_context(self._database.read())
                    revision_of(snapshot)  # a snapshot dates from its first query
                    taken_at, others = now(), self._list_others()
                    self._require_own_files(snapshot, others)
                    # So a photo that is missing even now was not deleted. It is lost, or damaged.
                    lost = self._copy_photos(_photo_digests(snapshot, among=missing)) if missing else set()
                whole = self._copy_others(others)
                digests = _photo_digests(snapshot)
                missing = self._copy_photos(digests)
                if whole and missing <= lost:
                    manifest = Manifest(
                        version=version("fanlight"),
                        taken_at=taken_at,
                        database=self._copy_database(snapshot),
                        photos=len(digests) - len(missing),
                        files={file.key: self._copied[file] for file in others},
                        lost_photos=sorted(missing),
                        empty=not tables.first_with_data(snapshot),
                    )
                    break
        else:
            raise UnavailableError("Files are being deleted faster than they can be backed up. Try again later.")
        self._archive.publish(manifest, set(digests))
        return manifest

    def _require_own_files(self, snapshot: sa.Connection, others: Iterable[StoredFile]) -> None:
        """A backup from the wrong file store would pass for whole, and drop the files that the earlier one holds."""
        keys = {file.key for file in others}
        lacking = [f"the file of {model}" for key, model in model_files(snapshot) if key not in keys]
        if snapshot.scalar(sa.select(sa.exists().select_from(photos))) and _PHOTOS not in self._files.folders(""):
            lacking.append("every photo")
        if lacking:
            raise SetupError(
                f"No backup was taken: the file store lacks {lacking[0]}. Check that --data-dir and FANLIGHT_S3_URL "
                "are the server's. If they are, `fanlight doctor` lists what is lost."
            )

    def _list_others(self) -> list[StoredFile]:
        return [file for folder in self._files.folders("") if folder != _PHOTOS for file in self._files.walk(folder)]

    def _copy_others(self, files: Iterable[StoredFile]) -> bool:
        """Whether all were still there."""
        new = [file for file in files if file not in self._copied]
        digests = list(in_parallel(self._copy, (file.key for file in new)))
        self._copied |= {file: digest for file, digest in zip(new, digests, strict=True) if digest}
        return all(digests)

    def _copy_photos(self, digests: Iterable[str]) -> set[str]:
        """Returns those that could not be copied."""
        new = (digest for digest in digests if not self._archive.has(digest))
        copies = in_parallel(lambda digest: (digest, self._copy(photo_key(digest))), new)
        return {digest for digest, copied in copies if copied != digest}

    def _copy(self, key: str) -> str | None:
        try:
            with self._files.local(key) as path:
                return self._archive.add(path)
        except FileNotFoundError:
            return None

    def _copy_database(self, snapshot: sa.Connection) -> str:
        with tempfile.TemporaryDirectory(prefix=_SCRATCH, dir=self._archive.folder) as scratch:
            tables.dump(snapshot, Path(scratch, "fanlight.db"))
            return self._archive.add(Path(scratch, "fanlight.db"))


def _photo_digests(connection: sa.Connection, among: Iterable[str] | None = None) -> list[str]:
    """The newest first, since they are the ones still to copy."""
    query = sa.select(photos.c.digest).order_by(photos.c.pk.desc())
    queries = [query] if among is None else [query.where(photos.c.digest.in_(some)) for some in chunks(list(among))]
    return list(dict.fromkeys(digest for one in queries for digest in connection.scalars(one)))

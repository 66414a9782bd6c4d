"""A zip of photos, and which listing each belongs to."""

import re
import zipfile
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path, PurePosixPath

from fanlight.shared.errors import InvalidInputError
from fanlight.shared.images import check_file_size
from fanlight.shared.zips import Zip


class PhotoArchive(Zip):
    """Its files are in the order of a gallery: 2.jpg before 10.jpg."""

    def __init__(self, path: Path) -> None:
        super().__init__(path, "`photos`")
        self.files.sort(key=lambda file: _natural(file[0]))

    def read(self, entry: zipfile.ZipInfo) -> bytes:
        check_file_size(entry.file_size)
        return b"".join(self.chunks(entry))


def possible_ids(names: Iterable[str]) -> set[str]:
    """Every listing id that one of these file names could stand for."""
    paths = map(PurePosixPath, names)
    return {candidate for path in paths for candidate in (*path.parent.parts, *_prefixes(path))}


def assign(names: Collection[str], ids: Collection[str]) -> dict[str, str | None]:
    """The listing of each file: that of the folder it is in (`ID/*`), or else the one it is named after (`ID_*`)."""
    paths = {name: PurePosixPath(name) for name in names}
    listing_folders = {folder for path in paths.values() for folder in path.parents if folder.name in ids}
    # Beside listings' folders, an unknown folder is a missing listing's. Its 1_front.jpg is not listing 1's.
    folders_of_listings = {folder.parent for folder in listing_folders}

    def by_prefix(path: PurePosixPath) -> str | None:
        return next((prefix for prefix in _prefixes(path) if prefix in ids), None)

    def by_name(path: PurePosixPath) -> str | None:
        # So is a folder that is named as the ids are, even alone: 77/1.jpg is the first photo of listing 77.
        named = by_prefix(path)
        return None if named and _shape(named) == _shape(path.parent.name) else named

    def listing_of(path: PurePosixPath) -> str | None:
        folders = path.parents[:-1]
        # The outermost, because the folders inside a listing's may be numbered too.
        own = next((folder.name for folder in reversed(folders) if folder in listing_folders), None)
        return own or (None if any(folder.parent in folders_of_listings for folder in folders) else by_name(path))

    assigned = {name: listing_of(path) for name, path in paths.items()}
    if len(owners := set(assigned.values())) == 1 and listing_folders:
        inner = {path.parts[1] if len(path.parts) > 2 else by_prefix(path) for path in paths.values()}
        if len(inner) > 1 and all(candidate in ids for candidate in inner):
            raise InvalidInputError(
                f"All the photos are in the folder {owners.pop()!r}, which is a listing's id, but what it holds is "
                "named after other listings. Rename the folder, or rename the files if they are all that listing's."
            )
    return assigned


def _prefixes(path: PurePosixPath) -> Iterator[str]:
    """The longest first, since an id may itself hold underscores."""
    parts = path.stem.split("_")
    return ("_".join(parts[:end]) for end in range(min(len(parts), 20), 0, -1))


def _shape(name: str) -> str:
    return re.sub(r"[0-9]+", "0", name)


def _natural(name: str) -> str:
    return re.sub(r"[0-9]+", lambda number: number[0].zfill(20), name.casefold())

"""A zip of photos."""

import re
import zipfile
from pathlib import Path, PurePosixPath

from fanlight.shared.errors import InvalidInputError
from fanlight.shared.images import PHOTO_SUFFIXES, check_file_size
from fanlight.shared.zips import Zip


class PhotoArchive(Zip):
    """Its files are in the order of a gallery: 2.jpg before 10.jpg."""

    def __init__(self, path: Path) -> None:
        super().__init__(path, "`photos`")
        self.files.sort(key=lambda file: _natural(file[0]))
        hidden = next(filter(is_photo, self.hidden), None)
        if hidden and not any(is_photo(name) for name, _ in self.files):
            self.close()
            raise InvalidInputError(
                f"All the photos are in hidden folders, as {hidden!r} is. Take the dot from the folder's name."
            )

    def read(self, entry: zipfile.ZipInfo) -> bytes:
        check_file_size(entry.file_size)
        return b"".join(self.chunks(entry))


def is_photo(name: str) -> bool:
    return PurePosixPath(name).suffix.lower() in PHOTO_SUFFIXES


def _natural(name: str) -> str:
    return re.sub(r"[0-9]+", lambda number: number[0].zfill(20), name.casefold())

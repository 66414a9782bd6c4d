"""Zips as macOS, Windows and others make them. Nothing is ever unpacked to a path that a zip names."""

import copy
import os
import re
import unicodedata
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

import inflate64

from fanlight.shared import limits
from fanlight.shared.errors import InvalidInputError, TooLargeError

_LITTER = re.compile(r"(^|/)(__MACOSX/|\.[^./][^/]*$|thumbs\.db$|desktop\.ini$)|/$", re.IGNORECASE)
_HIDDEN = re.compile(r"(^|/)\.[^./]")
_ENCRYPTED, _UTF8_NAME = 0x1, 0x800
_DEFLATE64 = 9
"""What Windows Explorer turns to for large archives, and `zipfile` lacks."""
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError, OSError, OverflowError)
_CHUNK_BYTES = 8 * limits.MEGABYTE
_DEFLATE64_STEP = 1024
"""So many bytes expand to 30 MB at the most."""


class Zip:
    def __init__(self, path: Path, name: str) -> None:
        """`name` is what messages call it."""
        try:
            _check_directory(path)
            self._zip = zipfile.ZipFile(path)
        except FileNotFoundError:
            raise
        except _DAMAGE as error:
            raise InvalidInputError(f"{name} is not a zip file, or is cut short: {error}.") from None
        entries = self._zip.infolist()
        if len(entries) > limits.ZIP_ENTRIES or sum(entry.file_size for entry in entries) > limits.ZIP_EXPANDED_BYTES:
            self.close()
            raise _too_large()
        named = ((_name(entry), entry) for entry in entries)
        files = [file for file in named if not _LITTER.search(file[0])]
        # A folder that holds everything was zipped on purpose, whatever its name.
        start = os.path.commonprefix([name for name, _ in files]).rfind("/") + 1  # noqa: RUF071
        self.files = [file for file in files if not _HIDDEN.search(file[0][start:])]
        """Each file's name and entry, without those that systems leave behind or hide."""
        self.hidden = [name for name, _ in files if _HIDDEN.search(name[start:])]
        """The files in hidden folders."""

    def chunks(self, entry: zipfile.ZipInfo) -> Iterator[bytes]:
        """A file's content, which is never longer than `entry.file_size`."""
        if entry.flag_bits & _ENCRYPTED:
            raise InvalidInputError("The file is protected by a password.")
        try:
            if entry.compress_type == _DEFLATE64:
                yield from self._inflate64(entry)
            elif entry.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                with self._zip.open(entry) as file:
                    yield from iter(partial(file.read, _CHUNK_BYTES), b"")
            else:  # `zipfile` expands these without a bound, however little is read
                raise InvalidInputError("The file is compressed by a method other than Deflate. Zip it again.")
        except _DAMAGE as error:
            raise InvalidInputError(f"The zip is damaged here: {error}.") from None

    def close(self) -> None:
        self._zip.close()

    def _inflate64(self, entry: zipfile.ZipInfo) -> Iterator[bytes]:
        packed = copy.copy(entry)
        packed.compress_type, packed.file_size = zipfile.ZIP_STORED, entry.compress_size
        del packed.CRC
        # One buffer for all steps, because the inflater never lets go of what it is given.
        inflater, buffer, size, checksum = inflate64.Inflater(), bytearray(_DEFLATE64_STEP), 0, 0
        with self._zip.open(packed) as file:
            while step := file.read(_DEFLATE64_STEP):
                buffer[:] = step.ljust(_DEFLATE64_STEP, b"\0")
                chunk = inflater.inflate(buffer)
                size, checksum = size + len(chunk), zlib.crc32(chunk, checksum)
                if size > entry.file_size:
                    break
                yield chunk
        if (size, checksum) != (entry.file_size, entry.CRC):
            raise zipfile.BadZipFile("the file's size or checksum is wrong")


def _check_directory(path: Path) -> None:
    """`zipfile` loads a whole directory, at ten times its size, and has no public way to ask for that first."""
    internals = vars(zipfile)
    with path.open("rb") as file:
        end = internals["_EndRecData"](file)
    if end and (
        end[internals["_ECD_ENTRIES_TOTAL"]] > limits.ZIP_ENTRIES
        or end[internals["_ECD_SIZE"]] > limits.ZIP_DIRECTORY_BYTES
    ):
        raise _too_large()


def _too_large() -> TooLargeError:
    return TooLargeError(
        f"A zip may hold {limits.ZIP_ENTRIES:,} files, list them in {limits.ZIP_DIRECTORY_BYTES // limits.MEGABYTE} MB "
        f"and expand to {limits.ZIP_EXPANDED_BYTES // limits.MEGABYTE:,} MB. Split it into several."
    )


def _name(entry: zipfile.ZipInfo) -> str:
    name = entry.filename
    if not entry.flag_bits & _UTF8_NAME:
        with suppress(UnicodeError):
            raw = name.encode("cp437")
            # Western European Windows writes cp850, which has the accented letters of cp437 in the same places.
            name = raw.decode("cp850")
            # macOS writes UTF-8 without saying so, and splits accents from their letters.
            name = raw.decode("utf-8")
    return unicodedata.normalize("NFC", name).replace("\\", "/")[-limits.TEXT_LENGTH :]

"""Files on their way to the server. None is held in memory whole."""

import io
import os
import shutil
import tempfile
import zipfile
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO, NamedTuple

import httpx2

from fanlight.shared import limits

Part = tuple[str, tuple[str, BinaryIO]]


class Folder(NamedTuple):
    path: Path
    photos: list[Path]
    others: list[Path]
    """Files that do not end as photos do."""


def scan(path: Path) -> Folder:
    """The files at any depth, except hidden ones."""
    from fanlight.shared.images import PHOTO_SUFFIXES  # loads Pillow

    folder = Folder(path, [], [])
    for file in _walk(path, frozenset()):
        (folder.photos if file.suffix.lower() in PHOTO_SUFFIXES and file.is_file() else folder.others).append(file)
    return folder


def _walk(folder: Path, above: frozenset[Path]) -> Iterator[Path]:
    # Links are followed, unless they lead round in a circle.
    if (real := folder.resolve()) in above:
        return
    for entry in sorted(folder.iterdir()):
        if not entry.name.startswith("."):
            yield from _walk(entry, above | {real}) if entry.is_dir() else [entry]


def readable_name(path: Path | str) -> str:
    """A file's name may hold bytes that are not text."""
    return os.fsencode(path).decode(errors="replace")


def open_parts(stack: ExitStack, field: str, paths: Iterable[Path]) -> list[Part]:
    return [(field, (readable_name(path.name), _open(stack, path))) for path in paths]


def _open(stack: ExitStack, path: Path) -> BinaryIO:
    file = stack.enter_context(path.open("rb"))
    if file.seekable():
        return file
    # A pipe can be read only once, and a busy server may ask for the request again.
    copy = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
    shutil.copyfileobj(file, copy)
    return copy


class ZippedFolder(io.RawIOBase):
    """Reads as a zip of the folder's photos, which is made as it is read. Photos do not compress, so it stores them."""

    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._pending = bytearray()
        self._steps = self._zip(folder)

    def seek(self, offset: int, whence: int = os.SEEK_SET, /) -> int:
        """Only back to the start, for a request that is sent again."""
        if (offset, whence) != (0, os.SEEK_SET):
            raise io.UnsupportedOperation
        self._steps.close()
        self._pending.clear()
        self._steps = self._zip(self._folder)
        return 0

    def close(self) -> None:
        self._steps.close()
        super().close()

    def write(self, data: bytes) -> int:  # type: ignore[override]
        """For the zip writer, which fills the buffer that `read` drains."""
        self._pending += data
        return len(data)

    def read(self, size: int = limits.MEGABYTE) -> bytes:
        while len(self._pending) < size and next(self._steps, False):
            pass
        chunk = bytes(self._pending[:size])
        del self._pending[:size]
        return chunk

    def _zip(self, folder: Folder) -> Generator[bool]:
        # With no ID/* or ID_* inside, the folder may be one listing's own, and its 1.jpg is then not listing 1's.
        is_gallery = all(path.parent == folder.path and "_" not in path.name for path in folder.photos)
        top = folder.path.resolve().name if is_gallery else ""
        with zipfile.ZipFile(self, "w") as archive:
            for path in folder.photos:
                entry = zipfile.ZipInfo(readable_name(top / path.relative_to(folder.path)))
                entry.file_size = path.stat().st_size
                with path.open("rb") as source, archive.open(entry, "w") as target:
                    while chunk := source.read(limits.MEGABYTE):
                        target.write(chunk)
                        yield True


def as_share(paths: Iterable[Path], on_share: Callable[[float], None]) -> Callable[[int], None]:
    """Turns the bytes sent into a share of these files. A request is a little larger than its files."""
    size = max(1, sum(path.stat().st_size for path in paths))
    return lambda sent: on_share(min(1, sent / size))


class WatchedStream(httpx2.SyncByteStream):
    """A request's body that tells how many bytes have gone."""

    def __init__(self, chunks: Iterable[bytes], on_sent: Callable[[int], None]) -> None:
        self._chunks = chunks
        self._on_sent = on_sent

    def __iter__(self) -> Iterator[bytes]:
        sent = 0
        for chunk in self._chunks:
            yield chunk
            sent += len(chunk)
            self._on_sent(sent)

"""Telling what each uploaded file holds, and handing it to its reader."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from fanlight.floorplans.data.json_lines import read_json_lines
from fanlight.floorplans.data.plans import Intake
from fanlight.floorplans.data.swiss_tables import SwissTables
from fanlight.shared import limits
from fanlight.shared.errors import InvalidInputError, TooLargeError
from fanlight.shared.processes import Progress
from fanlight.shared.zips import Zip

_JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
_SWISS_TABLES = ("geometries", "simulations")


class Upload(NamedTuple):
    name: str
    path: Path


def read_uploads(uploads: Sequence[Upload], scratch: Path, progress: Progress) -> Intake:
    intake, swiss = Intake(), SwissTables(scratch)
    for name, path in (file for upload in uploads for file in _unpacked(upload, scratch / "entry")):
        progress(0.01, f"Reading {name}")
        with _naming(name):
            if name.lower().endswith(_JSON_SUFFIXES) or _head(path).lstrip(b"\xef\xbb\xbf \r\n").startswith(b"{"):
                read_json_lines(path, name, intake)
            else:
                swiss.add(path, name, intake)
    swiss.derive_plans(intake, progress)
    return intake


def _head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(64)


def _unpacked(upload: Upload, scratch: Path) -> Iterator[Upload]:
    """The file itself, or else the files of a zip that matter, each in turn at the one scratch path."""
    if not _head(upload.path).startswith(b"PK") or upload.name.lower().endswith(".xlsx"):
        yield upload
        return
    with closing(Zip(upload.path, upload.name)) as archive:
        named = ((PurePosixPath(name).name, entry) for name, entry in archive.files)
        files = [(name, entry) for name, entry in named if _matters(name.lower())]
        _check(upload.name, [entry.file_size for _, entry in files])
        for name, entry in files:
            with _naming(f"{upload.name}, {name}"), scratch.open("wb") as target:
                target.writelines(archive.chunks(entry))
            yield Upload(name, scratch)


def _matters(name: str) -> bool:
    return name.endswith((".jsonl", ".ndjson")) or any(table in name for table in _SWISS_TABLES)


def _check(name: str, sizes: Sequence[int]) -> None:
    if not sizes:
        raise InvalidInputError(f"{name} holds no geometries.csv and no .jsonl file.")
    if len(sizes) > limits.PLAN_FILES or sum(sizes) > limits.PLAN_BYTES:
        raise TooLargeError(
            f"A zip of plans may hold {limits.PLAN_FILES} tables and expand to "
            f"{limits.PLAN_BYTES // limits.MEGABYTE:,} MB."
        )


@contextmanager
def _naming(file: str) -> Iterator[None]:
    try:
        yield
    except (InvalidInputError, TooLargeError) as error:
        raise type(error)(f"{file}: {error}") from None

"""A table of labels, as users keep them."""

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import PurePosixPath
from unicodedata import normalize

from fanlight.rooms.schemas import Label
from fanlight.rooms.vocabulary import make_label
from fanlight.shared.errors import InvalidInputError
from fanlight.shared.schemas import RejectedRow
from fanlight.shared.tables import Table, describe_headers, parse_ids

_HEADERS = {
    "photo_id": ("photoid",),
    "listing_id": ("listingid", "listingkey", "listing"),
    "name": ("name", "file", "filename", "path", "photo", "image"),
    "rooms": ("rooms", "room", "label", "labels", "imageof"),
    "scene": ("scene",),
}


def read_labels(
    table: Table, photos: Iterable[tuple[str, str, str]]
) -> tuple[list[tuple[str, Label]], list[RejectedRow]]:
    """Each good row's photo id and label. `photos` has the id, listing id and name of each of the market's photos."""
    found = table.find_columns(_HEADERS)
    if not (found.keys() & {"photo_id", "name"} and found.keys() & {"rooms", "scene"}):
        raise InvalidInputError(
            "A table of labels needs a column photo_id or name, and a column room or scene. " + describe_headers(table)
        )

    known: dict[str, dict[str, str]] = defaultdict(dict)
    for photo_id, listing_id, name in photos:
        for key in (photo_id, *_endings(name)):
            known[key][photo_id] = listing_id

    labels, rejected = [], [RejectedRow(row=row, reason=reason) for row, reason in table.malformed.items()]
    columns = [parse_ids(table.cells[header]) for header in found.values()]
    for number, *cells in zip(table.rows, *columns, strict=True):
        row = dict(zip(found, cells, strict=True))
        try:
            rooms = [room for room in re.split(r"[;,|+/]", row.get("rooms") or "") if room.strip()]
            labels.append((_photo_id(row, known), make_label(rooms, row.get("scene"))))
        except InvalidInputError as error:
            rejected.append(RejectedRow(row=number, reason=str(error)))
    return labels, sorted(rejected, key=lambda row: row.row)


def _endings(name: str) -> list[str]:
    """A file may be named with as many of its folders as the user likes. macOS keeps accents apart from letters."""
    parts = PurePosixPath(normalize("NFC", name).lower()).parts
    return ["/".join(parts[start:]) for start in range(len(parts))]


def _photo_id(row: dict[str, str | None], known: dict[str, dict[str, str]]) -> str:
    named = row.get("photo_id") or row.get("name") or ""
    candidates = known.get(named.lower().replace("\\", "/"), {})
    ids = [photo_id for photo_id, listing_id in candidates.items() if row.get("listing_id") in (None, listing_id)]
    if len(ids) != 1:
        raise InvalidInputError(
            f"{len(ids)} photos are named {named!r}. Add a column listing_id or photo_id."
            if ids
            else f"There is no photo {named!r}."
        )
    return ids[0]

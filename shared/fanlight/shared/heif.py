"""The boxes of HEIC and AVIF files. The HEIC decoder paints missing tiles green and reports nothing."""

import io
from collections.abc import Iterator
from itertools import islice

# Far more than a photo has, and few enough to walk quickly.
_MOST_BOXES = 10_000
_MOST_EXTENTS = 100_000


def is_cut_short(data: bytes) -> bool:
    """Whether the data starts as such a file, and ends before its pictures do."""
    if data[4:8] != b"ftyp":
        return False
    # Phones append films and data of their own, which need be neither whole nor boxes.
    boxes = [box for box in _boxes(data, 0, len(data)) if box[0] in (b"meta", b"mdat")]
    if any(end > len(data) for _, _, end in boxes):
        return True
    # A box may say that it runs to the end of the file, or be missing altogether. The list of items still tells.
    start, end = next(((start + 4, end) for kind, start, end in boxes if kind == b"meta"), (0, 0))
    locations = next((data[start:end] for kind, start, end in _boxes(data, start, end) if kind == b"iloc"), b"")
    return any(end > len(data) for end in islice(_extent_ends(locations), _MOST_EXTENTS))


def _boxes(data: bytes, place: int, end: int) -> Iterator[tuple[bytes, int, int]]:
    """Each box's type, and where its content starts and claims to end."""
    for _ in range(_MOST_BOXES):
        size, kind, header = int.from_bytes(data[place : place + 4]), data[place + 4 : place + 8], 8
        if size == 0:
            size = end - place
        elif size == 1:
            size, header = int.from_bytes(data[place + 8 : place + 16]), 16
        if size < header or place + header > end:
            return
        yield kind, place + header, place + size
        place += size


def _extent_ends(locations: bytes) -> Iterator[int]:
    """Where in the file each piece of each item ends, from the content of an `iloc` box."""
    stream = io.BytesIO(locations)

    def number(size: int) -> int:
        return int.from_bytes(stream.read(size))

    version = number(4) >> 24
    offset_size, length_size = divmod(number(1), 16)
    base_size, index_size = divmod(number(1), 16)
    id_size = 4 if version == 2 else 2
    for _ in range(min(number(id_size), _MOST_EXTENTS)):
        number(id_size)
        method, other_file, base = number(2) & 15 if version else 0, number(2), number(base_size)
        for _ in range(number(2)):
            number(index_size if version else 0)
            end = base + number(offset_size) + number(length_size)
            yield 0 if method or other_file else end

"""Comparing many pairs of files, at the price of one sketch per file."""

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from tempfile import SpooledTemporaryFile

import numpy as np

from fanlight.search.duplicates.pixels import Change, changes_between
from fanlight.search.duplicates.sketch import SKETCH, Sketch, placements, sketch
from fanlight.shared import limits
from fanlight.shared.errors import FanlightError

_BYTES_IN_MEMORY = 64 * limits.MEGABYTE
# Each thread holds two decoded photos.
_MOST_THREADS = 4


class Comparer:
    """Files go by their digests. Sketches that outgrow memory move to a nameless file in `folder`, until `close`."""

    def __init__(self, read: Callable[[str], bytes | None], folder: Path) -> None:
        self._read = read
        self._sketches = SpooledTemporaryFile(_BYTES_IN_MEMORY, dir=str(folder))  # noqa: SIM115
        self._offsets: dict[str, int] = {}
        self._lock = threading.Lock()

    def changes_to_each(self, first: str, others: Sequence[str], cores: int) -> dict[str, list[Change] | None]:
        if not others:
            return {}
        with suppress(FanlightError):
            self._sketch(first)  # or each thread would make it
        with ThreadPoolExecutor(min(cores, _MOST_THREADS)) as pool:
            return dict(zip(others, pool.map(partial(self.changes, first), others), strict=True))

    def changes(self, first: str, second: str) -> list[Change] | None:
        """How two files of one photo differ. None if they are different photos."""
        # In a fixed order, so that the verdict is the same from either side.
        first, second = sorted((first, second))
        try:
            found = list(placements(self._sketch(first), self._sketch(second)))
            return changes_between(self._content(first), self._content(second), found) if found else None
        except FanlightError:  # deleted since it was proposed
            return None

    def close(self) -> None:
        self._sketches.close()

    def _content(self, digest: str) -> bytes:
        return self._read(digest) or b""

    def _sketch(self, digest: str) -> Sketch:
        if digest not in self._offsets:
            made = sketch(self._content(digest))
            with self._lock:
                self._offsets[digest] = self._sketches.seek(0, os.SEEK_END)
                self._sketches.write(made.tobytes())
        with self._lock:
            self._sketches.seek(self._offsets[digest])
            kept: Sketch = np.frombuffer(self._sketches.read(SKETCH.itemsize), SKETCH)[0]
        return kept

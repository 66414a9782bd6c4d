"""Keeps one market's shard of Qdrant Edge, which lives in this process, in step with the catalogue."""

import secrets
import shutil
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import structlog

from fanlight.search import store
from fanlight.search.index import (
    LAYOUT,
    LISTINGS_AT_A_TIME,
    QUIET_SECONDS,
    SEARCH_PATIENCE_SECONDS,
    MarketIndex,
    refresh,
)
from fanlight.search.shard import PARTS, Shard
from fanlight.search.taste import Lens
from fanlight.shared.database import Database
from fanlight.shared.embedder import ImageModel
from fanlight.shared.processes import Progress, lower_priority, run_in_child

log = structlog.get_logger(__name__)

# Below this, scanning the changed photos takes a few milliseconds, and a graph over them is not worth its building.
_LEAST_CHURN = 10_000
# A large graph takes minutes to build, which a small share of changes does not repay.
_LEAST_CHURN_SHARE = 0.05


class EmbeddedIndex(MarketIndex):
    """The folder holds shards, and a file `whole` that names the one which agrees with the catalogue on disk.

    That file goes before a shard's first change and returns when it is closed. So after a crash there is none, and the
    index is built afresh.
    """

    def __init__(self, database: Database, market: str, model: ImageModel, folder: Path) -> None:
        super().__init__(database, market, model)
        self._folder = folder
        self._whole = folder / "whole"
        self._lock = threading.Lock()
        self._shard: Shard | None = None
        self._last_change = 0
        self._changed_during_rebuild: set[int] | None = None
        self._changed_at = 0.0

    def sync(self, progress: Progress) -> None:
        more = True
        while more:
            with self._open() as shard:
                changes = self._changes(self._last_change, LISTINGS_AT_A_TIME)
                self._apply(shard, set(changes.values()), max(changes, default=self._last_change))
                applied, more = self._last_change, len(changes) == LISTINGS_AT_A_TIME
            with self._database.write() as connection:
                store.forget_changes(connection, self._market, applied)
            progress(0, "Indexing photos")

    def needs_optimising(self) -> bool:
        in_graph, churn = self._sizes()
        return churn > max(_LEAST_CHURN, _LEAST_CHURN_SHARE * in_graph)

    def optimise(self, progress: Progress) -> None:
        """Once the changes have died down. During a long import, only each time that the index has doubled."""
        in_graph, churn = self._sizes()
        if churn > in_graph or time.monotonic() - self._changed_at > QUIET_SECONDS:
            super().optimise(progress)

    def rebuild(self, progress: Progress) -> None:
        """The new shard is built, and optimised, in another process."""
        with self._open():
            changed = self._changed_during_rebuild = set()
        try:
            lens = self._lens()
            folder = self._new_folder(lens)
            run_in_child(_build_optimised, progress, self._database, self._market, lens, folder)
            with self._open() as old:
                self._whole.unlink(missing_ok=True)
                new = Shard.load(folder, lens)
                refresh(new, self._database, changed)
                self._shard = new
                old.close()
        finally:
            self._changed_during_rebuild = None
            self._remove_other_shards()

    def close(self) -> None:
        with self._lock:
            if shard := self._shard:
                self._shard = None
                shard.close()
                if shard.folder.is_dir():
                    self._whole.write_text(shard.folder.name, encoding="utf-8")

    @contextmanager
    def _current(self) -> Iterator[Shard]:
        with self._open(SEARCH_PATIENCE_SECONDS) as shard:
            self._apply(shard, *self._awaited_changes(self._last_change))
            yield shard

    @contextmanager
    def _open(self, patience: float = -1) -> Iterator[Shard]:
        if not self._lock.acquire(timeout=patience):
            raise self._being_rebuilt()
        try:
            if self._shard is None:
                self._shard = self._load() or self._build()
                self._remove_other_shards()
            yield self._shard
        finally:
            self._lock.release()

    def _sizes(self) -> tuple[int, int]:
        with self._open() as shard:
            return shard.sizes()

    def _load(self) -> Shard | None:
        lens, name = self._lens(), self._whole.read_text(encoding="utf-8") if self._whole.is_file() else ""
        if not (name.startswith(f"{LAYOUT}-{lens.name}-") and any((self._folder / name).glob("segments/*"))):
            return None
        try:
            return Shard.load(self._folder / name, lens)
        except Exception as error:  # Qdrant Edge raises no narrower type
            log.warning("the search index is damaged and will be rebuilt", market=self._market, reason=str(error))
            return None

    def _build(self) -> Shard:
        self._whole.unlink(missing_ok=True)
        lens, listings = self._lens(), _pictured(self._database, self._market)
        shard = Shard.create(self._new_folder(lens), lens, len(listings))
        refresh(shard, self._database, listings)
        return shard

    def _apply(self, shard: Shard, listing_pks: set[int], last_change: int) -> None:
        if listing_pks:
            self._whole.unlink(missing_ok=True)
            refresh(shard, self._database, listing_pks)
            if self._changed_during_rebuild is not None:
                self._changed_during_rebuild |= listing_pks
            self._changed_at = time.monotonic()
        self._last_change = last_change

    def _new_folder(self, lens: Lens) -> Path:
        return self._folder / f"{LAYOUT}-{lens.name}-{secrets.token_hex(4)}"

    def _remove_other_shards(self) -> None:
        for folder in self._folder.glob("*/"):
            if self._shard and folder != self._shard.folder:
                shutil.rmtree(folder, ignore_errors=True)


def _pictured(database: Database, market: str) -> list[int]:
    with database.read() as connection:
        return list(store.pictured_listings(connection, market))


def _build_optimised(progress: Progress, database: Database, market: str, lens: Lens, folder: Path) -> None:
    progress(0, "Rebuilding the search index")
    lower_priority()  # It takes every core for minutes, while the old shard keeps answering.
    listings = _pictured(database, market)
    with closing(database), closing(Shard.create(folder, lens, len(listings))) as shard:
        for part in range(PARTS):
            # Listings take turns, so that a filter passes the same share of each part.
            refresh(shard, database, listings[part::PARTS])
            shard.optimize()

"""What is asked of one market's index, wherever it is kept. It can always be rebuilt from the catalogue."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import Protocol

from fanlight.search import store
from fanlight.search.points import Match, Point, Scope
from fanlight.search.schemas import SearchFilter
from fanlight.search.taste import Lens, Taste
from fanlight.shared.catalogue.heads import active_heads
from fanlight.shared.database import Database, chunks
from fanlight.shared.embedder import ImageModel, Vector
from fanlight.shared.errors import OutageError
from fanlight.shared.heads import SIMILARITY
from fanlight.shared.processes import Progress

# Part of each index's name. Raising it has every index rebuilt, which a change to the payload calls for.
LAYOUT = 4
LISTINGS_AT_A_TIME = 64
_MOST_CHANGES_AWAITED = 1_000
SEARCH_PATIENCE_SECONDS = 15
QUIET_SECONDS = 30
_PHOTOS_PER_LISTING = 3
_MOST_TIED = 2_000


class Searchable(Protocol):
    lens: Lens

    def nearest(self, vector: Vector, scope: Scope, count: int) -> list[Match]:
        """`vector` is a query that the lens made."""


class Writable(Protocol):
    lens: Lens

    def replace(self, listing_pks: Collection[int], points: Sequence[Point]) -> None:
        """These points take the place of all that the listings had."""


class MarketIndex(ABC):
    def __init__(self, database: Database, market: str, model: ImageModel) -> None:
        self._database = database
        self._market = market
        self._model = model

    def best_listings(self, taste: Taste, scope: Scope, count: int) -> list[Match]:
        """The best photo of each of the `count` best listings."""
        with self._current() as photos:
            vector = photos.lens.query(taste)
            # Qdrant Edge cannot group, so ask for more photos than listings, and again without those found.
            best: dict[int, Match] = {}
            asked = count * _PHOTOS_PER_LISTING
            while asked:
                rest = replace(scope, excluded_listings={*scope.excluded_listings, *best})
                matches = photos.nearest(vector, rest, asked)
                for match in matches:
                    best.setdefault(match.listing_pk, match)
                asked = _more_to_ask(list(best.values()), count, matches[-1].score) if len(matches) == asked else 0
        return sorted(best.values(), key=lambda match: (-match.score, match.listing_pk))[:count]

    def neighbours(self, vector: Vector, count: int) -> list[Match]:
        """The nearest photos by the model's own cosine, however many of them one listing has."""
        with self._current() as photos:
            return photos.nearest(photos.lens.raw(vector), Scope(SearchFilter(), None, (), with_replaced=True), count)

    @abstractmethod
    def sync(self, progress: Progress) -> None:
        """Apply the log of changes, after building the index if there is none."""

    @abstractmethod
    def rebuild(self, progress: Progress) -> None:
        """Build a new index while the old one keeps answering, then change over."""

    def needs_optimising(self) -> bool:
        """Whether a rebuild would speed searches up. A Qdrant server optimises by itself."""
        return False

    def optimise(self, progress: Progress) -> None:
        if self.needs_optimising():
            self.rebuild(progress)

    @abstractmethod
    def _current(self) -> AbstractContextManager[Searchable]:
        """The index, once the changes that a search waits for are in it."""

    def _awaited_changes(self, after: int) -> tuple[set[int], int]:
        """The listings to refresh before a search, and the change up to which the log is then applied.

        An edit shows in the next search. Behind a bulk change, which its own job sees through, take the newest.
        """
        changes = self._changes(after, _MOST_CHANGES_AWAITED + 1, newest=True)
        if len(changes) > _MOST_CHANGES_AWAITED:
            return {changes[pk] for pk in sorted(changes)[-LISTINGS_AT_A_TIME:]}, after
        return set(changes.values()), max(changes, default=after)

    def _changes(self, after: int, limit: int, *, newest: bool = False) -> dict[int, int]:
        with self._database.read() as connection:
            return store.changes_after(connection, self._market, after, limit, newest=newest)

    def _lens(self) -> Lens:
        with self._database.read() as connection:
            in_force = active_heads(connection, self._model.space, self._market, [SIMILARITY])
        return Lens(self._model, in_force.get(SIMILARITY))

    def _being_rebuilt(self) -> OutageError:
        return OutageError(f"The search index of the market {self._market!r} is being rebuilt.")


def refresh(photos: Writable, database: Database, listing_pks: Collection[int]) -> None:
    for some in chunks(list(listing_pks), LISTINGS_AT_A_TIME):
        with database.read() as connection:
            points = store.points_of_listings(connection, photos.lens.model.space, some)
        photos.replace(some, points)


def _more_to_ask(best: Sequence[Match], count: int, lowest_seen: float) -> int:
    """Qdrant cuts a tie anywhere. Pages agree only if all the homes that share a photo are fetched, and then sorted."""
    if len(best) < count:
        return (count - len(best)) * _PHOTOS_PER_LISTING
    tied = lowest_seen >= best[count - 1].score
    return len(best) if tied and len(best) < count + _MOST_TIED else 0

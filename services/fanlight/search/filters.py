"""A search's scope as a Qdrant filter, for the embedded engine and for the server alike."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from types import ModuleType
from typing import Any

from fanlight.search.points import (
    CATEGORY_KEYS,
    FEATURES,
    LISTING,
    LOCATION,
    QUALITIES,
    RANGE_KEYS,
    REPLACED,
    ROOMS,
    Match,
    Scope,
)
from fanlight.search.schemas import SearchFilter

PAYLOAD_INDEXES = (
    {LOCATION: "geo"}
    | dict.fromkeys((LISTING, REPLACED), "integer")
    | dict.fromkeys((ROOMS, FEATURES, *CATEGORY_KEYS), "keyword")
    | dict.fromkeys((*RANGE_KEYS, f"{QUALITIES}.overall"), "float")
    # For their links in the graph alone. A place gets its own only in cells so coarse that many markets have none.
    | dict.fromkeys((f"{LOCATION}.lat", f"{LOCATION}.lon"), "float")
)
MATCH_PAYLOAD = [LISTING, ROOMS]

# ACORN also looks at the neighbours of each neighbour that the filter refuses, so it sees as much with far fewer.
_LEAST_ACORN_CANDIDATES = 96
# A range, a place and a common category have links of their own in the graph. A list of rare postal codes has none.
_UNLINKED_CANDIDATES = 640


@dataclass(frozen=True)
class Dialect:
    """Qdrant's two Python libraries have the same classes with the same arguments, and differ in one name."""

    classes: ModuleType
    range: type
    candidates: int
    """For each graph. A text's vector lies far from every photo's, so only a wide search finds its true neighbours."""

    def search_params(self, scope: Scope, count: int, *, thin: bool | None = None, exact: bool = False) -> Any:
        """`thin`: the scope has too few photos to hold the graph together. If unknown, Qdrant's guess decides."""
        qdrant, least = self.classes, self.candidates
        acorn: dict[str, Any] = {"enable": thin is None}
        if any(len(getattr(scope.filter, key) or ()) > 1 for key in CATEGORY_KEYS):
            least = _UNLINKED_CANDIDATES
        if thin:
            least, acorn = _LEAST_ACORN_CANDIDATES, {"enable": True, "max_selectivity": 1}
        return qdrant.SearchParams(
            exact=exact or scope.only_listings is not None,
            hnsw_ef=max(least, 2 * count),
            quantization=qdrant.QuantizationSearchParams(ignore=exact, rescore=True, oversampling=2),
            acorn=qdrant.AcornSearchParams(**acorn),
        )

    def filter(self, scope: Scope, *, thin: bool = False) -> Any:
        must = [*self._conditions(scope.filter), *self._places(scope.filter)]
        if thin:
            # Qdrant counts a place's photos by the coarse cells around it, and scans only if that gives few. Given
            # the place twice, it cannot tell how the two overlap, and counts a sample instead.
            must += self._places(scope.filter)
        if scope.rooms:
            must.append(self._any(ROOMS, scope.rooms))
        if scope.only_listings is not None:
            must.append(self.of_listings(scope.only_listings))
        must_not = [self.of_listings(scope.excluded_listings)] if scope.excluded_listings else []
        if not scope.with_replaced:
            must_not.append(self._equal(REPLACED, 1))
        return self.classes.Filter(must=must or None, must_not=must_not or None)

    def of_listings(self, listing_pks: Collection[int]) -> Any:
        return self._any(LISTING, listing_pks)

    def _conditions(self, wanted: SearchFilter) -> Iterator[Any]:
        qdrant = self.classes
        qualities = (("overall", wanted.quality), *wanted.qualities.items())
        ranges = [(key, getattr(wanted, key)) for key in RANGE_KEYS]
        for key, span in ranges + [(f"{QUALITIES}.{name}", span) for name, span in qualities]:
            if span and (span.min, span.max) != (None, None):
                yield qdrant.FieldCondition(key=key, range=self.range(gte=span.min, lte=span.max))
        for key in CATEGORY_KEYS:
            if texts := getattr(wanted, key):
                yield self._any(key, [text.lower() for text in texts])
        for feature in wanted.features:
            yield self._equal(FEATURES, feature)

    def _places(self, wanted: SearchFilter) -> Iterator[Any]:
        qdrant = self.classes
        if near := wanted.near:
            centre = qdrant.GeoPoint(lon=near.longitude, lat=near.latitude)
            circle = qdrant.GeoRadius(center=centre, radius=near.radius_km * 1000)
            yield qdrant.FieldCondition(key=LOCATION, geo_radius=circle)
        if box := wanted.box:
            corners = qdrant.GeoBoundingBox(
                top_left=qdrant.GeoPoint(lon=box.west, lat=box.north),
                bottom_right=qdrant.GeoPoint(lon=box.east, lat=box.south),
            )
            yield qdrant.FieldCondition(key=LOCATION, geo_bounding_box=corners)

    def _any(self, key: str, values: Collection[int] | Collection[str]) -> Any:
        return self.classes.FieldCondition(key=key, match=self.classes.MatchAny(any=list(values)))

    def _equal(self, key: str, value: int | str) -> Any:
        return self.classes.FieldCondition(key=key, match=self.classes.MatchValue(value=value))


def as_match(photo_pk: int, payload: Mapping[str, Any], score: float, scope: Scope) -> Match:
    shown = payload[ROOMS]
    room = next(room for room in shown if room in (scope.rooms or shown))
    # In half precision, a photo may seem a shade more than identical to itself.
    return Match(photo_pk, payload[LISTING], room, min(score, 1.0))

"""One market's photos in Qdrant Edge."""

import shutil
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
import qdrant_edge as edge

from fanlight.search.filters import MATCH_PAYLOAD, PAYLOAD_INDEXES, Dialect, as_match
from fanlight.search.points import QUALITIES, Match, Point, Scope
from fanlight.search.taste import Lens
from fanlight.shared import limits
from fanlight.shared.embedder import Vector
from fanlight.shared.errors import DiskFullError

_DIALECT = Dialect(edge, edge.RangeFloat, candidates=200)
_CHURN_FILE = "churn"
_KEYS = edge.IntegerIndexParams(lookup=True, range=False, enable_hnsw=False)
PARTS = 2
"""Of a built index. Each has its own graph, so that a search uses as many cores, and a build holds one at a time."""
# Up to this many photos of a part that pass a filter, scanning them is about as fast as the graph, and misses fewer.
_MOST_SCANNED = 10_000
# Where a smaller share of the photos passes, their own links no longer hold the graph together.
_LEAST_LINKED_SHARE = 0.06
_FEWEST_IN_A_GRAPH = 3_000
# Half precision halves the files, and the memory that maps them, but may swap two scores that agree to four decimals.
_MOST_LISTINGS_IN_FULL_PRECISION = 20_000
_SAMPLED = 1_000
_LEAST_FREE_BYTES = 64 * limits.MEGABYTE


class Shard:
    """Every call holds Python's global lock, so `optimize`, which takes minutes, belongs in another process."""

    def __init__(self, shard: edge.EdgeShard, folder: Path, lens: Lens, churn: int = 0) -> None:
        self._shard = shard
        self.folder = folder
        self.lens = lens
        # Photos added, rewritten or removed since `optimize`. Each is scanned one by one, or lies dead in the files.
        # Qdrant cannot say: it goes on counting a removed photo as indexed.
        self.churn = churn
        self._sample = self._draw_sample()
        self._indexed_keys = set(shard.info().payload_schema)

    @classmethod
    def create(cls, folder: Path, lens: Lens, listings: int = 0) -> Self:
        """`listings` is how many it is about to get."""
        _require_room(folder)
        types = edge.VectorStorageDatatype
        datatype, size = (types.Float16, 2) if listings > _MOST_LISTINGS_IN_FULL_PRECISION else (types.Float32, 4)
        kibibytes = lens.dimensions * size / 1024  # of a vector, since Qdrant takes its thresholds as sizes
        config = edge.EdgeConfig(
            # Memory holds half a byte for each dimension. The best candidates are scored again from disk.
            vectors=edge.EdgeVectorParams(
                lens.dimensions, edge.Distance.Dot, datatype=datatype, memory=edge.Memory.Cold
            ),
            hnsw_config=edge.HnswIndexConfig(16, 100, full_scan_threshold=round(_MOST_SCANNED * kibibytes)),
            quantization_config=edge.TurboQuantQuantizationConfig(
                bits=edge.TurboQuantBitSize.Bits4, memory=edge.Memory.Pinned
            ),
            # One more takes the changes. Qdrant would merge any beyond this number.
            optimizers=edge.EdgeOptimizersConfig(
                default_segment_number=PARTS + 1, indexing_threshold=round(_FEWEST_IN_A_GRAPH * kibibytes)
            ),
            # The index is derived: after a crash it is rebuilt from the catalogue, not replayed from a log.
            wal_enabled=False,
        )
        shard = edge.EdgeShard.create(str(folder), config)
        for key, kind in PAYLOAD_INDEXES.items():
            schema = _KEYS if kind == "integer" else getattr(edge.PayloadSchemaType, kind.title())
            shard.update(edge.UpdateOperation.create_field_index(key, schema))
        return cls(shard, folder, lens)

    @classmethod
    def load(cls, folder: Path, lens: Lens) -> Self:
        churn = int((folder / _CHURN_FILE).read_text(encoding="utf-8"))
        return cls(edge.EdgeShard.load(str(folder)), folder, lens, churn)

    def replace(self, listing_pks: Collection[int], points: Sequence[Point]) -> None:
        _require_room(self.folder)
        old = edge.Filter(must=[_DIALECT.of_listings(listing_pks)])
        self.churn += max(len(points), self._shard.count(edge.CountRequest(filter=old)))
        self._shard.update(edge.UpdateOperation.delete_points_by_filter(old))
        if not points:
            return
        self._index_qualities({name for point in points for name in point.payload.get(QUALITIES, ())})
        vectors = self.lens.indexed(np.array([point.vector for point in points])).tolist()
        added = [
            edge.Point(point.photo_pk, vector, point.payload) for point, vector in zip(points, vectors, strict=True)
        ]
        self._shard.update(edge.UpdateOperation.upsert_points(added))

    def nearest(self, vector: Vector, scope: Scope, count: int) -> list[Match]:
        wanted = _DIALECT.filter(scope)
        if thin := self._is_thin(wanted):
            wanted = _DIALECT.filter(scope, thin=True)
        request = edge.QueryRequest(
            limit=count,
            query=edge.Query.Nearest(vector.tolist()),
            filter=wanted,
            with_payload=MATCH_PAYLOAD,
            params=_DIALECT.search_params(scope, count, thin=thin, exact=not self._sample),
        )
        found = self._shard.query(request)
        return [as_match(int(point.id), point.payload, point.score, scope) for point in found if point.payload]

    def sizes(self) -> tuple[int, int]:
        """How many photos the graph was built over, and the churn since."""
        return self._shard.info().indexed_vectors_count, self.churn

    def optimize(self) -> None:
        self._shard.optimize()
        self.churn, self._sample = 0, self._draw_sample()

    def close(self) -> None:
        self._shard.flush()
        self._shard.close()
        if self.folder.is_dir():
            (self.folder / _CHURN_FILE).write_text(str(self.churn), encoding="utf-8")

    def _index_qualities(self, names: Collection[str]) -> None:
        """A market can add its own. A filter on one without an index reads every photo's payload from disk."""
        for key in {f"{QUALITIES}.{name}" for name in names} - self._indexed_keys:
            # It gets no links of its own in the graph, which are slow to build.
            schema = edge.FloatIndexParams(enable_hnsw=False, memory=edge.Memory.Cold)
            self._shard.update(edge.UpdateOperation.create_field_index(key, schema))
            self._indexed_keys.add(key)

    def _draw_sample(self) -> list[Any]:
        """Only a graph has a use for it."""
        if not self.sizes()[0]:
            return []
        request = edge.QueryRequest(limit=_SAMPLED, query=edge.Sample.Random, with_payload=False)
        return [point.id for point in self._shard.query(request)]

    def _is_thin(self, wanted: edge.Filter) -> bool:
        """Qdrant's own guess at how many photos pass can be ten times too high for a place, or for related facts."""
        if not (self._sample and wanted.must):
            return False
        sampled = edge.Filter(must=[edge.HasIdCondition(set(self._sample)), wanted])
        share = self._shard.count(edge.CountRequest(filter=sampled)) / len(self._sample)
        return share < _LEAST_LINKED_SHARE or share * self.sizes()[0] < PARTS * _MOST_SCANNED


def _require_room(folder: Path) -> None:
    """Qdrant Edge writes through memory maps, so a full disk would not raise an error. It would kill the process."""
    existing = next(path for path in (folder, *folder.parents) if path.exists())
    if shutil.disk_usage(existing).free < _LEAST_FREE_BYTES:
        raise DiskFullError("The search index's disk is full, or nearly. Free some space.")

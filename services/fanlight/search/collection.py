"""One market's photos on a Qdrant server."""

import warnings
from collections.abc import Collection as Keys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Self

import numpy as np
from qdrant_client import QdrantClient, models
from qdrant_client.common.client_exceptions import ResourceExhaustedResponse
from qdrant_client.http.exceptions import ResponseHandlingException, UnexpectedResponse

from fanlight.search.filters import MATCH_PAYLOAD, PAYLOAD_INDEXES, Dialect, as_match
from fanlight.search.points import Match, Point, Scope
from fanlight.search.taste import Lens
from fanlight.shared.database import chunks
from fanlight.shared.embedder import Vector
from fanlight.shared.errors import OutageError
from fanlight.shared.settings import Settings

_DIALECT = Dialect(models, models.Range, candidates=512)
# The server takes 32 MB in a request.
_POINTS_AT_A_TIME = 256


def connect(settings: Settings) -> QdrantClient:
    # Whether the network to the server needs TLS is for the URL to say.
    warnings.filterwarnings("ignore", "Api key is used with an insecure connection")
    return QdrantClient(
        url=str(settings.qdrant_url).rstrip("/"),
        # A parsed URL loses the port 80 or 443, and the client would put 6333 in its place.
        port=None,
        api_key=settings.qdrant_key.get_secret_value() if settings.qdrant_key else None,
        timeout=60,
        check_compatibility=False,
        trust_env=False,
    )


@contextmanager
def explaining() -> Iterator[None]:
    try:
        yield
    except (ResponseHandlingException, ResourceExhaustedResponse) as error:
        raise OutageError("The search index, Qdrant, cannot be reached or is overloaded.") from error
    except UnexpectedResponse as error:
        if error.status_code in (400, 422):  # the request was at fault, which is a bug
            raise
        raise OutageError(f"The search index, Qdrant, answered {error.status_code} {error.reason_phrase}.") from error


class Collection:
    def __init__(self, client: QdrantClient, name: str, lens: Lens) -> None:
        self._client = client
        self.name = name
        self.lens = lens

    @classmethod
    def create(cls, client: QdrantClient, name: str, lens: Lens) -> Self:
        """Memory holds a byte for each dimension. The full vectors are read from disk, for the best candidates."""
        quantisation = models.ScalarQuantizationConfig(type=models.ScalarType.INT8, always_ram=True)
        client.create_collection(
            name,
            models.VectorParams(size=lens.dimensions, distance=models.Distance.DOT, on_disk=True),
            quantization_config=models.ScalarQuantization(scalar=quantisation),
        )
        for key, kind in PAYLOAD_INDEXES.items():
            client.create_payload_index(name, key, models.PayloadSchemaType(kind))
        return cls(client, name, lens)

    def replace(self, listing_pks: Keys[int], points: Sequence[Point]) -> None:
        """These points take the place of all that the listings had. A search meanwhile misses none that stays."""
        for some in chunks(points, _POINTS_AT_A_TIME):
            vectors = self.lens.indexed(np.array([point.vector for point in some])).tolist()
            ids, payloads = [point.photo_pk for point in some], [point.payload for point in some]
            self._client.upsert(self.name, models.Batch(ids=ids, vectors=vectors, payloads=payloads))
        kept = models.HasIdCondition(has_id=[point.photo_pk for point in points])
        gone = models.Filter(must=[_DIALECT.of_listings(listing_pks)], must_not=[kept] if points else None)
        self._client.delete(self.name, gone)

    def nearest(self, vector: Vector, scope: Scope, count: int) -> list[Match]:
        found = self._client.query_points(
            self.name,
            vector.tolist(),
            query_filter=_DIALECT.filter(scope),
            search_params=_DIALECT.search_params(scope, count),
            limit=count,
            with_payload=MATCH_PAYLOAD,
        )
        return [as_match(int(point.id), point.payload, point.score, scope) for point in found.points if point.payload]

"""A market with more photos than there are real ones, so its vectors are synthetic.

Each is a real photo's vector, moved by the differences between other real photos, and keeps that photo's labels. They
are written straight into the database, and indexed through the API.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import sqlalchemy as sa
from sklearn.metrics.pairwise import haversine_distances

from benchmarks.harness import Server, data_folder
from benchmarks.photos import import_homes, new_market
from fanlight.shared.catalogue import tables
from fanlight.shared.catalogue.signals import signal_score, signal_scores, stored_room
from fanlight.shared.catalogue.vectors import pack, unpack, vector_of_photo
from fanlight.shared.database import chunks, insert_rows
from fanlight.shared.embedder import ImageModel
from fanlight.shared.heads import QUALITIES, ROOM, SCENES_WITHOUT_ROOMS

MARKET = "large"
PER_HOME = 5
FIRST_PK = 1_000_000
"""Of the synthetic listings and photos. Their ids count from 0."""


@dataclass(frozen=True)
class RealPhotos:
    model: ImageModel
    pks: np.ndarray
    vectors: np.ndarray
    kitchens: np.ndarray
    light: np.ndarray
    """The score for that quality."""

    @classmethod
    def imported(cls, server: Server) -> Self:
        paths = sorted(data_folder().glob("stays/*/*"))[::2] + sorted(data_folder().glob("houses/photos/*"))[::5]
        import_homes(server, new_market(server), {str(at): some for at, some in enumerate(chunks(paths, PER_HOME))})
        model = ImageModel.model_validate(server.http.get("/v1/embeddings/model").json())
        query = sa.select(tables.photos.c.pk, tables.vectors.c.vector, stored_room(), signal_scores(ROOM))
        query = query.add_columns(signal_score(QUALITIES, "light"))
        query = query.join_from(tables.photos, tables.vectors, vector_of_photo(model.space))
        with server.database.read() as connection:
            rows = connection.execute(query.order_by(tables.photos.c.digest)).all()
        pks, vectors, rooms, shown, light = zip(*rows, strict=True)
        kitchens = [
            room not in SCENES_WITHOUT_ROOMS and "kitchen" in own for room, own in zip(rooms, shown, strict=True)
        ]
        return cls(model, np.array(pks), unpack(vectors), np.array(kitchens), np.array(light))


@dataclass(frozen=True)
class LargeMarket:
    real: RealPhotos
    origins: np.ndarray
    """The real photo that each is made from."""
    vectors: np.ndarray
    facts: dict[str, np.ndarray]
    """By home."""

    @classmethod
    def drawn(cls, real: RealPhotos, photos: int, rng: np.random.Generator) -> Self:
        homes = photos // PER_HOME
        origins, *others = rng.integers(len(real.pks), size=(9, homes * PER_HOME))
        vectors = real.vectors[origins]
        for rows in (slice(start, start + 1000) for start in range(0, len(vectors), 1000)):
            for towards, away in chunks(others, 2):
                vectors[rows] += 0.2 * (real.vectors[towards[rows]] - real.vectors[away[rows]])
            vectors[rows] /= np.linalg.norm(vectors[rows], axis=1, keepdims=True)
        facts = {"price": rng.uniform(1, 1000, homes), "bedrooms": rng.integers(1, 6, homes)}
        facts |= {"latitude": rng.uniform(47, 48, homes), "longitude": rng.uniform(-123, -122, homes)}
        facts["postal_code"] = rng.integers(100, 300, homes).astype(str)
        return cls(real, origins, vectors, facts)

    def store(self, server: Server) -> None:
        """It stays out of the index until that is rebuilt."""
        server.http.put(f"/v1/markets/{MARKET}", json={"currency": "USD", "area_unit": "m2"}).raise_for_status()
        # This opens the index while it is empty, or it would be built twice.
        server.http.post(f"/v1/markets/{MARKET}/search", json={"text": "a room"}).raise_for_status()
        homes = [
            {"pk": FIRST_PK + home, "market": MARKET, "id": str(home), "attributes": {}}
            | {name: column[home].item() for name, column in self.facts.items()}
            for home in range(len(self.vectors) // PER_HOME)
        ]
        numbers, origins = range(len(self.vectors)), self.real.pks[self.origins].tolist()
        # A photo's name is the key of its real photo, by which it gets that one's labels.
        photos, signals = tables.photos, tables.photo_signals
        labels = sa.select(photos.c.pk, *(column for column in signals.c if column.name != "photo_pk"))
        labels = labels.join_from(photos, signals, signals.c.photo_pk == photos.c.name.cast(sa.Integer))
        with server.database.write() as connection:

            def insert(table: sa.Table, columns: str, rows: Iterable[tuple[Any, ...]]) -> None:
                insert_rows(connection, table, columns.split(), list(rows))

            connection.execute(sa.insert(tables.listings), homes)
            insert(tables.photo_files, "digest width height", ((str(at), 1, 1) for at in numbers))
            rows = ((FIRST_PK + at, str(at), FIRST_PK + at // PER_HOME, str(at), str(origins[at])) for at in numbers)
            insert(photos, "pk id listing_pk digest name", rows)
            for some in chunks(numbers):
                rows = ((str(at), self.real.model.space, pack(self.vectors[at])) for at in some)
                insert(tables.vectors, "digest space vector", rows)
            connection.execute(sa.insert(signals).from_select(signals.c, labels.where(photos.c.pk >= FIRST_PK)))

    def scopes(self) -> dict[str, tuple[dict[str, Any], np.ndarray]]:
        """What to add to a query, and which photos it then allows."""
        price, bedrooms, latitude, longitude, code = (column.repeat(PER_HOME) for column in self.facts.values())
        box = {"south": 47.2, "north": 47.4, "west": -122.6, "east": -122.4}
        in_box = (abs(latitude - 47.3) <= 0.1) & (abs(longitude + 122.5) <= 0.1)
        wide_box = {"south": 47.55, "north": 47.85, "west": -122.5, "east": -122.2}
        in_wide_box = (abs(latitude - 47.7) <= 0.15) & (abs(longitude + 122.35) <= 0.15)
        near = {"latitude": 47.5, "longitude": -122.5, "radius_km": 20}
        angles = haversine_distances(np.radians(np.column_stack([latitude, longitude])), np.radians([[47.5, -122.5]]))
        cheap, kitchens = {"price": {"max": 500}}, self.real.kitchens[self.origins]
        codes = [str(number) for number in range(100, 116)]
        light, bright = self.real.light[self.origins], round(float(np.quantile(self.real.light, 0.9)), 4)
        return {
            "no filter": ({}, price > 0),
            "half, by price": ({"filter": cheap}, price <= 500),
            "15%, by radius": ({"filter": {"near": near}}, 6371 * angles[:, 0] <= 20),
            "10%, by two facts": ({"filter": cheap | {"bedrooms": {"min": 5}}}, (price <= 500) & (bedrooms >= 5)),
            "kitchens, by price": ({"filter": cheap, "room": "kitchen"}, (price <= 500) & kitchens),
            "10%, by a quality": ({"filter": {"qualities": {"light": {"min": bright}}}}, light >= bright),
            "9%, by a box": ({"filter": {"box": wide_box}}, in_wide_box),
            "8%, by postal codes": ({"filter": {"postal_code": codes}}, np.isin(code, codes)),
            "4%, by a box": ({"filter": {"box": box}}, in_box),
            "0.5%, by price": ({"filter": {"price": {"max": 5}}}, price <= 5),
        }

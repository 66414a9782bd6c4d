"""A user's regions, as GeoJSON polygons (RFC 7946), and the region that each point lies in."""

from typing import Annotated, Literal, Self

import numpy as np
import polars as pl
import shapely
from numpy.typing import NDArray
from pydantic import AfterValidator, BaseModel, Field, FiniteFloat, JsonValue, model_validator

from fanlight.shared import limits

MOST_REGIONS = 10_000


def _in_degrees(position: list[float]) -> list[float]:
    longitude, latitude = position[:2]
    if abs(longitude) > 180 or abs(latitude) > 90:
        raise ValueError("a position is [longitude, latitude] in degrees; reproject the file to WGS 84 (EPSG:4326)")
    return [longitude, latitude]


Position = Annotated[list[FiniteFloat], Field(min_length=2, max_length=4), AfterValidator(_in_degrees)]
# In the wrong projection, each of a million positions would be listed as a fault.
Ring = Annotated[list[Position], Field(min_length=4, fail_fast=True)]
Rings = Annotated[list[Ring], Field(min_length=1, fail_fast=True)]


class Polygon(BaseModel):
    type: Literal["Polygon"]
    coordinates: Rings


class MultiPolygon(BaseModel):
    type: Literal["MultiPolygon"]
    coordinates: list[Rings] = Field(min_length=1, fail_fast=True)


class Region(BaseModel):
    type: Literal["Feature"]
    geometry: Polygon | MultiPolygon = Field(discriminator="type")
    properties: dict[str, JsonValue] | None = None

    def shape(self) -> shapely.Geometry:
        # Boundary files often hold rings that touch or cross themselves, on which a point test is undefined.
        drawn = shapely.geometry.shape({"type": self.geometry.type, "coordinates": self.geometry.coordinates})
        return shapely.make_valid(drawn, method="structure", keep_collapsed=False)


class Regions(BaseModel):
    """A GeoJSON FeatureCollection of named polygons. Where they overlap, a point belongs to the smallest."""

    type: Literal["FeatureCollection"]
    features: list[Region] = Field(min_length=1, max_length=MOST_REGIONS, fail_fast=True)
    name_property: str = Field(default="name", description="The property that holds each region's name.")

    @model_validator(mode="after")
    def _named_and_with_area(self) -> Self:
        for number, region in enumerate(self.features):
            name = self._name(region)
            if not 0 < len(name) <= limits.ID_LENGTH:
                known = ", ".join(list(region.properties or {})[:20]) or "none"
                raise ValueError(
                    f"feature {number} needs a name of 1 to {limits.ID_LENGTH} characters in its property "
                    f"{self.name_property!r}; set name_property to use another (it has: {known})"
                )
            if region.shape().is_empty:
                raise ValueError(f"region {name!r} encloses no area")
        return self

    def _name(self, region: Region) -> str:
        name = (region.properties or {}).get(self.name_property)
        return str(name).strip() if isinstance(name, str | int | float) else ""

    def locate(self, latitude: NDArray[np.float64], longitude: NDArray[np.float64]) -> pl.Series:
        """Each point's region: null outside all of them, or where the point is unknown. Borders count as inside."""
        found = np.full(len(latitude), len(self.features))
        # Sorted by longitude, the points that a polygon could hold are one slice.
        order = np.argsort(longitude)
        longitude, latitude = longitude[order], latitude[order]
        shapes = np.array([region.shape() for region in self.features])
        shapely.prepare(shapes)
        for index in np.argsort(shapely.area(shapes), kind="stable")[::-1]:
            west, south, east, north = shapes[index].bounds
            start, stop = np.searchsorted(longitude, west), np.searchsorted(longitude, east, side="right")
            near = start + np.flatnonzero((south <= latitude[start:stop]) & (latitude[start:stop] <= north))
            found[order[near[shapely.intersects_xy(shapes[index], longitude[near], latitude[near])]]] = index
        return pl.Series("region", [*map(self._name, self.features), None], dtype=pl.String).gather(found)

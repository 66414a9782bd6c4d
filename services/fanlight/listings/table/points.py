"""Checks on coordinates."""

import math

import numpy as np
import polars as pl

from fanlight.listings.table.report import Report, Warnings
from fanlight.shared.tables import Spool

_KM_PER_DEGREE = 111.2
_NEAR_KM = 100
_FAR_IN_SPREADS = 10
_SAMPLE_POINTS = 50_000


def whole_points(latitude: pl.Series, longitude: pl.Series, header: str, report: Report) -> dict[str, pl.Series]:
    """Both coordinates, unknown unless they make a point."""
    half = latitude.is_null() != longitude.is_null()
    zero = ((latitude == 0) & (longitude == 0)).fill_null(False)
    report.warn(
        half | zero, header, "The location is taken as unknown: it needs a latitude and a longitude, not both 0."
    )
    latitude, longitude = latitude.set(half | zero, None), longitude.set(half | zero, None)
    return {"latitude": latitude, "longitude": longitude}


def warn_of_strays(portions: Spool, height: int, header: str, warnings: Warnings) -> None:
    """Of the points that lie far from the middle of all, which a sample shows well enough."""
    step = height // _SAMPLE_POINTS + 1
    sample = pl.concat(points.drop_nulls().gather_every(step) for points in portions.read(["latitude", "longitude"]))
    if sample.is_empty():
        return
    middle: tuple[float, ...] = sample.median().row(0)

    def distance(north: pl.Series, east: pl.Series) -> pl.Series:
        across = ((east - middle[1] + 180) % 360 - 180) * math.cos(math.radians(middle[0]))
        return ((north - middle[0]) ** 2 + across**2).sqrt() * _KM_PER_DEGREE

    reach = max(_NEAR_KM, _FAR_IN_SPREADS * float(np.quantile(distance(*sample), 0.75, method="lower")))
    misplaced = f"The point lies more than {reach:,.0f} km from the middle of the others."
    for rows, latitude, longitude in portions.read(["row", "latitude", "longitude"]):
        far = distance(latitude, longitude) > reach
        swapped = distance(longitude.filter(far), latitude.filter(far)) <= reach
        warnings.add(rows.filter(far).filter(swapped), header, "The latitude and longitude look swapped.")
        warnings.add(rows.filter(far).filter(~swapped), header, misplaced)

"""The training plans that are nearest to an outline."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np
import orjson
import polars as pl
import shapely
from scipy.spatial import KDTree

from fanlight.floorplans.data.plans import Plan
from fanlight.shared.outlines.extent import Extent, as_points
from fanlight.shared.outlines.features import Features
from fanlight.shared.outlines.vocabulary import TARGETS
from fanlight.shared.saved import Array, Frame

_USUAL_SHARE, _MARGIN = 0.99, 1.25
_NEIGHBOURS = 32
_TYPES = {"count": int, "boolean": bool, "continuous": float}


class Library(Extent, frozen=True):
    plans: Frame
    """`id`, `outline`, and `targets` as JSON."""

    @classmethod
    def of(cls, plans: Sequence[Plan], polygons: Array, shapes: Features, groups: Array) -> Self:
        points = as_points(shapes)
        distances, nearest = map(np.asarray, KDTree(points).query(points, min(_NEIGHBOURS, len(points))))
        apart = np.where(groups[nearest] != groups[:, None], distances, distances[:, -1:]).min(axis=1)
        targets = [
            {name: _TYPES[TARGETS[name].kind](round(v, 4)) for name, v in plan.targets.items()} for plan in plans
        ]
        columns = {
            "id": [plan.id for plan in plans],
            "outline": shapely.to_wkt(polygons, rounding_precision=3).tolist(),
            "targets": [orjson.dumps(own).decode() for own in targets],
        }
        return cls(
            plans=pl.DataFrame(columns),
            points=points,
            reach=_MARGIN * np.quantile(apart, _USUAL_SHARE) + 1e-3,
            least_area=shapes["area"].min(),
            most_area=shapes["area"].max(),
        )

    def similar(self, features: Features, count: int) -> tuple[list[list[dict[str, Any]]], dict[int, str]]:
        """Each outline's `count` nearest plans, and by row, what is unusual about an outline."""
        distances, nearest, unusual = self.compare(features, count)
        plans = self._plans
        similar = [
            [{"distance": distance, **plans[at]} for distance, at in zip(apart, found, strict=True)]
            for apart, found in zip(distances.round(3).tolist(), nearest.tolist(), strict=True)
        ]
        return similar, unusual

    @cached_property
    def _plans(self) -> list[dict[str, Any]]:
        return [plan | {"targets": orjson.Fragment(plan["targets"])} for plan in self.plans.to_dicts()]

"""The sizes and shapes that a floor-plan model has learned from, and whether an outline is among them."""

from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from fanlight.shared.outlines.features import Features
from fanlight.shared.saved import Array, Saved

# Each feature is a ratio, or the log of one. Its weight makes a difference that is plain to see about 1.
_LOGS = {"area": 4, "elongation": 3, "compactness": 3}
_RATIOS = {"rectangularity": 5, "convexity": 5, "moment_skew": 5, "moment_triangularity": 3, "squareness": 1.5}
_AREA_MARGIN = 1.1


def as_points(features: Features) -> Array:
    logs = [np.log(features[name]) * weight for name, weight in _LOGS.items()]
    return np.column_stack([*logs, *(features[name] * weight for name, weight in _RATIOS.items())]).round(6)


class Extent(Saved, frozen=True):
    points: Array
    """One for each training plan."""
    reach: float
    """A plan is seldom further than this from every plan of another group."""
    least_area: float
    most_area: float

    def compare(self, features: Features, count: int = 0) -> tuple[Array, Array, dict[int, str]]:
        """Each outline's distances to its `count` nearest plans, their numbers, and by row, what is unusual."""
        distances, nearest = map(np.asarray, self._tree.query(as_points(features), range(1, max(count, 1) + 1)))
        area, far = features["area"], np.flatnonzero(distances[:, 0] > self.reach).tolist()
        unusual = dict.fromkeys(far, "No training plan is like this outline in size and shape.")
        for row in np.flatnonzero((area * _AREA_MARGIN < self.least_area) | (area > _AREA_MARGIN * self.most_area)):
            unusual[int(row)] = (
                f"The outline covers {area[row]:,.0f} m², and the training plans "
                f"{self.least_area:,.0f} to {self.most_area:,.0f}."
            )
        return distances[:, :count], nearest[:, :count], unusual

    @cached_property
    def _tree(self) -> KDTree:
        return KDTree(self.points)

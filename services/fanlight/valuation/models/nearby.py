"""Nearby sales: kriging of the additive model's residuals over the closest, most similar sales."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.spatial import KDTree

from fanlight.shared.saved import Array, Saved
from fanlight.valuation.preparation.design import Design, Layout

NEIGHBOURS = 16

_TRAITS = 16
_SEARCHED_TRAITS = 3
_TRAIT_WEIGHT = 2.0
_DAYS_PER_UNIT = 1461.0
_LEVEL_PER_UNIT = 0.05
_MOST_OWN_SALES = 48
_ROWS_AT_A_TIME = 512
_MOST_ON_ONE_CORE = 2_048
_TUNING_ROWS = 1_500


@dataclass(frozen=True)
class Positions:
    """Where homes stand relative to each other. A distance of 1 spans a usual neighbourhood of sales."""

    places: Array
    """On the map. NaN where the home cannot be placed."""
    levels: Array
    """By the price level of the location, which stands in for the map where there is none."""
    traits: Array
    times: Array

    def take(self, rows: Array | slice) -> Self:
        return type(self)(self.places[rows], self.levels[rows], self.traits[rows], self.times[rows])


class Geometry(Saved, frozen=True):
    """What makes two homes alike. A fact counts for more the more it moves the price."""

    km_per_unit: float | None
    """None where too few sales have coordinates."""
    terms: Array
    weights: Array
    axes: Array
    """The few directions in the traits that the search for neighbours looks along."""

    @classmethod
    def fit(cls, design: Design, effects: Array, spreads: Array, layout: Layout) -> Self:
        terms = np.argsort(-np.where(layout.spatial, 0, spreads), kind="stable")[:_TRAITS]
        terms = terms[(spreads[terms] > 0) & ~layout.spatial[terms]]
        sample = slice(None, None, len(effects) // 20_000 + 1)
        values = _trait_values(design.take(sample), effects[sample], terms)
        weights = np.sqrt(spreads[terms] / spreads[terms].sum()) / np.maximum(values.std(axis=0), 1e-6)
        centred = (values - values.mean(axis=0)) * weights
        km_per_unit = None
        if design.located.mean() >= 0.5:
            points = design.plane[design.located]
            reach = KDTree(points).query(points[:: len(points) // 1000 + 1], [min(25, len(points))])[0]
            km_per_unit = max(float(np.median(reach)), 0.05)
        axes = np.linalg.eigh(centred.T @ centred)[1][:, ::-1][:, :_SEARCHED_TRAITS]
        return cls(km_per_unit=km_per_unit, terms=terms, weights=weights, axes=axes)

    def positions(self, design: Design, effects: Array, days: Array, layout: Layout) -> Positions:
        levels = (effects @ layout.spatial / _LEVEL_PER_UNIT)[:, None]
        return Positions(
            places=design.plane / self.km_per_unit if self.km_per_unit else levels,
            levels=levels,
            traits=(_trait_values(design, effects, self.terms) * self.weights).astype(np.float32),
            times=days[:, None] / _DAYS_PER_UNIT,
        )


def _trait_values(design: Design, effects: Array, terms: Array) -> Array:
    """A number stands for itself, and a level for its effect."""
    values: Array = np.hstack([design.numbers, effects[:, design.numbers.shape[1] :]])[:, terms]
    return values


class Pool:
    """The sales that homes are compared with."""

    def __init__(self, geometry: Geometry, positions: Positions, homes: Array, rows: Array, by_level: bool) -> None:
        self.positions, self.homes, self.rows = positions, homes, rows
        self._geometry, self._by_level = geometry, by_level
        self._tree = KDTree(self._search_points(positions.take(rows)), balanced_tree=False)
        self._sales_of_home = np.bincount(homes[rows], minlength=homes.max() + 2)

    def nearest(self, subjects: Positions, homes: Array, count: int) -> tuple[Array, Array]:
        """Each subject's nearest sales, and which of them are of other homes. The rest must not be used."""
        spare = min(int(self._sales_of_home[homes].max(initial=0)), _MOST_OWN_SALES)
        wanted = list(range(1, min(count + spare, len(self.rows)) + 1))
        workers = -1 if len(homes) > _MOST_ON_ONE_CORE else 1
        found = self.rows[self._tree.query(self._search_points(subjects), wanted, workers=workers)[1]]
        if spare:
            own_last = np.argsort(self.homes[found] == homes[:, None], axis=1, kind="stable")
            found = np.take_along_axis(found, own_last[:, :count], axis=1)
        return found, self.homes[found] != homes[:, None]

    def distances(self, subjects: Positions, found: Array) -> Array:
        """From each subject to each of its `found` sales, over place, all traits and time."""
        mine, theirs = subjects, self.positions
        apart = np.square(self._places(theirs)[found] - self._places(mine)[:, None]).sum(axis=2)
        unlike = np.square(theirs.traits[found] - mine.traits[:, None]).sum(axis=2) * _TRAIT_WEIGHT**2
        distances: Array = np.sqrt(np.nan_to_num(apart) + unlike + np.square(theirs.times[found, 0] - mine.times))
        return distances

    def _places(self, positions: Positions) -> Array:
        return positions.levels if self._by_level else positions.places

    def _search_points(self, positions: Positions) -> Array:
        traits = positions.traits @ self._geometry.axes * _TRAIT_WEIGHT
        return np.hstack([self._places(positions), traits, positions.times])


class Kernel(Saved, frozen=True):
    """The covariance of two residuals, as a share of their variance."""

    reach: float = 3.0
    shared: float = 0.1
    """Between any two homes within `reach`."""
    alike: float = 0.6
    """More, between homes whose traits are within `likeness`."""
    likeness: float = 0.5
    next_door_reach: float = 0.2
    next_door: float = 0.1
    noise: float = 0.35

    @property
    def prior_variance(self) -> float:
        return self.shared + self.alike + self.next_door + self.noise

    def weights(self, pool: Pool, subjects: Positions, found: Array, usable: Array) -> tuple[Array, Array]:
        """The weight of each found sale's residual, and the variance that is left."""
        weights, variances = np.empty(found.shape), np.empty(len(found))
        for start in range(0, len(found), _ROWS_AT_A_TIME):
            rows = slice(start, start + _ROWS_AT_A_TIME)
            separations = _separations(pool.positions, subjects.take(rows), found[rows])
            weights[rows], variances[rows] = self._solve(*separations, usable[rows])
        return weights, variances

    def tuned(self, pool: Pool, residuals: Array) -> "Kernel":
        """The kernel that best predicts each sale's residual from those of other homes."""
        from scipy.optimize import minimize  # Only training needs it, and it is slow to import.

        rows = pool.rows[:: len(pool.rows) // _TUNING_ROWS + 1]
        found, usable = pool.nearest(pool.positions.take(rows), pool.homes[rows], NEIGHBOURS)
        separations = _separations(pool.positions, pool.positions.take(rows), found)
        own, theirs = (residuals[at] / max(residuals[pool.rows].std(), 1e-9) for at in (rows, found))
        names = list(type(self).model_fields)
        start = np.log([getattr(self, name) for name in names])

        def at(logs: Array) -> Kernel:
            return self.replace(**dict(zip(names, np.exp(logs).tolist(), strict=True)))

        def loss(logs: Array) -> float:
            weights, variances = at(logs)._solve(*separations, usable)
            errors = own - (weights * theirs).sum(axis=1)
            # Student's t with five degrees of freedom, so that a few odd prices do not set the kernel.
            misfit = 0.5 * np.log(variances) + 3 * np.log1p(errors**2 / variances / 3)
            return float(misfit.mean() + 0.25 * np.square(logs - start).sum() / len(errors))

        bounds = [(log - 4, log + 2.5) for log in start]
        return at(minimize(loss, start, method="L-BFGS-B", bounds=bounds, options={"eps": 0.01, "maxfun": 56}).x)

    def _solve(self, apart: Array, unlike: Array, usable: Array) -> tuple[Array, Array]:
        covariance = np.exp(unlike * (-1 / self.likeness)) * self.alike + self.shared
        covariance *= np.exp(apart * (-1 / self.reach))
        covariance += np.exp(apart * (-1 / self.next_door_reach)) * self.next_door
        to_subject, between = covariance[:, 1:, 0] * usable, covariance[:, 1:, 1:]
        if not usable.all():
            between = between * (usable[:, :, None] & usable[:, None, :])
        between = between + self.noise * np.eye(usable.shape[1])
        weights = np.linalg.solve(between, to_subject[:, :, None])[:, :, 0]
        return weights, np.maximum(self.prior_variance - (weights * to_subject).sum(axis=1), self.noise)


def _separations(sales: Positions, subjects: Positions, found: Array) -> tuple[Array, Array]:
    """The distances in place and in traits among each subject, which comes first, and its found sales."""
    return _pairwise(sales.places[found] - subjects.places[:, None]), _pairwise(
        sales.traits[found] - subjects.traits[:, None]
    )


def _pairwise(offsets: Array) -> Array:
    points = np.zeros((len(offsets), offsets.shape[1] + 1, offsets.shape[2]), np.float32)
    points[:, 1:] = offsets
    squares = points @ np.ascontiguousarray(points.transpose(0, 2, 1))
    lengths = squares.diagonal(axis1=1, axis2=2).copy()
    squares *= -2
    squares += lengths[:, :, None]
    squares += lengths[:, None, :]
    distances: Array = np.sqrt(np.maximum(squares, 0, out=squares), out=squares)
    return distances

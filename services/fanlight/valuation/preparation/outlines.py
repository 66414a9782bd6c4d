"""What a home's outline adds to its facts: a floor-plan model's predictions, and a size where none is given."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Self

import numpy as np
import polars as pl
import shapely

from fanlight.shared.fields import SQUARE_METRES_PER_SQUARE_FOOT, AreaUnit
from fanlight.shared.outlines.extent import Extent
from fanlight.shared.outlines.predictor import Predictions, Predictor
from fanlight.shared.outlines.reading import Outlines, read_outlines
from fanlight.shared.outlines.vocabulary import ROOMS, Flat, Unit
from fanlight.shared.saved import Array, Saved
from fanlight.valuation.preparation.columns import AREA
from fanlight.valuation.preparation.properties import Properties, numbers_in

OUTLINE_PREFIX = "outline."
FEWEST_OUTLINED = 30

_FEWEST_PAIRS = 10
_TYPICAL_SQUARE_METRES = 80
_MOST_MISMATCH = 6
"""Between an outline's area and the living area. A house may have four storeys, and feet read as metres give 11."""
_BARE = 0
"""The context of a listing's outline: nothing is known of its surroundings."""


class PlanModel(Saved, frozen=True):
    """What is read of a floor-plan model's file. Its training plans are left behind."""

    predictor: Predictor
    library: Extent


class OutlineEncoder(Saved, frozen=True):
    area_unit: AreaUnit
    typical_area: float
    """In square metres."""
    living_area_per_m2: float | None = None
    """Of the outline. None where the sales have no size at all."""
    predictor: Predictor | None = None
    """A copy, so that no later floor-plan model can move this model's values."""
    extent: Extent | None = None
    """Of the plans that the predictor learned from."""
    targets: list[str] = []
    """Each becomes a column."""
    stands_in_for_rooms: bool = False
    """The sales have rooms but no outlines, so a predicted count can only take the place of an unknown one."""

    @classmethod
    def fit(cls, sales: Properties, area_unit: AreaUnit, plans: PlanModel | None) -> tuple[Self, list[str]]:
        """Also returns notes for the report."""
        areas, unit = numbers_in(sales.table, AREA), _square_metres(area_unit)
        sized = not np.isnan(areas).all()
        encoder = cls(area_unit=area_unit, typical_area=np.nanmedian(areas) * unit if sized else _TYPICAL_SQUARE_METRES)
        rows, outlines, faults = encoder._read(sales.table)
        ratios = areas[rows] / shapely.area(outlines.polygons)
        ratio = np.nanmedian(ratios) if np.sum(~np.isnan(ratios)) >= _FEWEST_PAIRS else 1 / unit
        outlined = len(rows) >= FEWEST_OUTLINED
        telling = [name for name, own in plans.predictor.targets.items() if _BARE in own.informative] if plans else []
        stands_in = not outlined and ROOMS in telling and not np.isnan(numbers_in(sales.table, "rooms")).all()
        targets = telling if outlined else []
        encoder = encoder.replace(
            living_area_per_m2=float(ratio) if sized or outlined else None,
            targets=targets,
            stands_in_for_rooms=stands_in,
        )
        if plans and (targets or stands_in):
            encoder = encoder.replace(predictor=plans.predictor, extent=plans.library)
        fault = min(faults.values(), default="")
        notes = {
            f"The outlines of {len(faults):,} sales are not used. One fault: {fault}": faults,
            "Outlines give only a size. Train a floor-plan model on real plans, then train this model again, and it "
            "will learn from their predicted layouts too.": outlined and plans is None,
        }
        return encoder, [note for note, applies in notes.items() if applies]

    def apply(self, homes: Properties) -> tuple[Properties, dict[int, list[str]]]:
        """With columns in place of `outline`. Also returns warnings, by row."""
        if "outline" not in homes.table:
            return homes, {}
        rows, outlines, faults = self._read(homes.table)
        warnings = defaultdict(list, {row: [f"The outline is not used. {fault}"] for row, fault in faults.items()})
        predictions = self.predictor.predict(outlines) if self.predictor else []
        for row, reason in self._unusual(homes, rows, predictions):
            warnings[row].append(f"The outline is unusual, so do not trust the layout predicted from it. {reason}")
        columns = []
        for name, known in self._derived(outlines, predictions):
            values = np.full(len(homes), np.nan)
            values[rows] = known
            if not name.startswith(OUTLINE_PREFIX):
                given = numbers_in(homes.table, name)
                for row in np.flatnonzero(np.isnan(given) & ~np.isnan(values)).tolist():
                    warnings[row].append(f"{name} is unknown, so it is taken from the outline: {values[row]:g}.")
                values = np.where(np.isnan(given), values, given)
            columns.append(pl.Series(name, values, nan_to_null=True))
        return replace(homes, table=homes.table.with_columns(columns).drop("outline")), warnings

    def _unusual(self, homes: Properties, rows: Array, predictions: list[Predictions]) -> Iterator[tuple[int, str]]:
        """By row, where a prediction counts."""
        counts = np.isnan(numbers_in(homes.table, "rooms")) | bool(self.targets)
        for found in predictions:
            unusual = self.extent.compare(found.features)[2] if self.extent else {}
            yield from ((row, reason) for at, reason in unusual.items() if counts[row := int(rows[found.rows[at]])])

    def _derived(self, outlines: Outlines, predictions: list[Predictions]) -> Iterator[tuple[str, Array]]:
        # Rounded, so that a home has the same facts in any batch, and is recognised as the one that sold.
        if self.living_area_per_m2:
            yield AREA, (shapely.area(outlines.polygons) * self.living_area_per_m2 + 1e-6).round(1)
        for found in predictions:
            yield from ((OUTLINE_PREFIX + name, found.estimates[name].mean.round(3)) for name in self.targets)
            if self.stands_in_for_rooms:
                yield "rooms", found.estimates[ROOMS].value

    def _read(self, table: pl.DataFrame) -> tuple[Array, Outlines, dict[int, str]]:
        """The rows that have a sound outline, those outlines, and by row, the fault of each other outline."""
        texts = table.get_column("outline", default=pl.Series([], dtype=pl.String)).to_list()
        rows = np.array([row for row, text in enumerate(texts) if text and not text.isspace()], np.int64)
        flats = [Flat(outline=texts[row]) for row in rows.tolist()]
        living_areas = numbers_in(table, AREA)[rows] * _square_metres(self.area_unit)
        if self.area_unit == "sqft":
            units = self._feet_or_metres(flats, living_areas)
            flats = [Flat(outline=flat.outline, unit=unit) for flat, unit in zip(flats, units, strict=True)]
        outlines, errors = read_outlines(flats)
        faults = {int(rows[at]): str(error) for at, error in errors.items()}
        drawn, stated = shapely.area(outlines.polygons), living_areas[outlines.rows]
        unlike = (drawn > _MOST_MISMATCH * stated) | (stated > _MOST_MISMATCH * drawn)
        for at in np.flatnonzero(unlike).tolist():
            faults[int(rows[outlines.rows[at]])] = (
                f"It covers {drawn[at]:,.0f} m², and the living area is {stated[at]:,.0f} m². Check its unit."
            )
        outlines = outlines.take(np.flatnonzero(~unlike).tolist())
        return rows[outlines.rows], outlines, faults

    def _feet_or_metres(self, flats: list[Flat], living_areas: Array) -> list[Unit]:
        """The two readings differ elevenfold, so the one nearer the home's size, or else the usual size, is taken."""
        as_metres, areas = read_outlines(flats)[0], np.full(len(flats), np.inf)
        areas[as_metres.rows] = shapely.area(as_metres.polygons)
        expected = np.nan_to_num(living_areas, nan=self.typical_area)
        return ["m" if fits else "ft" for fits in areas * np.sqrt(SQUARE_METRES_PER_SQUARE_FOOT) < expected]


def _square_metres(unit: AreaUnit) -> float:
    return SQUARE_METRES_PER_SQUARE_FOOT if unit == "sqft" else 1

"""The plots of a comparative market analysis."""

import math
from typing import TYPE_CHECKING

import numpy as np

from fanlight.shared.pages.plots import ACCENT, MUTED, RULE, TINT, WARM, plot
from fanlight.valuation.cma.schemas import Cma, CmaComparable, Home
from fanlight.valuation.pages.wording import Wording
from fanlight.valuation.preparation.location import project

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def indicated_values(cma: Cma, say: Wording, width: float) -> str:
    """Each comparable's price, moved by its adjustments toward the conclusion."""
    sales = [(number, sale) for number, sale in enumerate(cma.comparables, 1) if sale.indicated_value]

    def draw(axes: "Axes") -> None:
        rows = [number for number, _ in sales]
        paid, indicated = [sale.price for _, sale in sales], [sale.indicated_value or 0 for _, sale in sales]
        axes.axvspan(cma.low, cma.high, color=TINT, linewidth=0)
        axes.axvline(cma.value, color=WARM, label="Our value")
        axes.hlines(rows, paid, indicated, color=MUTED, linewidth=0.8)
        axes.plot(paid, rows, "o", color="white", markeredgecolor=MUTED, label=f"{say.price.title()} paid")
        axes.plot(indicated, rows, "o", color=ACCENT, label="For this home")
        axes.set_yticks(rows, [f"No. {number}" for number in rows])
        axes.set_ylim(len(cma.comparables) + 0.6, 0.4)
        axes.locator_params(axis="x", nbins=4)
        axes.xaxis.set_major_formatter(lambda amount, _: say.money(amount))
        axes.tick_params(axis="y", length=0)
        axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3, handletextpad=0.4, columnspacing=1)

    return plot(draw, width, max(2.3, 0.8 + 0.2 * len(cma.comparables)))


def surroundings(cma: Cma, say: Wording) -> str | None:
    """Where the comparables lie around the home, north up."""
    centre = _point(cma.subject)
    points = {number: point for number, sale in enumerate(cma.comparables, 1) if (point := _point(sale))}
    if centre is None or not points:
        return None
    places: dict[tuple[float, float], list[str]] = {}
    latitudes, longitudes = np.transpose(list(points.values()))
    for number, (east, north) in zip(points, project(latitudes, longitudes, centre).tolist(), strict=True):
        places.setdefault((east, north), []).append(str(number))
    reach = max(0.05, *(math.hypot(*place) for place in places))

    def draw(axes: "Axes") -> None:
        from matplotlib.patches import Circle

        for radius in (reach / 2, reach):
            axes.add_patch(Circle((0, 0), radius, fill=False, color=RULE))
        badge = {"boxstyle": "round,pad=0.3,rounding_size=0.7", "color": ACCENT}
        for (east, north), numbers in places.items():
            axes.text(east, north, ", ".join(numbers), color="white", size=8, ha="center", va="center", bbox=badge)
        axes.plot(0, 0, "*", color=WARM, markersize=14, markeredgecolor="white", zorder=4)
        axes.text(0, 1.14 * reach, "N", color=MUTED, ha="center")
        axes.text(0, -1.3 * reach, f"Outer ring: {say.distance(reach)}", color=MUTED, ha="center", size=8)
        axes.set(xlim=(-1.3 * reach, 1.3 * reach), ylim=(-1.35 * reach, 1.3 * reach), aspect="equal")
        axes.set_axis_off()

    return plot(draw, 2.3, 2.3)


def _point(home: Home | CmaComparable) -> tuple[float, float] | None:
    latitude, longitude = home.facts.get("latitude"), home.facts.get("longitude")
    return (latitude, longitude) if isinstance(latitude, float) and isinstance(longitude, float) else None

"""Outlines from the closed polylines of a DXF file."""

import io
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

import numpy as np
import shapely

from fanlight.floorplans.schemas import DrawnOutline
from fanlight.shared import limits
from fanlight.shared.errors import FanlightError, InvalidInputError, TooLargeError
from fanlight.shared.outlines.reading import LARGEST_AREA, read_outlines
from fanlight.shared.outlines.vocabulary import METRES, Flat, Unit

_UNITS: dict[int, Unit] = {1: "in", 2: "ft", 4: "mm", 5: "cm", 6: "m", 21: "ft"}
"""By the header's $INSUNITS."""
_ARC_STEP_DEGREES = 5
_MOST_POLYLINES = 1_000
_TAIL_BYTES = 1_000
_FARTHEST = 1e15
_MOST_IN_HOLES = 0.5
# In metres, or square metres.
_GAP = 0.01
_FRAME_AREA, _FRAMED_AREA = 400, 15


def read_drawing(file: IO[bytes], layer: str | None, unit: Unit | None) -> list[DrawnOutline]:
    """Each closed polyline that lies in no other. Those inside it are its holes."""
    with _explaining_damage():
        drawing = _open(file)
        unit = unit or _UNITS.get(drawing.units if drawing.loaded_dxfversion > "AC1009" else 0)
        if unit is None:
            raise InvalidInputError(f"The drawing does not state its unit as one of {', '.join(METRES)}. Set `unit`.")
        names, rings = _distinct(_rings(drawing, layer, _GAP / METRES[unit]))
    polygons = [shapely.Polygon(np.multiply(ring, METRES[unit])) for ring in rings]
    nests = _nests(polygons)
    for outer, *holes in nests:
        _check_holes(names[outer], polygons[outer], [polygons[at] for at in holes])
    outlines, errors = read_outlines([Flat(outline=[rings[at] for at in nest], unit=unit) for nest in nests])
    for row, error in errors.items():
        raise type(error)(f"Polyline {names[nests[row][0]]}: {error}")
    texts = shapely.to_wkt(outlines.polygons, rounding_precision=9)
    return [DrawnOutline(id=names[nest[0]], outline=text) for nest, text in zip(nests, texts, strict=True)]


@contextmanager
def _explaining_damage() -> Iterator[None]:
    """ezdxf raises many kinds for a damaged file, some only when an entity is used."""
    try:
        yield
    except (FanlightError, MemoryError):
        raise
    except Exception as error:
        raise InvalidInputError(f"The file is not a whole DXF drawing: {str(error)[:200]}") from None


def _open(file: IO[bytes]) -> Any:
    # Slow to import, and most processes never read a drawing.
    from ezdxf import recover
    from ezdxf.document import Drawing
    from ezdxf.lldxf.tagger import binary_tags_loader

    content = file.read()
    if not content:
        raise InvalidInputError("The file is empty.")
    if content.startswith(b"AC10"):
        raise InvalidInputError("The file is DWG. Save it as DXF.")
    # ezdxf would drop the section that was cut, and say nothing.
    if b"EOF" not in content.rstrip(b"\0\x1a \r\n")[-_TAIL_BYTES:]:
        raise InvalidInputError("The file is not a whole DXF drawing: it does not end with EOF.")
    if content.startswith(b"AutoCAD Binary DXF"):
        return Drawing.load(binary_tags_loader(content))
    return recover.read(io.BytesIO(content))[0]


def _rings(drawing: Any, layer: str | None, gap: float) -> dict[str, list[list[float]]]:
    lines = drawing.modelspace().query("LWPOLYLINE POLYLINE")
    polylines = _on_layer([line for line in lines if _is_ring(line, gap)], layer)
    if len(polylines) > _MOST_POLYLINES:
        raise TooLargeError(f"The layer has {len(polylines):,} closed polylines, and the limit is {_MOST_POLYLINES:,}.")
    return {f"{line.dxf.layer}/{line.dxf.handle}": _points(line) for line in polylines}


def _is_ring(line: Any, gap: float) -> bool:
    if line.dxftype() == "POLYLINE" and not (line.is_2d_polyline or line.is_3d_polyline):
        return False
    points = list(line.vertices_in_wcs() if line.dxftype() == "LWPOLYLINE" else line.points())
    return len(points) > 2 and (line.is_closed or points[0].distance(points[-1]) <= gap)


def _on_layer(polylines: list[Any], layer: str | None) -> list[Any]:
    layers = defaultdict(list)
    for line in polylines:
        layers[line.dxf.layer.casefold()].append(line)
    if not layers:
        raise InvalidInputError("The drawing has no closed polyline outside its blocks. Join the outline into one.")
    if layer is None and len(layers) == 1:
        return polylines
    if layer is None or layer.casefold() not in layers:
        listed = ", ".join(lines[0].dxf.layer for lines in list(layers.values())[:30])
        raise InvalidInputError(
            f"Set `layer` to the one that holds the outline. These have closed polylines: {listed}."
        )
    return layers[layer.casefold()]


def _points(line: Any) -> list[list[float]]:
    """With each arc as short straight edges."""
    from ezdxf.path import make_path

    if len(line) > limits.OUTLINE_POINTS:
        raise TooLargeError(f"An outline may have {limits.OUTLINE_POINTS:,} points. Simplify it.")
    path = make_path(line)
    if not (np.abs([point.xyz for point in path.control_vertices()]) < _FARTHEST).all():
        raise InvalidInputError(f"The polyline {line.dxf.handle} has a coordinate that is not a usable number.")
    points = path.flattening(distance=float("inf"), segments=90 // _ARC_STEP_DEGREES)
    ring = [[point.x, point.y] for point in points]
    if len(ring) < 4:
        raise InvalidInputError(f"The polyline {line.dxf.handle} encloses no area.")
    # An end that was drawn near the start is meant to be on it.
    return [*ring[:-1], ring[0]]


def _distinct(rings: dict[str, list[list[float]]]) -> tuple[list[str], list[list[list[float]]]]:
    """Drawings often hold a polyline twice, one on top of the other."""
    firsts: dict[bytes, str] = {}
    for name, ring in rings.items():
        firsts.setdefault(shapely.Polygon(ring).normalize().wkb, name)
    return list(firsts.values()), [rings[name] for name in firsts.values()]


def _nests(polygons: list[Any]) -> list[list[int]]:
    """The index of each outermost polygon, followed by those of the polygons inside it."""
    inside = defaultdict(list)
    filled = shapely.make_valid(polygons)
    for outer, inner in shapely.STRtree(filled).query(filled, "covers").T.tolist():
        if polygons[inner].area < polygons[outer].area:
            inside[outer].append(inner)
    held = {inner for inners in inside.values() for inner in inners}
    return [[at, *inside[at]] for at in range(len(polygons)) if at not in held]


def _check_holes(name: str, outer: Any, holes: list[Any]) -> None:
    advice = "Put the outline on a layer of its own."
    # Rooms share walls with the outline or with each other, which holes cannot.
    together = shapely.Polygon(outer.exterior, [hole.exterior for hole in holes])
    touching = shapely.is_valid([outer, *holes]).all() and not together.is_valid
    if touching or sum(hole.area for hole in holes) > _MOST_IN_HOLES * outer.area:
        raise InvalidInputError(f"The polylines inside {name} look like rooms or walls, not holes. {advice}")
    if outer.area > _FRAME_AREA and any(_FRAMED_AREA <= hole.area <= LARGEST_AREA for hole in holes):
        raise InvalidInputError(f"The polyline {name} looks like a frame or a plot around a flat. {advice}")

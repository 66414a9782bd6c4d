import io
import math
from contextlib import suppress

import ezdxf
import pytest
import shapely
from hypothesis import example, given
from hypothesis import strategies as st

from fanlight.floorplans.drawings import read_drawing
from fanlight.shared.errors import InvalidInputError, TooLargeError
from tests.damage import damaged

BOX = [(0, 0), (10, 0), (10, 6), (0, 6)]


def drawing(*polylines, units=6, version="R2018", binary=False, close=True):
    """Each polyline is its layer and its points, which may have a bulge."""
    document = ezdxf.new(version, units=units)
    document.modelspace().add_line((0, 0), (50, 50))
    for layer, points in polylines:
        add = document.modelspace().add_polyline2d if version == "R12" else document.modelspace().add_lwpolyline
        add(points, format="xyb", close=close, dxfattribs={"layer": layer})
    document.write(stream := io.BytesIO() if binary else io.StringIO(), "bin" if binary else "asc")
    return stream.getvalue() if binary else stream.getvalue().encode()


def areas(content, layer=None, unit=None):
    return [shapely.from_wkt(found.outline).area for found in read_drawing(io.BytesIO(content), layer, unit)]


def test_units_holes_arcs_layers_and_both_encodings_are_read():
    assert areas(drawing(("A", [(1000 * x, 1000 * y) for x, y in BOX]), units=4)) == [60]
    assert areas(drawing(("A", BOX), units=4), unit="m") == areas(drawing(("A", BOX), binary=True)) == [60]
    assert areas(drawing(("A", BOX), version="R12", units=0), unit="m") == [60]
    assert areas(
        drawing(("A", [(4, 2), (6, 2), (6, 4), (4, 4)]), ("A", BOX), ("A", [(x + 10, y) for x, y in BOX]))
    ) == [56, 60]
    assert areas(drawing(("A", [(0, 0), (10, 0, 1), (10, 6), (0, 6)]))) == pytest.approx([60 + 4.5 * math.pi], rel=1e-3)
    assert areas(drawing(("Flat", BOX), ("Frame", [(9 * x, 9 * y) for x, y in BOX])), layer="FLAT") == [60]


def test_a_polyline_drawn_twice_counts_once_and_ends_that_nearly_meet_close_it():
    hole = [(4, 2), (6, 2), (6, 4), (4, 4)]
    assert areas(drawing(("A", BOX), ("A", hole), ("A", BOX[::-1]), ("A", hole))) == [56]
    assert areas(drawing(("A", [*BOX, (0.002, -0.003)]), ("A", [*hole, hole[0]]), close=False)) == [56]


def test_edges_keep_the_numbers_that_they_have_in_the_drawing():
    (found,) = read_drawing(io.BytesIO(drawing(("A", BOX[::-1]))), None, None)
    assert found.outline == "POLYGON ((0 6, 10 6, 10 0, 0 0, 0 6))"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (drawing(), "no closed polyline"),
        (drawing(("A", BOX), units=0), "does not state its unit"),
        (drawing(("A", BOX), version="R12", units=0), "does not state its unit"),
        (drawing(("A", BOX), ("B", BOX)), "closed polylines: A, B"),
        (drawing(("A", [(1000 * x, 1000 * y) for x, y in BOX])), "millimetres"),
        (drawing(("A", [(0, 0), (10, 6), (10, 0), (0, 6)])), "crosses itself"),
        (drawing(("A", BOX), ("A", [(1, 1), (9, 1), (9, 5.5), (1, 5.5)])), "look like rooms"),
        (drawing(("A", BOX), ("A", [(0, 0), (3, 0), (3, 3), (0, 3)])), "look like rooms"),
        (drawing(("A", BOX), ("A", [(-5, -5), (37, -5), (37, 25), (-5, 25)])), "looks like a frame"),
        (drawing(("A", [(math.nan, 0), *BOX[1:]])), "not a usable number"),
        (drawing(("A", [*BOX[:3], (0, math.inf)])), "not a usable number"),
        (drawing(("A", [*BOX, (0, 0.5)]), close=False), "no closed polyline"),
        (b"", "is empty"),
        (b"AC1032\0\0", "DWG"),
        (b"a shopping list\nmilk\n", "not a whole DXF"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_drawing_that_cannot_be_used_says_why(content, cause):
    with pytest.raises(InvalidInputError, match=cause):
        areas(content)


HOLED = [("A", BOX), ("A", [(4, 2), (6, 2, 0.5), (6, 4), (4, 4)])]
ENCODINGS = [
    drawing(*HOLED),
    drawing(*HOLED, version="R12", units=0),
    drawing(*HOLED, version="R12", units=0, binary=True),
]


@given(st.sampled_from(ENCODINGS), st.floats(0.01, 0.999))
def test_a_drawing_that_is_cut_short_says_so(whole, kept):
    with pytest.raises(InvalidInputError, match="not a whole DXF"):
        areas(whole[: int(kept * len(whole))], unit="m")


_VALUES = st.sampled_from(["0", "-1", "1e308", "1e-320", "nan", "inf", "x", "10", "42", "210", "230", "70", "VERTEX"])


@st.composite
def miswritten(draw):
    """Whole lines of the entities are replaced, which gets further than a changed byte."""
    lines = draw(st.sampled_from(ENCODINGS[:2])).decode().splitlines()
    first = lines.index("ENTITIES")
    for _ in range(draw(st.integers(1, 4))):
        lines[draw(st.sampled_from(range(first, lines.index("EOF"))[:190]))] = draw(_VALUES)
    return "\n".join(lines).encode()


@given(miswritten() | damaged(ENCODINGS[2]))
@example(ENCODINGS[1].replace(b" 10\n10.0\n 20\n6.0\n 30", b" 11\n10.0\n 21\n6.0\n 31"))
def test_any_drawing_gives_flats_or_a_refusal(content):
    with suppress(InvalidInputError, TooLargeError):
        assert all(4 <= area <= 2000 for area in areas(content, unit="m"))

import math

import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

from fanlight.floorplans.answers import features
from fanlight.floorplans.schemas import Item
from tests.floorplans.redrawing import polygons, redrawn_pairs

BOX = [[0, 0], [10, 0], [10, 6], [0, 6]]
BOX_WKT = "POLYGON ((0 0, 10 0, 10 6, 0 6, 0 0))"
BOX_GEOJSON = {"type": "Polygon", "coordinates": [[*BOX, BOX[0]]]}


def measured(outline, **more):
    return features([Item(outline=outline, **more)])[0]["features"]


def same(features, **tolerance):
    return pytest.approx(features, nan_ok=True, **({"abs": 2e-6} | tolerance))


def test_a_rectangle_has_the_figures_of_geometry():
    found = measured(BOX, outer_walls=[0, 1], north=0)
    exact = {
        "area": 60,
        "perimeter": 32,
        "box_length": 10,
        "box_width": 6,
        "compactness": 4 * math.pi * 60 / 32**2,
        "convexity": 1,
        "inscribed_radius": 3,
        "enclosing_radius": math.hypot(5, 3),
        "radial_min": 3,
        "moment_major": 10 / math.sqrt(12),
        "moment_minor": 6 / math.sqrt(12),
        "moment_skew": 0,
        "corners": 4,
        "facade_length": 16,
        "facade_south": 10,
        "facade_east": 6,
        "facade_north": 0,
        "ring_2": 0,
    }
    assert {name: found[name] for name in exact} == same(exact)
    assert (found["depth_mean"], found["facade_depth_mean"], found["deep_share"]) == same((1.2, 2.4, 0.2), abs=0.02)


def test_north_is_clockwise_from_the_y_axis_and_a_wall_between_two_points_is_shared():
    assert measured(BOX, outer_walls=[1], north=90)["facade_north"] == 6
    between = measured(BOX, outer_walls=[0], north=22.5)
    assert (between["facade_south"], between["facade_southeast"]) == same((5, 5), abs=0.01)
    assert math.isnan(measured(BOX)["facade_south"])


def test_a_batch_with_many_points_keeps_its_order():
    radii = range(3, 33)
    items = features([Item(outline=shapely.Point(0, 0).buffer(radius / 2, quad_segs=490).wkt) for radius in radii])
    assert [2 * item["features"]["enclosing_radius"] for item in items] == same(list(radii), abs=1e-3)


def test_a_hole_is_not_floor_and_its_walls_can_be_facades():
    found = measured([BOX, [[4, 2], [6, 2], [6, 4], [4, 4]]], outer_walls=[4], north=0)
    assert [found[name] for name in ("area", "perimeter", "holes", "hole_area", "facade_north")] == [56, 40, 1, 4, 2]
    assert found["inscribed_radius"] < 2.3


@settings(max_examples=300)
@given(redrawn_pairs())
def test_how_an_outline_is_drawn_changes_no_feature(pair):
    first, second = features([Item(**item) for item in pair])
    assert second["features"] == same(first["features"])


@given(st.lists(polygons, min_size=2, max_size=4))
@settings(max_examples=25)
def test_features_agree_with_shapely_and_not_with_the_batch(shapes):
    for shape, item in zip(shapes, features([Item(outline=shape.wkt) for shape in shapes]), strict=True):
        found = item["features"]
        assert found == same(measured(shape.wkt), abs=0)
        assert (found["area"], found["perimeter"]) == same((shape.area, shape.length), rel=1e-4)
        assert found["radial_min"] == same(shape.centroid.distance(shape.boundary), abs=1e-3)
        assert found["depth_mean"] < found["depth_max"] <= found["inscribed_radius"] + shape.length / 2000


@pytest.mark.parametrize(
    ("outline", "unit"),
    [
        (BOX_WKT, "m"),
        ("srid=2056;polygon z((0 0 1,10 0 1,10 6 1,0 6 1))", "m"),
        ("MULTIPOLYGON (((0 0, 10 0, 10 6, 0 6, 0 0)))", "m"),
        ("LINESTRING (0 0, 10 0, 10 6, 0 6, 0 0)", "m"),
        ("POLYGON ((0 0, 10 0, 10 6, 0 6, 0 0), EMPTY)", "m"),
        ("\ufeff" + BOX_WKT, "m"),
        ([{"X": x, "Y": y} for x, y in BOX], "m"),
        (BOX_GEOJSON | {"crs": {"type": "name", "properties": {"name": "urn:ogc:def:crs:EPSG::2056"}}}, "m"),
        (BOX_GEOJSON, "m"),
        (shapely.to_geojson(shapely.Polygon(BOX)), "m"),
        ({"type": "FeatureCollection", "features": [{"type": "Feature", "geometry": BOX_GEOJSON}]}, "m"),
        ([{"x": x, "y": y} for x, y in BOX], "m"),
        ([[x * 1000, y * 1000] for x, y in BOX], "mm"),
        ([[x / 0.3048, y / 0.3048] for x, y in BOX], "ft"),
    ],
)
def test_every_form_gives_the_same_features(outline, unit):
    assert measured(outline, unit=unit) == same(measured(BOX))


@pytest.mark.parametrize(
    ("item", "cause"),
    [
        ({"outline": [[0, 0], [10, 6], [10, 0], [0, 6]]}, "crosses itself at (5, 3)"),
        ({"outline": [[x * 1000, y * 1000] for x, y in BOX]}, "millimetres"),
        ({"outline": [[x * 100, y * 100] for x, y in BOX]}, "centimetres"),
        ({"outline": BOX, "unit": "mm"}, 'set `unit` to "m"'),
        ({"outline": [[8.5 + x / 75_000, 47.4 + y / 111_000] for x, y in BOX]}, "degrees"),
        ({"outline": [[0, 0], [5, 0], [9, 0]]}, "no area"),
        ({"outline": f"SRID=3857;{BOX_WKT}"}, "Mercator"),
        ({"outline": BOX_GEOJSON | {"crs": {"properties": {"name": "urn:ogc:def:crs:EPSG::3857"}}}}, "Mercator"),
        ({"outline": "POLYGON \ud800"}, "WKT cannot be read"),
        ({"outline": "POLYGON EMPTY"}, "no area"),
        ({"outline": [[0, 0], [900, 0], [900, 0.1], [0, 0.1]]}, "too thin"),
        ({"outline": [BOX, [[20, 2], [22, 2], [22, 4]]]}, "hole lies outside"),
        ({"outline": "POLYGON ((0 0, 9 0, nan 7, 0 0))"}, "finite"),
        ({"outline": [[0, 0], [9, None], [9, 7]]}, "finite"),
        ({"outline": "POLYGON ((0 0, 9 0, 9"}, "WKT cannot be read"),
        ({"outline": "GEOMETRYCOLLECTION (" * 50_000}, "not a WKT polygon"),
        ({"outline": "MULTIPOLYGON (((0 0, 9 0, 9 7, 0 0)), ((20 0, 29 0, 29 7, 20 0)))"}, "2 polygons"),
        ({"outline": {"type": "Point", "coordinates": [1, 2]}}, "must be a Polygon"),
        ({"outline": [[0, 0], [1]]}, "at least 3 points"),
        ({"outline": shapely.Point(0, 0).buffer(5, quad_segs=600).wkt}, "2,000 points"),
        ({"outline": BOX, "outer_walls": [4]}, "0 to 3"),
        ({"outline": BOX, "outer_walls": [True, False]}, "4 edges"),
        ({"outline": BOX, "outer_walls": [1, 0, 0, 1]}, "use true and false"),
        ({"outline": BOX, "outer_walls": []}, "names no edge"),
        ({"outline": [BOX[0], *BOX], "outer_walls": [0]}, "edges of no length"),
    ],
)
def test_a_bad_outline_fails_alone_and_names_its_cause(item, cause):
    before, failed, after = features([Item(outline=BOX), Item(**item), Item(outline=BOX_WKT)])
    assert cause in failed["error"]["detail"]
    assert before["features"]["area"] == after["features"]["area"] == 60


_JSON = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers(-12, 12) | st.sampled_from(["Polygon", "Feature", "x"]),
    lambda inner: (
        st.lists(inner, max_size=5)
        | st.dictionaries(st.sampled_from(["type", "coordinates", "geometry", "x", "y"]), inner)
    ),
)
_POINTS = st.lists(st.tuples(st.integers(0, 9), st.integers(0, 9)).map(list), max_size=6)


@given(st.lists(_JSON) | _POINTS | st.lists(_POINTS, max_size=2) | st.text().map("POLYGON ({}".format))
def test_any_outline_gets_features_or_an_error(outline):
    (item,) = features([Item(outline=outline)])
    assert "error" in item or item["features"]["area"] > 3.99


_NUMBERS = st.sampled_from(["0", "9", "7", "3", "4", "-0", "1e308", "-1e308", "1e-320", "nan", "inf"])
_WKT_POINTS = st.lists(st.lists(_NUMBERS, min_size=2, max_size=3).map(" ".join), max_size=5).map(", ".join)
_WKT_RINGS = _WKT_POINTS.map("({})".format) | st.sampled_from(["EMPTY", "(0 0, 9 0, 9 7, 0 7, 0 0)"])
_WKT_BODIES = st.lists(_WKT_RINGS, min_size=1, max_size=3).map(", ".join).map("({})".format)


@given(
    st.sampled_from(
        ["POLYGON", "polygon Z", "POLYGON M", "SRID=1;POLYGON", "MULTIPOLYGON", "LINESTRING", "LINEARRING"]
    ),
    _WKT_RINGS | _WKT_BODIES | _WKT_BODIES.map("({})".format),
    st.none() | st.lists(st.integers(-1, 5), max_size=3),
)
def test_any_wkt_gets_features_or_an_error_and_spoils_no_other(kind, body, walls):
    item, other = features([Item(outline=f"{kind} {body}", outer_walls=walls), Item(outline=BOX_WKT)])
    assert "error" in item or item["features"]["area"] > 3.99
    assert other["features"]["area"] == 60

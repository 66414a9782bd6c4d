import json

import numpy as np
import polars as pl
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from fanlight.cli.sample.flats import generate_flats
from fanlight.floorplans.data import swiss_tables
from fanlight.floorplans.data.uploads import Upload, read_uploads
from fanlight.floorplans.training.dataset import Dataset
from fanlight.shared.errors import InvalidInputError
from fanlight.shared.outlines.reading import read_outlines
from fanlight.shared.outlines.vocabulary import TARGETS, Flat
from tests import pictures
from tests.floorplans.swiss import generated_site, generated_tables, geometries_of, zipped
from tests.plans import as_lines

GEOMETRIES, SIMULATIONS = generated_tables(6)


@pytest.fixture
def read(tmp_path):
    def run(**files):
        for name, content in files.items():
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_uploads([Upload(name, tmp_path / name) for name in files], tmp_path, lambda *_: None)

    return run


def test_outlines_surroundings_and_all_nine_targets_are_derived_and_stacked_flats_are_dropped(read):
    intake = read(download=zipped(GEOMETRIES, SIMULATIONS))
    assert (len(intake.plans), intake.duplicates, intake.rejected, intake.notes) == (6, 6, [], [])
    for plan in intake.plans:
        site, flat = int(plan.group), plan.flat
        *_, targets, outline = generated_site(site)
        assert plan.targets == pytest.approx({name: float(value) for name, value in targets.items()})
        drawn = shapely.from_wkt(flat.outline)
        assert drawn.symmetric_difference(outline).area < 0.01
        steps = np.diff(shapely.get_coordinates(drawn) @ [1, 1j])[flat.outer_walls]
        assert set(np.round(-1j * steps / np.abs(steps))) == {-1j, -1}, "south and west"
        assert (flat.north, flat.floor, flat.views) == (0, site % 5, {"highway": site % 2 == 0, "railway": 0})


def test_tables_give_the_same_plans_zipped_streamed_in_portions_or_saved_by_a_spreadsheet(read, monkeypatch):
    expected = read(download=zipped(GEOMETRIES, SIMULATIONS)).plans
    saved = {
        name: "\ufeff" + table.rename(str.upper).write_csv(separator=";", decimal_comma=True, line_terminator="\r\n")
        for name, table in (("b", SIMULATIONS), ("a", GEOMETRIES))
    }
    assert read(**saved).plans == expected
    monkeypatch.setattr(swiss_tables, "_READ_WHOLE_BYTES", 0)
    monkeypatch.setattr(swiss_tables, "_ROWS_AT_A_TIME", 50)
    assert read(a=GEOMETRIES.write_csv(), b=SIMULATIONS.write_csv()).plans == expected


def test_real_swiss_rooms_give_their_published_outlines_and_targets(read, test_data):
    published = [json.loads(line) for line in (test_data / "plans" / "switzerland.jsonl").read_text().splitlines()]
    intake = read(geometries=geometries_of(published).write_csv())
    assert (len(intake.plans) + intake.duplicates, intake.rejected) == (len(published), [])
    assert [note.split(",")[0] for note in intake.notes] == ["Without rows in simulations.csv"]
    by_id = {f"{plan['group']}/{plan['id']}": plan for plan in published}
    for plan in intake.plans:
        ours, theirs = shapely.from_wkt([plan.flat.outline, by_id[plan.id]["outline"]])
        # One of the published outlines takes in the whole thickness of its outer walls.
        assert ours.intersection(theirs).area / ours.union(theirs).area > 0.9, plan.id
        for name in ("number_of_rooms", "corridor_area_ratio", "has_balcony"):
            assert plan.targets[name] == pytest.approx(float(by_id[plan.id]["targets"][name]), abs=0.002), plan.id


def test_a_flat_without_one_outline_is_rejected_alone(read):
    site, room = pl.col("site_id"), pl.col("entity_subtype")
    broken = GEOMETRIES.with_columns(
        apartment_id=pl.when(site == 1).then(pl.lit("maisonette")).otherwise("apartment_id"),
        geometry=pl.when((site == 2) & (room == "KITCHEN"))
        .then(pl.lit("POLYGON ((0 0"))
        .when((site == 3) & (room == "KITCHEN"))
        .then(pl.lit(shapely.box(50, 50, 56, 56).wkt))
        .otherwise("geometry"),
    )
    intake = read(geometries=broken.write_csv())
    assert [plan.group for plan in intake.plans] == ["4", "5", "6"]
    reasons = " ".join(plan.reason for plan in intake.rejected)
    assert [reasons.count(cause) for cause in ("several floors", "not a polygon", "do not join")] == [1, 2, 2]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (SIMULATIONS.write_csv(), "Send geometries.csv"),
        (GEOMETRIES.drop("floor_id").write_csv(), "columns too: floor_id"),
        (zipped(GEOMETRIES, SIMULATIONS)[:-200], "upload is not a zip file, or is cut short"),
        (GEOMETRIES.with_columns(unit_usage=pl.lit("OFFICE")).write_csv(), "No flat was found"),
        ("", "upload: The file is empty"),
        ("id,price\n1,5\n", "upload was skipped"),
        (as_lines(generate_flats(29)), "needs 30 distinct plans, and the files hold 29"),
        (as_lines(flat | {"unit": "mm"} for flat in generate_flats(40)), "upload, line 1: The outline covers"),
        (as_lines(flat | {"group": "one"} for flat in generate_flats(40)), "has 40 from 1"),
    ],
    ids=lambda value: value[:24],
)
def test_files_that_cannot_be_learned_from_say_why(read, content, cause):
    with pytest.raises(InvalidInputError, match=cause):
        Dataset.of(read(upload=content), seed=0)


def test_odd_lines_and_values_cost_only_themselves(read):
    flats = generate_flats(40)
    flats[0]["targets"] |= {"number_of_rooms": 13, "has_loggia": "Yes", "corridor_area_ratio": float("nan"), "pool": 1}
    flats[1]["targets"] |= {"number_of_rooms": 3.5, "has_loggia": 0.5}
    flats[2] |= {"id": 7, "group": 5.0, "north": float("nan"), "outer_walls": [0.0, 2.0], "rooms": ["ignored"]}
    odd = [
        flats[3] | {"id": "copy"},
        flats[4] | {"outline": "POLYGON ((0 0, 9 9, 9 0, 0 9))"},
        flats[5] | {"targets": None},
    ]
    text = as_lines([*flats, *odd, {"targets": {}}]).decode() + '\n{"outline": '
    intake = read(plans=text.replace("\n", "\r\n").encode("utf-8-sig"))
    data = Dataset.of(intake, seed=0)

    assert (len(data), intake.duplicates, data.plans[2].id, data.plans[2].group) == (40, 1, "7", "5")
    assert (data.plans[2].flat.north, data.plans[2].flat.outer_walls) == (None, [0, 2])
    found = [data.targets[name][:2] for name in ("number_of_rooms", "has_loggia")]
    np.testing.assert_equal(found, [[np.nan, 3], [1, np.nan]])
    assert sorted(plan.source for plan in intake.rejected) == [f"plans, line {line}" for line in (42, 43, 44, 46)]
    *of_targets, of_fields = intake.notes
    assert [note.split()[0] for note in of_targets] == ["number_of_rooms", "'pool'", "number_of_rooms", "has_loggia"]
    assert of_fields == "The field 'rooms' was ignored. Plans affected: 1."


def test_lines_as_a_data_frame_writes_them_give_the_same_plans(read):
    flats = generate_flats(8)
    exported = [
        {name.title(): value for name, value in (flat | flat["targets"]).items() if name != "targets"}
        | {"Unit": None, "Views": flat["views"] | {"water": float("nan")}}
        for flat in flats
    ]
    assert read(plans=as_lines(exported)).plans == read(plans=as_lines(flats)).plans


def test_plans_that_each_have_only_some_views_teach_them(read):
    flats, names = generate_flats(80), ("highway", "railway")
    sparse = [flat | {"views": {names[at % 2]: flat["views"][names[at % 2]]}} for at, flat in enumerate(flats)]
    assert Dataset.of(read(plans=as_lines(sparse)), seed=0).views == list(names)


def test_a_group_stays_in_one_fold_with_every_copy_of_its_plans(read):
    data = Dataset.of(read(plans=as_lines(generate_flats(200))), seed=0)
    examples = data.examples(seed=0)
    pairs = {(data.plans[plan].group, fold) for plan, fold in zip(examples.plans, examples.folds, strict=True)}
    assert (len(examples.plans), len(pairs), np.bincount(data.folds).tolist()) == (400, 50, [40] * 5)


@pytest.mark.parametrize("name", ["../../out.jsonl", "..\\..\\OUT.JSONL", "/plans/out.jsonl"])
@pytest.mark.parametrize("pack", [lambda *file: pictures.zipped(dict([file])), pictures.zipped_by_explorer])
def test_a_zip_is_unpacked_to_the_scratch_file_whatever_it_names(tmp_path, name, pack):
    (scratch := tmp_path / "deep/scratch").mkdir(parents=True)
    (tmp_path / "plans.zip").write_bytes(pack(name, as_lines(generate_flats(3))))
    assert len(read_uploads([Upload("plans.zip", tmp_path / "plans.zip")], scratch, lambda *_: None).plans) == 3
    assert {path.name for path in tmp_path.rglob("*")} == {"plans.zip", "deep", "scratch", "entry"}


_NAMES = st.sampled_from(["id", "group", "targets", "x", *Flat.model_fields, *TARGETS])
_JSON = st.recursive(
    st.none()
    | st.booleans()
    | st.floats()
    | st.integers()
    | st.sampled_from([10**400, "1e999", "yes"])
    | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(_NAMES, inner, max_size=3),
    max_leaves=6,
)
_SOUND = generate_flats(1)[0]


@given(st.lists(st.dictionaries(_NAMES, _JSON, max_size=2).map(lambda odd: _SOUND | odd) | _JSON, max_size=4))
def test_any_line_is_a_plan_with_possible_targets_or_is_rejected(tmp_path_factory, lines):
    path = tmp_path_factory.getbasetemp() / "fuzzed.jsonl"
    path.write_text("\n".join(map(json.dumps, [_SOUND, *lines])))
    intake = read_uploads([Upload(path.name, path)], path.parent, lambda *_: None)
    outlines, errors = read_outlines([plan.flat for plan in intake.plans])
    assert len(outlines) + len(errors) + len(intake.rejected) == 1 + len(lines)
    for plan in intake.plans:
        assert all(TARGETS[name].least <= value <= TARGETS[name].most for name, value in plan.targets.items())

import itertools
import random
from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import ExifTags, Image, ImageDraw, ImageEnhance, ImageFont, ImageOps

from benchmarks.duplicates import RECIPES, edited
from fanlight.search.duplicates.comparer import Comparer
from tests.search.scenes import branded, plan, room, saved, wall

ROOM = room(1)


@pytest.fixture(scope="module")
def changes(tmp_path_factory):
    """The verdict on two pictures or files, which must be the same either way round."""
    folder = tmp_path_factory.mktemp("sketches")

    def compare(*pictures):
        files = [picture if isinstance(picture, bytes) else saved(picture, quality=88) for picture in pictures]
        with closing(Comparer(dict(zip("abcd", files + files[::-1], strict=True)).get, folder)) as comparer:
            verdict = comparer.changes("a", "b")
            assert comparer.changes("c", "d") == verdict
            return verdict

    return compare


@pytest.mark.parametrize(
    ("copy", "expected"),
    [
        (saved(ROOM, quality=30), ["re-encoded"]),
        (saved(ROOM, "PNG"), ["re-encoded"]),
        (ROOM.resize((160, 120)), ["resized"]),
        (ROOM.resize((4000, 3000)), ["resized"]),
        (ROOM.resize((360, 360)), ["resized"]),
        (ROOM.crop((100, 40, 440, 300)), ["cropped"]),
        (branded(ROOM), ["watermarked"]),
        (ImageEnhance.Brightness(ROOM).enhance(1.2), ["recoloured"]),
        (ROOM.convert("L"), ["recoloured"]),
        (branded(ROOM.crop((0, 30, 420, 360))).resize((336, 264)), ["resized", "cropped", "watermarked"]),
    ],
    ids=lambda value: "+".join(value) if isinstance(value, list) else "",
)
def test_a_copy_is_found_and_its_changes_are_named(changes, copy, expected):
    assert changes(ROOM, copy) == expected


def test_a_photo_stored_sideways_is_compared_upright(changes):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    assert changes(ROOM, saved(ROOM.transpose(Image.Transpose.ROTATE_90), exif=exif)) == ["re-encoded"]


@settings(max_examples=15)
@given(st.tuples(*[st.integers(0, 70)] * 4), st.floats(0.6, 1.5))
def test_any_moderate_crop_is_found_at_any_scale(changes, cuts, scale):
    part = ROOM.crop((10 + cuts[0], cuts[1], ROOM.width - cuts[2], ROOM.height - cuts[3]))
    assert "cropped" in changes(ROOM, part.resize((round(part.width * scale), round(part.height * scale))))


@pytest.mark.parametrize("other", [room(1, step=15), room(1, step=4, turn=1.5), room(1, step=60, turn=5), room(2)])
def test_another_shot_is_no_duplicate_even_under_the_same_logo(changes, other):
    assert changes(ROOM, other) is None
    assert changes(branded(ROOM), branded(other)) is None


@pytest.mark.parametrize("tone", [120, 205, 245])
def test_bare_walls_are_no_duplicates_even_under_the_same_logo(changes, tone):
    for first, second in itertools.combinations([wall(seed, tone) for seed in range(3)], 2):
        assert changes(first, second) is None
        assert changes(branded(first), branded(second)) is None


@pytest.mark.parametrize("other", [plan(partition=280), plan(label="Flat 7A"), plan(extra_wall=True)])
def test_plans_on_one_template_are_no_duplicates(changes, other):
    assert changes(plan(), other) is None
    assert changes(*(ImageOps.colorize(one.convert("L"), "white", "navy") for one in (plan(), other))) is None


def test_a_copy_of_a_plan_is_found(changes):
    assert changes(saved(plan(), "PNG"), plan().resize((360, 270))) == ["resized"]


def test_a_copy_of_a_plain_placeholder_is_found(changes):
    placeholder = Image.new("RGB", (400, 300), "silver")
    ImageDraw.Draw(placeholder).text((200, 150), "No photo yet", "gray", ImageFont.load_default(30), "mm")
    assert changes(placeholder, placeholder.resize((300, 225))) == ["resized"]


def test_a_collage_does_not_join_the_photos_in_it(changes):
    collage = Image.new("RGB", (960, 720))
    for seed, place in enumerate(itertools.product((0, 480), (0, 360)), start=1):
        collage.paste(room(seed), place)
    assert changes(ROOM, collage) is None


@pytest.mark.parametrize("size", [(1, 1), (3000, 2), (300, 200)])
def test_blank_or_tiny_pictures_are_no_duplicates(changes, size):
    blank = Image.new("RGB", size, "white")
    assert changes(blank, saved(blank, "PNG")) is None


def test_many_files_compared_at_once_get_each_its_own_verdict(tmp_path):
    files = {f"other {seed}": saved(room(seed)) for seed in range(2, 10)}
    files |= {"copy": saved(ROOM, quality=30), "broken": b"-"}
    with closing(Comparer((files | {"photo": saved(ROOM, quality=88)}).get, tmp_path)) as comparer:
        assert comparer.changes_to_each("photo", list(files), cores=4) == dict.fromkeys(files) | {
            "copy": ["re-encoded"]
        }
        assert comparer.changes_to_each("gone", ["copy"], cores=4) == {"copy": None}


def test_a_file_that_is_gone_or_broken_is_no_duplicate(tmp_path):
    with closing(Comparer({"whole": saved(ROOM), "broken": saved(ROOM)[:2000]}.get, tmp_path)) as comparer:
        assert comparer.changes("whole", "gone") is None
        assert comparer.changes("whole", "broken") is None


def test_edited_real_photos_are_found_and_other_views_of_their_homes_are_not(changes, test_data):
    chance = random.Random(0)
    for home, recipe in zip(sorted((test_data / "stays").iterdir())[10:], RECIPES, strict=False):
        photo, other_view = (path.read_bytes() for path in sorted(home.iterdir())[:2])
        copy = edited(photo, recipe, chance)
        assert changes(photo, copy), recipe
        assert changes(other_view, copy) is None

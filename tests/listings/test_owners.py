import re
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fanlight.listings.owners import assign, possible_ids
from fanlight.shared.errors import InvalidInputError

IDS = {"1", "2", "3", "12", "77", "78", "A", "A_1", "007"}


def assigned(names, ids=IDS):
    return assign(names, ids & possible_ids(names))


@pytest.mark.parametrize(
    "expected",
    [
        {"1_kitchen.jpg": "1", "12_kitchen.jpg": "12", "2.jpg": "2", "4_kitchen.jpg": None},
        {"photos/1_a.jpg": "1", "photos/batch two/2_a.jpg": "2"},
        {"photos/1.jpg": "1", "photos/2.jpg": "2"},
        {"A_1_front.jpg": "A_1", "A_2_front.jpg": "A"},
        {"007/a.jpg": "007", "7/a.jpg": None},
        {"12/1_kitchen.jpg": "12", "A/2.jpg": "A", "2_loose.jpg": "2"},
        {"export/12/1/a.jpg": "12", "export/A/inside/a.jpg": "A"},
        {"12/a.jpg": "12", "999/1_kitchen.jpg": None},
        {"photos/79/1.jpg": None, "photos/79/2_kitchen.jpg": None, "photos/79/77.jpg": None},
        {"0001/1.jpg": None, "0002/1.jpg": None, "batch 2/77_a.jpg": "77"},
        {"12/1_kitchen.jpg": "12", "12/garden.jpg": "12"},
        {"77/1.jpg": "77", "77/2_kitchen.jpg": "77"},
        {"77/78.jpg": "77", "78/77.jpg": "78"},
        {"2024/77/1.jpg": "77", "2024/78/1.jpg": "78"},
        {"2024/77_front.jpg": "77", "2025/78_front.jpg": "78"},
        {"export 5/1_a.jpg": "1", "export 5/1_b.jpg": "1", "export 5/2_a.jpg": "2"},
        {"77 Main St/77_1.jpg": "77", "78 Oak Ave/78_1.jpg": "78"},
        {"front/77.jpg": "77", "back/77.jpg": "77"},
        {"kitchen/1_kitchen.jpg": "1", "kitchen/2_kitchen.jpg": "2", "bath/1_bath.jpg": "1"},
        {"export 2024/photos2/1_front.jpg": "1", "export 2024/photos2/2_front.jpg": "2"},
        {"1. Photos/2_a.jpg": "2", "1. Photos/2_b.jpg": "2", "1. Photos/3_a.jpg": "3"},
        {"12/77.jpg": "12", "12/1.jpg": "12", "3/78_0001.JPG": "3", "3/77/a.jpg": "3"},
    ],
)
def test_a_photo_goes_to_its_own_listing_or_to_none(expected):
    assert assigned(expected).owners == {name: owner for name, owner in expected.items() if owner}


@pytest.mark.parametrize(
    ("names", "reason"),
    [
        (["77 Main St/1.jpg", "78 - Oak Ave/1.jpg"], "both the listing '7[78]' and the listing '1'"),
        (["77_photos/1.jpg", "78_photos/1.jpg"], "both"),
        (["A photos/1_a.jpg", "A photos/2_b.jpg"], "both"),
        (["2024/12/77_front.jpg"], "both the listing '12' and the listing '77'"),
        (["2024/12/3_front.jpg", "2024/3/1_front.jpg"], "both"),
        (["Main St/1.jpg", "Main St/2.jpg", "Oak Ave/1.jpg"], "only count the photos"),
        (["79 Main St/1.jpg", "79 Main St/2.jpg"], "only count the photos"),
        (["Listing 77/1.jpg"], "only count the photos"),
        (["79/kitchen/1.jpg"], "only count the photos"),
    ],
)
def test_a_path_with_two_meanings_is_rejected_with_its_reason(names, reason):
    reasons = assigned(names).reasons
    assert list(reasons) == names
    assert all(re.search(reason, given) for given in reasons.values())


def test_the_advice_in_a_reason_settles_it():
    assert assigned(["shoot 5/1_photo.jpg", "shoot 6/1_photo.jpg"]).reasons == {}


@pytest.mark.parametrize(
    "layout", ["{id}/{n}.jpg", "{id}/{n}_room.jpg", "{id}/{n}/a.jpg", "photos/{id}_{n}.jpg", "export 5/{id}_{n}.jpg"]
)
def test_usual_layouts_work_where_every_number_is_an_id(layout):
    ids = [*range(1, 40), 2024, 2500]
    expected = {layout.format(id=home, n=n): str(home) for home in ids if home != 2024 for n in range(1, 41)}
    expected |= {layout.format(id=2024, n=n): "2024" for n in range(1, 41) if "{n}/" not in layout}
    assert assigned(expected, set(map(str, range(1, 3000)))).owners == expected


@pytest.mark.parametrize(
    "names",
    [
        ["12/1_a.jpg", "12/2_a.jpg"],
        ["12/1/a.jpg", "12/2/a.jpg", "12/9/a.jpg"],
        ["x/77/1_a.jpg", "x/77/1_b.jpg", "x/77/2_a.jpg"],
    ],
)
def test_an_outer_folder_that_happens_to_be_an_id_is_not_guessed_at(names):
    with pytest.raises(InvalidInputError, match=r"folder '(12|77)'"):
        assigned(names)


_PART = st.sampled_from([*sorted(IDS), "4", "1_a", "A_1_b", "2.jpg", "1_.jpg", "77 b", "2024", "..", ".", "", "_", "x"])


@given(st.lists(st.lists(_PART, min_size=1, max_size=4).map(lambda parts: "/".join(parts) + ".jpg"), max_size=5))
def test_any_name_goes_to_a_listing_that_it_names_or_to_none_in_any_order(names):
    with suppress(InvalidInputError):
        found = assigned(names)
        assert found == assign(names[::-1], IDS)
        assert found.owners.keys() ^ found.reasons.keys() == set(names)
        assert all(owner in IDS & possible_ids([name]) for name, owner in found.owners.items())

import io
from random import Random

import pytest
from PIL import ExifTags, Image

from fanlight.cli.sample.rooms import draw_room
from tests.pictures import carries_metadata, zipped
from tests.valuation.village import MARKUP, Page, settle, village

HOME = {"listing_id": "h000"}


def analyse(http, settled, **request):
    return http.post(f"{settled}/cma", json=request).raise_for_status().json()


def ids(answer):
    return [sale["listing_id"] for sale in answer["comparables"]]


def test_left_alone_an_analysis_weighs_the_valuations_own_comparables(http, settled):
    (valuation,) = http.post(f"{settled}/valuations", json={"items": [HOME]}).json()["items"]

    cma = analyse(http, settled, **HOME)

    assert ids(cma) == ids(valuation)
    assert "h000" not in ids(cma)
    assert cma["value"] == pytest.approx(
        sum(s["weight"] * s["adjusted_price"] for s in valuation["comparables"]), rel=1e-3
    )
    assert cma["model_valuation"]["value"] == valuation["value"]
    assert cma["subject"]["facts"]["living_area"] == village()["living_area"][0]


def test_choices_change_the_comparables_and_the_value_but_not_the_models_answer(http, settled):
    before = analyse(http, settled, **HOME)
    unwanted = ids(before)[0]
    choices = {"pin": ["h150"], "exclude": [unwanted], "weights": {"h151": 0.5}, "comparables": 4}

    chosen = analyse(http, settled, **HOME, **choices)
    adjusted = analyse(http, settled, **HOME, **choices, adjustments={"h151": {"new roof": -10_000}})

    assert set(ids(chosen)[:2]) == {"h150", "h151"}
    assert len(ids(chosen)) == 4
    assert unwanted not in ids(chosen)
    assert adjusted["value"] == pytest.approx(chosen["value"] - 5_000)
    assert adjusted["model_valuation"]["value"] == before["model_valuation"]["value"]


def test_a_described_home_is_valued_by_its_assessment(http, settled):
    home = {"living_area": 100, "latitude": 52.01, "longitude": 5.01, "attributes": {"assessed": 320_000}}
    cma = analyse(http, settled, property=home, method="assessment_ratio", assessment_column="assessed", comparables=20)
    assert cma["value"] == pytest.approx(320_000 / 0.8, rel=0.1)
    assert len(cma["indications"]) == 3


def test_an_attribute_with_a_fields_name_is_named_as_the_model_names_it(http, settled):
    home = {"living_area": 100, "rooms": 4, "attributes": {"rooms": "airy", "floor": "oak", "lift": True}}
    facts = analyse(http, settled, property=home)["subject"]["facts"]
    assert facts == {
        "living_area": 100,
        "rooms": 4,
        "attributes.rooms": "airy",
        "attributes.floor": "oak",
        "lift": "true",
    }


@pytest.mark.parametrize(
    ("request_body", "statuses", "cause"),
    [
        ({"listing_id": "nowhere"}, {404}, "nowhere"),
        (HOME | {"pin": ["nowhere"]}, {404, 422}, "nowhere"),
        (HOME | {"pin": ["h000"]}, {422}, "h000"),
        (HOME | {"date": "2099-01-01"}, {422}, "2099"),
        (HOME | {"model_id": "lost"}, {404}, "lost"),
    ],
)
def test_what_cannot_be_analysed_is_refused_with_the_cause(http, settled, request_body, statuses, cause):
    response = http.post(f"{settled}/cma", json=request_body)
    assert response.status_code in statuses
    assert cause in response.json()["detail"]


@pytest.mark.parametrize("method", ["adjusted_price", "price_per_area", "assessment_ratio"])
def test_the_page_shows_the_value_and_keeps_users_text_as_text(http, settled, method):
    request = HOME | {"method": method, "assessment_column": "assessed", "comparables": 7}
    request |= {"adjustments": {"h001": {MARKUP: 1234}}, "prepared_by": MARKUP, "remarks": MARKUP}

    response = http.post(f"{settled}/cma/page", json=request)

    page = Page(response)
    page.assert_inert()
    assert f"0 {MARKUP}" in page.text
    assert f"Prepared by {MARKUP}" in page.text
    assert f"${round(analyse(http, settled, **request)['value'], -3):,.0f}" in page.text
    assert "+1,234*" in page.text
    assert "Synthetic market" in page.text
    assert response.headers["content-security-policy"].startswith("default-src 'none'")
    assert len(page.images("image/svg+xml")) == 2


def test_the_page_embeds_a_cover_photo_and_thumbnails(server, http, market):
    photos, exif = {}, Image.Exif()
    exif.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSLatitude] = (59.0, 19.0, 0.0)
    for number, room in enumerate(["kitchen", "bathroom", "bedroom", "living_room", "facade"] * 2):
        draw_room(room, 0.5, Random(number)).resize((1200, 800)).save(jpeg := io.BytesIO(), "JPEG", exif=exif)
        photos[f"h00{number // 5}/{number}.jpg"] = jpeg.getvalue()
    settle(server, market, zipped(photos))

    page = Page(http.post(f"{market}/cma/page", json=HOME | {"pin": ["h001"]}))

    assert [Image.open(io.BytesIO(jpeg)).size for jpeg in page.images("image/jpeg")] == [(1200, 800)] + [(480, 320)] * 7
    assert not any(map(carries_metadata, page.images("image/jpeg")))
    assert "Synthetic" not in page.text

import json

import pytest

from fanlight.shared.jobs.queue import staging_folder
from fanlight.shared.tables import portion_rows
from tests.pictures import cut_short, picture, zipped
from tests.waiting import eventually

TABLE = """\
ListingKey,ClosePrice,CloseDate,sqft_living,Kvm,Heating
007,100000,2020-01-15,1000,1,gas
008,free,2020-02-15,900,2,oil
007,80000,2012-06-01,800,3,oil
009,120000,2021-03-15,0,4,
"""


def send(server, market, table=None, photos=None, **fields):
    files = {"table": ("homes.csv", table.encode())} if table else {}
    files |= {"photos": ("photos.zip", photos)} if photos else {}
    data = {name: json.dumps(value) for name, value in fields.items()}
    return server.http.post(f"{market}/imports", files=files, data=data)


def everything(http, market):
    return http.get(f"{market}/listings").json()["items"]


def test_good_rows_and_photos_go_in_and_the_rest_are_reported(server, http, market):
    photos = {"007/a.jpg": picture(1), "007/cut.jpg": cut_short(2), "008/a.jpg": picture(3), "009/b.txt": b"text"}
    result = server.result(send(server, market, TABLE, zipped(photos | {"homes.csv": TABLE}), columns={"Kvm": None}))

    assert (result["imported"], result["created"], result["photos"]) == (3, 2, 1)
    assert [(row["row"], "free" in row["reason"]) for row in result["rejected"]] == [(3, True)]
    assert [warning["column"] for warning in result["warnings"]] == ["sqft_living"]
    assert {photo["name"] for photo in result["rejected_photos"]} == {"007/cut.jpg", "008/a.jpg", "009/b.txt"}
    assert list(result["columns"].values()) == ["id", "price", "date", "living_area", None, "attributes"]
    resold, other = everything(http, market)
    assert (resold["id"], resold["attributes"], len(resold["photos"])) == ("007", {"Heating": "gas"}, 1)
    assert resold["living_area"] == pytest.approx(92.9, abs=0.01)
    assert [sale["price"] for sale in resold["sales"]] == [80_000, 100_000]
    assert (other["living_area"], other["attributes"]) == (None, {})


def test_each_copy_of_a_broken_photo_is_reported(server, market):
    photos = {"1/a.jpg": picture(1), "1/cut.jpg": cut_short(2), "1/cut copy.jpg": cut_short(2)}
    result = server.result(send(server, market, "id,price\n1,100\n", zipped(photos)))
    assert result["photos"] == 1
    assert {photo["name"] for photo in result["rejected_photos"]} == {"1/cut.jpg", "1/cut copy.jpg"}


def test_importing_twice_changes_nothing(server, http, market):
    photos = zipped({"007_a.jpg": picture(1), "009_a.jpg": picture(2)})
    first = server.result(send(server, market, TABLE, photos))
    before = everything(http, market)
    second = server.result(send(server, market, TABLE, photos, columns=first["columns"]))
    assert second == first | {"created": 0, "unchanged": 2}
    assert everything(http, market) == before


def test_a_later_table_changes_only_the_columns_that_it_has(server, http, market):
    server.result(send(server, market, "id,price,rooms,lift,zimmerzahl2\n1,100,3,yes,4\n"))
    result = server.result(send(server, market, "id,view,zimmerzahl2\n1,sea,4\n", columns={"zimmerzahl2": "bedrooms"}))
    (listing,) = everything(http, market)
    assert result["updated"] == 1
    assert (listing["price"], listing["rooms"], listing["bedrooms"]) == (100, 3, 4)
    assert listing["attributes"] == {"lift": True, "view": "sea"}


def test_photos_can_follow_their_table_later(server, http, market):
    server.result(send(server, market, "id,price\n1,100\n"))
    assert server.result(send(server, market, photos=zipped({"../../1_a.jpg": picture(1)})))["photos"] == 1
    assert everything(http, market)[0]["photos"][0]["room"]
    assert not list(server.data_dir.parent.rglob("1_a.jpg"))


def test_photos_that_come_with_an_earlier_sale_do_not_describe_the_latest(server, http, market):
    server.result(send(server, market, "id,price,date\n1,200,2020-01-01\n", zipped({"1/new.jpg": picture(1)})))
    server.result(send(server, market, "id,price,date\n1,100,2010-01-01\n", zipped({"1/old.jpg": picture(2)})))
    photos = everything(http, market)[0]["photos"]
    assert {photo["name"]: photo["current"] for photo in photos} == {"1/new.jpg": True, "1/old.jpg": False}


def test_a_photo_that_comes_again_with_a_new_offer_describes_the_offer(server, http, market):
    sale = "id,price,date\n1,100,2010-01-01\n", zipped({"1/both.jpg": picture(1), "1/old.jpg": picture(2)})
    offer = "id,price,status\n1,200,Active\n", zipped({"1/both.jpg": picture(1)})
    for table, photos in (sale, offer, sale):
        server.result(send(server, market, table, photos))
    photos = everything(http, market)[0]["photos"]
    assert {photo["name"]: photo["current"] for photo in photos} == {"1/both.jpg": True, "1/old.jpg": False}


@pytest.mark.parametrize(
    ("request_parts", "cause"),
    [
        ({"table": TABLE, "photos": b"PK not a zip"}, "not a zip"),
        ({"table": TABLE, "columns": {"Price": "price"}}, "Price"),
        ({"table": "id,price,date\n1,100,01/02/2020\n"}, "date_order"),
    ],
)
def test_a_fault_in_a_whole_file_fails_the_job_and_stores_nothing(server, http, market, request_parts, cause):
    job = server.wait(send(server, market, **request_parts))
    assert (job["state"], cause in job["error"]["detail"]) == ("failed", True)
    assert everything(http, market) == []
    eventually(lambda: not (server.data_dir / "files" / staging_folder(job["id"])).exists())


def test_a_request_that_cannot_work_is_refused_at_once(server, market):
    assert send(server, market).status_code == 422
    assert send(server, market, TABLE, columns=["id"]).json()["errors"][0]["field"] == "body.columns"


def test_an_import_notices_any_one_change_among_unchanged_rows(server, http, market):
    table = 'id,price,date,rooms,view,"a ""b"""\n' + "".join(f'{n},100,2020-01-31,3,"s""e\\a",1e20\n' for n in range(6))
    server.result(send(server, market, table + "6,,,,,\n"))
    lines = table.splitlines()
    for at, (old, new) in enumerate([(",100,", ",101,"), ("-31", "-30"), (",3,", ",,"), ("1e20", "")], 1):
        lines[at] = lines[at].replace(old, new)
    result = server.result(send(server, market, "\n".join([*lines, "6,,,,,", "7,5,,,,2"])))
    assert (result["created"], result["updated"], result["unchanged"]) == (1, 4, 3)
    assert [listing["attributes"] for listing in everything(http, market)[3:]] == [
        {"view": 's"e\\a'},
        *[{"view": 's"e\\a', 'a "b"': 1e20}] * 2,
        {},
        {'a "b"': 2},
    ]


def test_a_table_of_several_portions_is_stored_as_one(server, http, market):
    homes = portion_rows(3)
    table = "id,price,date\n" + "".join(f"{number},100,01/02/2020\n" for number in range(homes))
    assert server.wait(send(server, market, table + "0,50,13/02/2010\n1,50,02/13/2010\n"))["state"] == "failed"
    assert everything(http, market) == []

    result = server.result(send(server, market, table + "0,50,13/02/2010\n"))
    assert (result["imported"], result["created"], result["updated"]) == (homes + 1, homes, 0)
    assert [sale["date"] for sale in everything(http, market)[0]["sales"]] == ["2010-02-13", "2020-02-01"]


def test_each_home_of_a_register_gets_its_own_earlier_sales(server, http, market):
    def register(*years):
        rows = (f"{home},{year + home},{year}-06-30\n" for year in years for home in range(3))
        return "id,price,date\n" + "".join(rows)

    server.result(send(server, market, register(2010, 2000)))
    assert server.result(send(server, market, register(2020, 2005, 2000).replace("2001,", "7,")))["updated"] == 3
    assert [[sale["price"] for sale in listing["sales"]] for listing in everything(http, market)] == [
        [2000, 2005, 2010, 2020],
        [7, 2006, 2011, 2021],
        [2002, 2007, 2012, 2022],
    ]


def test_a_change_from_numbers_to_yes_and_no_is_a_change(server, http, market):
    table = "id,price,date,lift\na,1,2020-01-01,{0}\na,2,2021-01-01,{0}\nb,3,2021-01-01,{1}\n"
    server.result(send(server, market, table.format(1, 0)))
    assert server.result(send(server, market, table.format("yes", "no")))["updated"] == 2
    assert [repr(home["attributes"]["lift"]) for home in everything(http, market)] == ["True", "False"]

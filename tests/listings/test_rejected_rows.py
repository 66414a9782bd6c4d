import csv
import datetime as dt
import io

import sqlalchemy as sa

from benchmarks.harness import serve
from fanlight.shared.database import now
from fanlight.shared.jobs.table import jobs
from tests.listings.test_imports import everything, send
from tests.waiting import eventually

TABLE = """\
id;price;lat;lon;=note
001;100;47,5;-122,5;fine
002;free;47,5;-122,25;=1+1
003;300;47,5;-122,5;sea; lake
Total;400;;;
"""


def rejected_file(server, market, table):
    job = server.wait(send(server, market, table))
    return server.http.get(f"{market}/imports/{job['id']}/rejected.csv")


def test_rejected_rows_come_back_as_written_and_go_in_once_mended(server, http, market):
    text = rejected_file(server, market, TABLE).content.decode("utf-8-sig")
    header, *rows = csv.reader(io.StringIO(text))
    assert header == ["Rejected row", "Rejected because", "id", "price", "lat", "lon", "'=note", ""]
    assert rows[0] == ["3", "The price 'free' is not a number.", "'002", "free", "47,5", "'-122,25", "'=1+1", ""]
    assert [(row[0], row[2], row[-1]) for row in rows[1:]] == [("4", "'003", " lake"), ("5", "Total", "")]

    assert server.result(send(server, market, text))["rejected_count"] == 3
    result = server.result(send(server, market, text.replace('"free"', "200").replace('sea"," lake', "sea; lake")))
    assert (result["imported"], list(result["columns"])) == (2, ["id", "price", "lat", "lon", "=note"])
    assert [(one["id"], one["price"], one["longitude"], one["attributes"]) for one in everything(http, market)[1:]] == [
        ("002", 200, -122.25, {"=note": "=1+1"}),
        ("003", 300, -122.5, {"=note": "sea; lake"}),
    ]


def test_lines_that_are_no_json_objects_come_back_too(server, market):
    text = rejected_file(server, market, '{"id": 1, "price": 0.0}\nnot json\n{"id": 2}\n').text
    assert [row[2:] for row in csv.reader(io.StringIO(text))][1:] == [["1", "0", ""], ["", "", "not json"]]


def test_a_clean_import_has_only_a_header_and_a_failed_one_has_no_file(server, market):
    assert len(rejected_file(server, market, "id,price\n1,100\n").text.splitlines()) == 1
    assert rejected_file(server, market, "id,date\n1,01/02/2020\n").status_code == 404


def test_the_file_goes_with_its_job_or_its_market(tmp_path):
    def stored():
        return {path.name for path in tmp_path.glob("files/markets/*/rejected/*")}

    with serve(tmp_path, ["listings"]) as server:
        ids = {}
        for name in ("old", "recent", "deleted"):
            server.http.put(f"/v1/markets/{name}", json={"currency": "EUR", "area_unit": "m2"})
            ids[name] = server.wait(send(server, f"/v1/markets/{name}", TABLE))["id"]
        server.http.delete("/v1/markets/deleted")
        assert stored() == {ids["old"], ids["recent"]}
        with server.database.write() as connection:
            long_ago = now() - dt.timedelta(days=31)
            connection.execute(sa.update(jobs).where(jobs.c.id == ids["old"]).values(finished_at=long_ago))
    with serve(tmp_path, ["listings"]):
        eventually(lambda: stored() == {ids["recent"]})

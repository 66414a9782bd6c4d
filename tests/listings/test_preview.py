import json

import pytest

from tests.listings.test_imports import TABLE, everything, send


def preview(http, market, table, **fields):
    data = {name: json.dumps(value) for name, value in fields.items()}
    return http.post(f"{market}/imports/preview", files={"table": ("homes.csv", table.encode())}, data=data)


def mapping(shown):
    return {column["header"]: column["field"] for column in shown["columns"]}


def test_a_preview_stores_nothing_and_agrees_with_the_import(server, http, market):
    shown = preview(http, market, TABLE, columns={"Kvm": None}).json()
    assert everything(http, market) == []
    assert (shown["rows"], shown["accepted"], shown["problem"]) == (4, 3, None)
    assert shown["columns"][0] == {"header": "ListingKey", "field": "id", "cells": ["007", "008", "007", "009"]}
    assert shown["columns"][-1] == {"header": "Heating", "field": "attributes", "cells": ["gas", "oil", "oil", None]}
    assert {"id", "price", "date_year"} < set(shown["fields"])
    assert "attributes" not in shown["fields"]

    result = server.result(send(server, market, TABLE, columns=mapping(shown)))
    assert (result["imported"], result["columns"]) == (shown["accepted"], mapping(shown))
    assert all(result[name] == shown[name] for name in ("rejected", "rejected_count", "warnings"))


def test_a_preview_shows_the_first_rows_and_counts_them_all(http, market):
    shown = preview(http, market, "id,price\n" + "".join(f"{row},free\n" for row in range(30)) + "a,1,2\n").json()
    assert (shown["rows"], shown["accepted"], shown["rejected_count"], len(shown["rejected"])) == (31, 0, 31, 20)
    assert shown["columns"][0]["cells"] == list("01234")


@pytest.mark.parametrize(
    ("date", "columns", "fields"),
    [
        ("01/02/2020", {}, ["id", "price", "date", "attributes"]),
        ("2020-01-02", {"bid": "price", "id": "price"}, ["price", "attributes", "date", "price"]),
        ("2020-01-02", {"bid": "list_price", "absent": "rooms"}, ["id", "price", "date", "list_price"]),
    ],
)
def test_a_table_that_would_be_refused_is_shown_with_the_refusal(server, http, market, date, columns, fields):
    table = f"id,price,date,bid\n1,100,{date},90\n"
    shown = preview(http, market, table, columns=columns).json()
    assert (shown["rows"], shown["accepted"], list(mapping(shown).values())) == (1, None, fields)
    assert shown["problem"] == server.wait(send(server, market, table, columns=columns))["error"]["detail"]


def test_a_file_that_cannot_be_opened_is_refused(http, market):
    assert preview(http, market, "").status_code == 422
    assert preview(http, market, ",".join(f"c{place}" for place in range(1001)) + "\n1\n").status_code == 413

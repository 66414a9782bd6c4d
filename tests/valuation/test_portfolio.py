import datetime as dt
import io

import polars as pl
import pytest

from tests.valuation.village import HOMES, village


def value(server, settled, **request):
    result = server.result(server.http.post(f"{settled}/portfolios", json=request))
    return result, pl.read_parquet(io.BytesIO(server.http.get(result["url"], params={"format": "parquet"}).content))


def test_a_whole_market_gets_the_values_that_its_homes_get_one_by_one(server, http, settled):
    result, table = value(server, settled, coverage=0.5)

    items = [{"listing_id": listing_id} for listing_id in village()["id"]]
    direct = http.post(f"{settled}/valuations", json={"items": items, "coverage": 0.5, "explain": False}).json()[
        "items"
    ]
    columns = ["listing_id", "value", "low", "high", "confidence"]
    assert table.select(columns).to_dicts() == [{name: item[name] for name in columns} for item in direct]
    assert (result["valued"], result["failed"]) == (HOMES, 0)
    assert result["total_value"] == pytest.approx(table["value"].sum())


def test_each_input_gets_one_row_in_order_across_batches_and_a_bad_one_fails_alone(server, settled):
    ids = ["h002", "nowhere", "h001"] * 3500
    result, table = value(server, settled, listing_ids=ids)
    assert table["listing_id"].to_list() == ids
    assert table["row"].to_list() == list(range(1, 10_501))
    assert table["value"].is_null().to_list() == table["error"].is_not_null().to_list() == [False, True, False] * 3500
    assert (result["valued"], result["failed"]) == (7000, 3500)


def test_described_homes_keep_their_ids_and_dates_and_the_csv_holds_no_formula(server, http, settled):
    items = [{"property": {"id": "=1+1", "living_area": 90}}, {"listing_id": "h001", "date": "2025-03-01"}]
    result, table = value(server, settled, items=items, date="2025-01-15")

    response = http.get(result["url"])

    assert table.select("listing_id", "date").rows() == [("=1+1", dt.date(2025, 1, 15)), ("h001", dt.date(2025, 3, 1))]
    assert pl.read_csv(response.content)["listing_id"].to_list() == ["'=1+1", "h001"]
    assert response.headers["content-disposition"].endswith('.csv"')


def test_a_file_belongs_to_its_market_until_it_is_deleted(server, http, settled, market):
    result, _ = value(server, settled, listing_ids=["h001"])
    assert http.get(f"{market}/portfolios/{result['portfolio_id']}").status_code == 404
    assert http.delete(result["url"]).status_code == 204
    assert http.get(result["url"]).status_code == http.delete(result["url"]).status_code == 404


def test_a_market_with_no_model_is_refused_before_any_job_starts(http, market):
    response = http.post(f"{market}/portfolios", json={})
    assert response.is_client_error
    assert "model" in response.json()["detail"]

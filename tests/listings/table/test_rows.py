import csv
import datetime as dt

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fanlight.shared import fields
from fanlight.shared.errors import InvalidInputError


def warned(table):
    return [(warning.row, warning.column) for warning in table.warnings]


def test_a_bad_row_is_rejected_with_its_reason_and_the_rest_go_in(read):
    lines = [
        ("a,ask us,2024-01-31,1", "'ask us' is not a number"),
        ("b,0,2024-01-31,1", "not a positive amount"),
        ("c,$500,2024-01-31,1", "not an amount in EUR"),
        ("d,500 €/m2,2024-01-31,1", "not an amount in EUR"),
        ("e,500,soon,1", "'soon' cannot be read"),
        ("f,500,1492-01-31,1", "not between"),
        ("g" * 201 + ",500,2024-01-31,1", "longer than 200"),
        ("7.1293E+09,500,2024-01-31,1", "lost digits"),
        ("h,500,2024-01-31,1,extra", "more cells"),
    ]
    table = read("id,price,date,view\n" + "".join(f"{line}\n" for line, _ in lines) + "i,,,2\nj,€500,2024-01-31,3\n")
    assert [rejected.row for rejected in table.rejected] == list(range(2, 11))
    assert all(cause in rejected.reason for rejected, (_, cause) in zip(table.rejected, lines, strict=True))
    assert table.rows.rows() == [(11, "i", None, None), (12, "j", 500, dt.date(2024, 1, 31))]
    assert table.attributes["view"].to_list() == [2, 3]


def test_a_table_of_only_malformed_rows_reports_them(read):
    table = read("id,price,date,area,note\n1,2,3,4,5,6\n")
    assert (table.rows.height, table.attributes.height, len(table.rejected)) == (0, 0, 1)


def test_impossible_values_become_unknown_with_a_warning(read):
    table = read(
        "price,living_area,year_built,rooms,floor,lat,lon\n5,0,1196,two,-1,0,0\n6,50,1990,2.5 rooms,3rd,59.3,\n"
    )
    assert table.rows.drop("row", "id", "price", "date").rows() == [
        (None, None, None, None, None, -1),
        (None, None, 50, 2.5, 1990, 3),
    ]
    assert warned(table) == [(2, "living_area"), (2, "rooms"), (2, "year_built"), (2, "lat"), (3, "lat")]


def test_a_column_that_is_wrong_throughout_gives_a_few_warnings_and_a_count(read):
    table = read("id,price,rooms\n" + "".join(f"{number},5,many\n" for number in range(2000)))
    assert warned(table) == [(2, "rooms"), (3, "rooms"), (4, "rooms"), (None, "rooms")]
    assert "2,000 rows" in table.warnings[-1].message


def test_areas_are_converted_by_the_cells_unit_or_else_the_headers(read):
    table = read("price,sqft_living,lot_acres\n1,1000,0.5\n2,50 m²,2 ha\n3,3 boxes,\n")
    assert table.rows.select("living_area", "plot_area").rows() == [(92.903, 2023.4282), (50, 20000), (None, None)]
    assert read("area_m2\n92.90304\n", area_unit="sqft").rows["living_area"][0] == 1000


@pytest.mark.parametrize(
    ("currency", "cell"),
    [
        ("USD", "US$ 900"),
        ("CAD", "$900"),
        ("CAD", "C$900"),
        ("SEK", "900 kr/mån"),
        ("GBP", "£900 pcm"),
        ("EUR", "900 Euro"),
        ("CHF", "CHF 900.-"),
    ],
)
def test_the_markets_currency_is_known_by_its_local_signs(read, currency, cell):
    assert read(f"id,rent\na,{cell}\n", kind="rent", currency=currency).rows["price"].to_list() == [900]


def test_other_currencies_and_periods_are_never_taken_at_face_value(read):
    assert read("id,price,currency\na,5,EUR\nb,6,USD\nc,7,\n").rows["id"].to_list() == ["a", "c"]
    assert len(read("id,rent\na,€200 pw\n", kind="rent").rejected) == 1
    assert len(read("id,price\na,€900/month\n").rejected) == 1
    with pytest.raises(InvalidInputError, match=r"'price_usd' is in USD.*EUR"):
        read("price_usd\n5\n")


def test_the_price_of_an_offer_is_its_list_price(read):
    table = read("id,price,status\na,5,Sold\nb,6,For sale\nc,on request,Active\n")
    assert table.rows.select("price", "list_price").rows() == [(5, None), (None, 6), (None, None)]
    assert warned(table) == [(4, "price")]


def test_attributes_are_numbers_booleans_or_text(read):
    table = read(
        " size class ,code,lift,tax,style,ratio,garage\n1,020,yes,$1200,1Story,#DIV/0!,None\n"
        "2.5,120,,$90,2Story,inf,Built-in\nN/A,,no,,2Story,3,\n"
    )
    assert table.attributes.to_dict(as_series=False) == {
        "size class": [1, 2.5, None],
        "code": ["020", "120", None],
        "lift": [True, None, False],
        "tax": [1200, 90, None],
        "style": ["1Story", "2Story", "2Story"],
        "ratio": [None, None, 3],
        "garage": ["None", "Built-in", None],
    }


def test_a_derived_id_depends_on_the_values_alone(read, tmp_path):
    clean = read(
        "price,date,area,district,lift\n250000,2024-01-31,54.5,Old Town,true\n250000,2024-01-31,54.5,Docks,true\n"
    )
    ids = clean.rows["id"].to_list()
    # Stored listings are found again by these, so they may never change.
    assert ids == ["55c0be00b3d4c314", "c687252cb595b8c1"]

    saved = read(
        ";Lift;DISTRICT;Size;Sold date;Price;Empty\n0;yes;docks;54,50 m²;31 Jan 2024;250.000 €;\n"
        "1;Yes;Old  Town;54,5;31.1.2024;250000;\n"
    )
    assert saved.rows["id"].to_list() == ids[::-1]

    frame = clean.rows.drop("row", "id").hstack(clean.attributes)
    for name, write in {
        "t.parquet": frame.write_parquet,
        "t.jsonl": frame.write_ndjson,
        "t.xlsx": frame.write_excel,
    }.items():
        write(tmp_path / name)
        assert read(tmp_path / name).rows["id"].to_list() == ids


def test_swapping_two_values_changes_a_derived_id(read):
    assert read("bedrooms,bathrooms\n1,2\n2,1\n0,\n,0\n").rows["id"].n_unique() == 4


def test_repeated_ids_stay_and_a_clash_is_flagged(read):
    table = read("id,date,price\na,2020-01-31,5\na,2024-01-31,6\na,2024-01-31,6\na,2024-01-31,7\n")
    assert table.rows.height == 4
    assert warned(table) == [(5, "id")]
    assert "later row wins" in table.warnings[0].message


def test_misplaced_points_and_a_missing_price_are_flagged(read):
    near = "".join(f"59.3{number},18.0{number}\n" for number in range(10))
    messages = {warning.row: warning.message for warning in read(f"lat,lng\n{near}18.05,59.35\n40.7,-74\n").warnings}
    assert list(messages) == [None, 12, 13]
    assert "price" in messages[None]
    assert "swapped" in messages[12]
    assert "km from" in messages[13]
    assert any("swapped" in warning.message for warning in read("id,lat,lng\na,-122.31,47.5\n").warnings)


@given(st.lists(st.lists(st.text("01259.,-/ $em", max_size=6), min_size=7, max_size=7), min_size=1, max_size=4))
def test_every_row_is_accepted_with_possible_values_or_rejected(read, rows):
    lines = "".join(";".join([f"n{number}", *row]) + "\n" for number, row in enumerate(rows))
    table = read(
        f"id;price;date;living_area;lat;lon;floor;other\n{lines}",
        decimal=".",
        date_order="dmy",
        separator=";",
        header_row=1,
    )
    assert sorted([*table.rows["row"], *(rejected.row for rejected in table.rejected)]) == list(range(2, len(rows) + 2))
    assert table.attributes.height == table.rows.height
    for field in ("living_area", "latitude", "longitude", "floor"):
        assert table.rows[field].dtype == pl.Float64
        assert table.rows[field].is_between(*fields.POSSIBLE[field]).all()


def test_a_row_with_only_an_address_goes_in_but_one_with_nothing_usable_does_not(read):
    table = read("address,price,rooms\n1 Elm St,,\n,,many\n")
    assert (table.rows["address"].to_list(), [rejected.row for rejected in table.rejected]) == (["1 Elm St"], [3])


def test_headers_that_look_like_patterns_are_plain_names(read):
    assert read("id,^a.*$,*\na,1,x\n").attributes.to_dicts() == [{"a.*$": 1, "Unnamed: 2": "x"}]


def test_ids_and_postal_codes_lose_the_marks_of_a_number_format(read):
    table = read("id;zip\n7,819;98,178\n1.234;98.178\n01,234;981 78\n")
    assert table.rows.select("id", "postal_code").rows() == [
        ("7819", "98178"),
        ("1.234", "98178"),
        ("01,234", "981 78"),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "id,no\0te,address\na\0,x\0y,Elm\0\n",
        '{"id": "a\\u0000", "no\\u0000te": "x\\u0000y", "address": "Elm\\u0000"}\n',
    ],
)
def test_no_nul_reaches_the_database(read, text):
    table = read(text)
    assert (table.rows.select("id", "address").rows(), table.attributes.to_dicts()) == (
        [("a", "Elm")],
        [{"note": "xy"}],
    )


def test_a_sum_without_a_label_is_no_sale(read):
    undated = read("address,price,date\n1 Elm St,450000,2024-01-01\n2 Elm St,380000,2024-01-02\n,830000,\n")
    assert [(row.row, row.reason) for row in undated.rejected] == [(4, "The row holds totals.")]
    many = read("id,price\n" + "".join(f"{home},100.1\n" for home in range(12)) + "Yhteensä,1201.2\n")
    assert [row.row for row in many.rejected] == [14]


def test_a_third_sale_may_cost_as_much_as_the_first_two(read):
    assert not read("id,price,date\n1,100,2024-01-01\n2,200,2024-01-02\n3,300,2024-01-03\n").rejected
    assert not read("id,price,date\na,100,\nb,200,\nc,300,\n").rejected
    assert not read("price,date\n" + "100,2024-01-01\n" * 10 + "1000,2024-01-02\n").rejected
    assert not read("price,rooms\n100,1\n200,2\n300,\n").rejected
    assert not read("id,price\n1,100\n2,200\n3,300\n").rejected


def test_codes_in_the_rejected_file_are_guarded_from_a_spreadsheet_and_come_back(read):
    rejected = read("id,price,zip\n7,100,10001\n007,POA,02134\n1234567890123,POA,10001\n").rejected_file.decode()
    assert [row[2::2] for row in csv.reader(rejected.splitlines()[1:])] == [
        ["'007", "'02134"],
        ["'1234567890123", "10001"],
    ]
    mended = read(rejected.replace('"POA"', "250000")).rows
    assert mended.select("id", "postal_code").rows() == [("007", "02134"), ("1234567890123", "10001")]


@pytest.mark.parametrize(
    ("currency", "cell"),
    [("TRY", "350000 TL"), ("CHF", "Fr. 350000"), ("INR", "Rs.350000"), ("RUB", "350000\u0440."), ("PEN", "S/ 350000")],
)
def test_a_local_sign_names_the_markets_currency(read, currency, cell):
    assert read(f"id,price\na,{cell}\n", currency=currency).rows["price"].to_list() == [350_000]


def test_the_days_of_one_month_are_not_taken_for_years(read):
    dates = read("id,date\n" + "".join(f"{day},{day:02}/01/24\n" for day in range(1, 21))).rows["date"]
    assert dates.to_list() == [dt.date(2024, 1, day) for day in range(1, 21)]
    with pytest.raises(InvalidInputError, match="date_order"):
        read("id,date\n" + "".join(f"{day},24/01/{day:02}\n" for day in range(1, 21)))

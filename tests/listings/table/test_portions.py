"""What one row settles for the whole of its column. The fixture `read` tries each table in small portions too."""

import datetime as dt
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fanlight.shared.errors import InvalidInputError

CELLS = st.sampled_from(
    [
        *["", "N/A", "1", "020", "2.5", "2,5", "1.234", "1,234", "1.200.000", "$5", "54 m2", "yes", "no", "Average"],
        *["01/02/2024", "13/02/2024", "02/13/2024", "Active", "Total", '5" pipe', '"two\nlines"', "a;b"],
    ]
)


def test_the_last_row_settles_the_first(read):
    first = "a;01/02/2024;1.234;120;yes;7;Average\n"
    table = read(f"id;date;area;code;lift;size class;grade\n{first * 3}b;13/02/2024;2,5;020;maybe;7.5;Good\n")
    assert table.rows.select("date", "living_area").row(0) == (dt.date(2024, 2, 1), 1234)
    assert table.attributes.row(0) == ("120", "yes", 7, "Average")


def test_a_late_row_can_leave_the_first_in_doubt(read):
    with pytest.raises(InvalidInputError, match=r"'01/02/2024'.*`date_order`"):
        read("id,date\na,01/02/2024\nb,13/02/2024\nc,02/13/2024\n")


def test_a_summary_is_known_by_what_follows_it(read):
    table = read("grade,price,area\nGood,100,50\nAverage,100,50\nSource: a register of sales,,\n")
    assert [(one.row, one.reason) for one in table.rejected] == [
        (3, "The row holds totals."),
        (4, "The row is a note, not a record."),
    ]


def test_rows_of_one_home_meet_however_far_apart_they_lie(read):
    table = read("id,price\n" + "".join(f"{number % 7},{100 + number}\n" for number in range(21)))
    assert [warning.row for warning in table.warnings] == [9, 10, 11, None]
    assert "14 rows in all" in table.warnings[-1].message


@settings(max_examples=40)
@given(st.lists(st.lists(CELLS, min_size=5, max_size=7), min_size=2, max_size=4), st.booleans())
def test_any_table_reads_the_same_in_portions(read, rows, as_json):
    headers = ["id", "price", "date", "status", "other", "extra"]
    if as_json:
        text = "".join(json.dumps(dict(zip(headers, row, strict=False))) + "\n" for row in rows)
    else:
        text = "".join(";".join(row) + "\n" for row in [headers, *rows])
    try:
        table = read(text, separator=";", header_row=None if as_json else 1)
    except InvalidInputError:
        return
    assert not set(table.rows["row"]) & {one.row for one in table.rejected}


def test_a_shifted_row_is_rejected_though_the_proof_comes_at_the_end(read):
    full = "".join(f"{number},Main 1,250000,80,3\n" for number in range(60))
    table = read(f"id,address,price,living_area,rooms\nx,Main St,12,250000,80,\n{full}z,Main 1,250000,80,\n")
    assert ([rejected.row for rejected in table.rejected], len(table.rows)) == ([2], 61)


def test_one_stray_decimal_does_not_outweigh_many_rows_of_few_values(read):
    rows = "".join(f"{number};100;{number % 4 + 1}.500 m;2,5\n" for number in range(200))
    table = f"id;price;levy;rooms\n{rows}z;100;199.5 m;2,5\n"
    with pytest.raises(InvalidInputError, match=r"'levy', '1\.500 m' could be 1\.5 or 1500"):
        read(table)
    assert read(table, decimal=",").attributes["levy"].gather([0, -1]).to_list() == [1500, 199.5]


def test_words_that_stand_together_do_not_make_text_of_a_column_of_numbers(read):
    cells = [*range(1, 1001), *[""] * 1000, *["ask"] * 100]
    table = read("id,garden\n" + "".join(f"{number},{cell}\n" for number, cell in enumerate(cells)))
    assert table.attributes["garden"].drop_nulls().to_list() == list(range(1, 1001))


def test_an_odd_value_leaves_the_other_nested_objects_their_fields(read):
    places = [*[{"lat": 47.5, "lon": 8.5}] * 5, [], "unknown town"]
    table = read("".join(json.dumps({"id": at, "location": place}) + "\n" for at, place in enumerate(places)))
    assert table.rows["latitude"].to_list() == [*[47.5] * 5, None, None]


def test_one_impossible_latitude_at_the_end_is_not_most_of_them(read):
    table = read("id,lat,lon\n" + "".join(f"{number},47.5,8.5\n" for number in range(30)) + "z,475,8.5\n")
    assert [warning for warning in table.warnings if "Most" in warning.message] == []


def test_a_long_cell_of_several_lines_and_an_apostrophe_of_its_own_are_read(read):
    table = read(f'id,price,address,text\na,100,"\'s-Gravenhage; +31 70","x\n{"y" * 140_000}"\nb,200,Main 1,z\n')
    assert table.rows.select("address", "price").rows() == [("'s-Gravenhage; +31 70", 100), ("Main 1", 200)]


def test_the_rejected_file_has_every_cell_and_leaves_no_number_in_doubt(read):
    good = "".join(f"{number},quiet,100,2024-02-03\n" for number in range(60))
    table = read(f"id,description,price,date\n{good}b,a,b,c,d,,e,f,g,250000,2024-02-03\n")
    assert table.rejected_file.decode().endswith('"d,,e,f,g,250000,2024-02-03"\n')

    lines = [{"id": "a", "price": "250.000,5"}, {"id": "b", "price": "tbd", "living_area": 92.375, "rooms": "2,5"}]
    rejected = read("".join(json.dumps(line) + "\n" for line in lines)).rejected_file.decode()
    assert read(rejected.replace("tbd", "5"), decimal=",").rows["living_area"].to_list() == [92.375]

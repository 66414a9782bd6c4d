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

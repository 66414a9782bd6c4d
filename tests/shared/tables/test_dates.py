import datetime as dt

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fanlight.shared.errors import InvalidInputError
from fanlight.shared.tables import TableOptions, date_readings, date_style, parse_clock, parse_dates
from fanlight.shared.tables.columns import Columns


@pytest.fixture(autouse=True, scope="module")
def _in_2026():
    with pytest.MonkeyPatch.context() as patch:
        for module in (date_readings, date_style):
            patch.setattr(module, "this_year", lambda: 2026)
        yield


def read(cells, order=None):
    """In portions of one cell, so that only the whole column can settle a doubt."""
    portions = [pl.Series("sold", [cell]) for cell in cells]
    whole = Columns(["sold"], len(cells), lambda _: iter(portions), TableOptions(date_order=order), ",")
    dates = pl.concat(map(whole.dates, portions))
    assert dates.equals(parse_dates(pl.concat(portions), order))
    return dates.cast(pl.String).to_list()


@pytest.mark.parametrize(
    ("cells", "dates"),
    [
        (["24/01/15", "27/12/20"], ["2015-01-24", "2020-12-27"]),
        (["24-01-15", "31-12-20"], ["2015-01-24", "2020-12-31"]),
        (["24/01/15", "5/3/20"], ["2015-01-24", "2020-03-05"]),
        (["24/01/15", "98/12/20"], ["2024-01-15", "1998-12-20"]),
        (["31/01/24", "32/01/24"], ["2024-01-31", None]),
        (["24.01.15", "01.02.20"], ["2015-01-24", "2020-02-01"]),
        (["01.02.2024"], ["2024-02-01"]),
        (["01.02.2024", "01.13.2024"], ["2024-01-02", "2024-01-13"]),
        (["10124", "310124", "31223"], ["2024-01-01", "2024-01-31", "2023-12-03"]),
        ([10124, 13124, 71524], ["2024-01-01", "2024-01-31", "2024-07-15"]),
        (["41023", "41024"], ["2012-04-24", "2012-04-25"]),
        (["10124", "45322"], ["1927-09-19", "2024-01-31"]),
        (["45322", "150124"], ["2024-01-31", None]),
        (["201012", "310112"], ["2012-10-20", "2012-01-31"]),
        (["201012", "202401"], ["2010-12-01", "2024-01-01"]),
        (["Dec-23", "Jan-24", "Feb-24"], ["2023-12-01", "2024-01-01", "2024-02-01"]),
        (["Oct 99", "Jan 00"], ["1999-10-01", "2000-01-01"]),
        (["Jan-24", "Feb-03", "Mar-15"], [None, None, None]),
        (["Jan-23", "Jan-24"], [None, None]),
    ],
)
def test_the_whole_column_settles_its_dates(cells, dates):
    assert read(cells) == dates


@pytest.mark.parametrize(
    ("cells", "day_first", "year_first"),
    [
        (["24/01/15", "23/12/20", "24/03/05"], "2015-01-24", "2024-01-15"),
        (["24. 01. 15."], "2015-01-24", "2024-01-15"),
        (["10124", "150124", "31223"], "2024-01-01", "2001-01-24"),
        (["10124"], "2024-01-01", "2001-01-24"),
        (["201012", "201011"], "2012-10-20", "2020-10-12"),
    ],
)
def test_where_the_year_could_be_at_either_end_the_user_says_which(cells, day_first, year_first):
    with pytest.raises(InvalidInputError, match=r"'sold'.*`date_order`"):
        read(cells)
    assert (read(cells, "dmy")[0], read(cells, "ymd")[0]) == (day_first, year_first)


@pytest.mark.parametrize("cell", ["24.01.15", "24-Jan-15"])
def test_the_option_overrides_what_is_usual(cell):
    assert read([cell]) + read([cell], "ymd") == ["2015-01-24", "2024-01-15"]


def test_a_long_run_of_months_is_not_taken_for_days():
    months = [f"{year}-{month:02}-01" for year in (2010, 2011) for month in range(1, 13)]
    assert read([month[:7].replace("-", "") for month in months]) == months


@given(
    st.lists(st.dates(dt.date(1950, 1, 1), dt.date(2026, 12, 31)), min_size=1, max_size=4),
    st.sampled_from([("%d/%m/%y", "dmy"), ("%m/%d/%y", "mdy"), ("%y/%m/%d", "ymd"), ("%d%m%y", "dmy")]),
)
def test_dates_with_short_years_are_right_or_refused(dates, style):
    cells, expected = [date.strftime(style[0]) for date in dates], list(map(str, dates))
    assert read(cells, style[1]) == expected
    try:
        unaided = read(cells)
    except InvalidInputError:
        return
    assert unaided == expected


@pytest.mark.parametrize(
    ("date", "cells"),
    [
        ("2024-04-01", ["2024Q2", "2024-q2", "Q2 2024", "2Q24", "T2 2024", "2024K2", "2024M04", "202404"]),
        ("2024-03-01", ["1 Mrz 2024", "1. Maerz 2024", "Mrz 2024"]),
        ("2024-01-01", ["1 Jän 2024", "1. Jänner 2024"]),
        ("2024-02-01", ["1 fevrier 2024", "1 Subat 2024"]),
        ("2014-10-13", ["13 X 2014", "13.X.2014 r.", "2014. X. 13."]),
        ("2024-01-15", ["2024-01-15 10:00 EST", "1/15/2024 11:00 PM CEST", "Mon Jan 15 10:00:00 EST 2024"]),
        (
            "2024-01-15",
            ["2024年1月15日", "24年1月15日", "２０２４年１月１５日", "2024年1月15日 10:00", "2024년 1월 15일"],
        ),
        (
            "2015-01-15",
            ["2015年01月15日（木曜日）", "2015年1月15日(木)", "2015年1月15日星期四", "2015년 1월 15일 목요일"],
        ),
        (None, ["II 2024", "2024M13", "202413", "Jan-24", "13 XIII 2014"]),
    ],
)
def test_spellings_that_need_no_other_cell(date, cells):
    assert {cell: read([cell])[0] for cell in cells} == dict.fromkeys(cells, date)


def test_a_named_zone_moves_the_time_of_day():
    cells = ["2024-01-15 10:00 EST", "1/15/2024 1:00 PM CET", "Mon Jan 15 10:00:00 PST 2024", "2024-01-15 10:00 GMT+02"]
    assert parse_clock(pl.Series([*cells, "2024-01-15 10:00"])).dt.total_hours().to_list() == [15, 12, 18, 8, 10]

import csv
import datetime as dt
import io
import math

import polars as pl
import pytest
from babel.dates import format_date
from babel.numbers import format_decimal
from hypothesis import example, given
from hypothesis import strategies as st

from fanlight.shared.errors import InvalidInputError
from fanlight.shared.tables import parse_booleans, parse_codes, parse_dates, parse_numbers, parse_text, write_csv
from fanlight.shared.tables.export import unguarded

DATES = st.dates(dt.date(1950, 1, 1), dt.date(2025, 12, 31))
NOISE = st.lists(st.text("0123456789.,-+/:() e$m²٣Tjan", max_size=14) | st.text(max_size=8) | st.none(), max_size=8)


def column(*cells):
    return pl.Series("amount", cells, dtype=pl.String)


@pytest.mark.parametrize(
    ("cell", "value", "unit"),
    [
        ("1,234.5", 1234.5, None),
        ("1.234,5", 1234.5, None),
        ("1\u202f234,5", 1234.5, None),
        ("1’234.50", 1234.5, None),
        ("12,34,567", 1234567, None),
        ("1.200.000", 1200000, None),
        ("0,125", 0.125, None),
        ("8.00E+05", 800000, None),
        ("1,234E+05", 123400, None),
        ("(12)", -12, None),
        ("12-", -12, None),
        ("−3.5", -3.5, None),
        ("１２", 12, None),
        (".5", 0.5, None),
        ("$1,234", 1234, "$"),
        ("-$5", -5, "$"),
        ("1.234 €", 1234, "€"),
        ("Rs.500", 500, "rs"),
        ("1 973 kr/mån", 1973, "kr/mån"),
        ("4500,-", 4500, None),
        ("54,5 m²", 54.5, "m2"),
        ("900 sq. ft.", 900, "sqft"),
    ],
)
def test_a_number_is_read_with_its_unit(cell, value, unit):
    numbers = parse_numbers(column(cell, "N/A"))
    assert numbers.values.to_list() == [value, None]
    assert numbers.units.to_list() == [unit, None]
    assert not numbers.unreadable.any()


@pytest.mark.parametrize("cell", ["two", "1-2", "3 of 5", "1,2,3", "1 2", "1½", "inf", "1e999", "(5", "#DIV/0!", "3+"])
def test_other_text_is_unreadable_rather_than_half_read(cell):
    numbers = parse_numbers(column(cell))
    assert (numbers.values[0], numbers.unreadable[0]) == (None, True)


@pytest.mark.parametrize("cell", ["1.234", "1,234"])
def test_an_ambiguous_number_names_its_column_and_the_option(cell):
    with pytest.raises(InvalidInputError, match=r"'amount'.*1\.234 or 1234.*`decimal`"):
        parse_numbers(column(cell, "7"))


def test_an_ambiguous_number_is_settled_by_its_range_the_option_or_its_column():
    assert parse_numbers(column("-122.257"), decimal=",", within=(-180, 180)).values[0] == -122.257
    assert parse_numbers(column("1.234"), decimal=",").values[0] == 1234
    assert parse_numbers(column("1.234", "2.5")).values[0] == 1.234
    assert parse_numbers(column("1.234", "1.200.000")).values[0] == 1234


def test_one_stray_cell_does_not_settle_hundreds_of_ambiguous_ones():
    with pytest.raises(InvalidInputError, match="`decimal`"):
        parse_numbers(column(*(f"{thousands}.000" for thousands in range(100, 400)), "199.5"))


@given(
    st.lists(st.decimals(-(10**9), 10**9, places=3), min_size=1, max_size=6),
    st.sampled_from([("en_US", "."), ("en_IN", "."), ("de_CH", "."), ("de_DE", ","), ("fr_FR", ","), ("sv_SE", ",")]),
)
def test_numbers_from_any_locale_are_right_or_refused_and_the_option_always_settles_them(values, style):
    locale, mark = style
    cells = column(*(format_decimal(value, locale=locale) for value in values))
    expected = [float(value) for value in values]
    assert parse_numbers(cells, decimal=mark).values.to_list() == expected
    try:
        unaided = parse_numbers(cells).values.to_list()
    except InvalidInputError:
        return
    assert unaided == expected


@given(NOISE)
def test_noise_gives_finite_numbers_dates_or_nothing(cells):
    values = parse_numbers(column(*cells), decimal=".").values
    assert all(math.isfinite(value) for value in values.drop_nulls())
    dates = parse_dates(column(*cells), "dmy")
    assert (len(values), len(dates), dates.dtype) == (len(cells), len(cells), pl.Date)


@pytest.mark.parametrize(
    "cell",
    [
        *["2024-01-31", "2024/1/31", "20240131", "20240131T000000", "2024-01-31T23:30:00-05:00", "2024年1月31日"],
        *["31.01.2024", "1/31/24", "31/01/24", "1/31/2024 11:05 PM", "31-Jan-24", "January 31st, 2024"],
        *["Wed, 31 Jan 2024 10:00:00 GMT", "45322", "45322.75", "1706659200000"],
    ],
)
def test_a_date_is_read_however_it_is_spelled(cell):
    assert parse_dates(column(cell, None)).to_list() == [dt.date(2024, 1, 31), None]


@pytest.mark.parametrize("cell", ["2024", "Q5 2024", "2023-02-29", "13/13/2024", "before 2024-01-31", "8", "May"])
def test_what_is_no_date_stays_unknown(cell):
    assert parse_dates(column(cell)).to_list() == [None]


@pytest.mark.parametrize("cells", [["01/02/2024"], ["01/02/2024", "13/01/2024", "01/13/2024"], ["24-01-23"]])
def test_an_ambiguous_date_names_its_column_and_the_option(cells):
    with pytest.raises(InvalidInputError, match=r"'amount'.*`date_order`"):
        parse_dates(column(*cells))


@given(st.lists(DATES, min_size=1, max_size=5), st.sampled_from([("%d/%m/%Y", "dmy"), ("%m-%d-%Y", "mdy")]))
def test_numeric_dates_are_right_or_refused_and_the_option_always_settles_them(dates, style):
    cells = column(*(date.strftime(style[0]) for date in dates))
    assert parse_dates(cells, style[1]).to_list() == dates
    if any(date.day > 12 for date in dates) or all(date.day == date.month for date in dates):
        assert parse_dates(cells).to_list() == dates
    else:
        with pytest.raises(InvalidInputError):
            parse_dates(cells)


@given(DATES, st.sampled_from(["en", "de", "fr", "es", "it", "pt", "nl", "sv", "fi", "pl", "ru", "tr"]))
def test_month_names_are_read_in_common_languages(date, language):
    assert parse_dates(column(format_date(date, "long", language)))[0] == date


def test_text_codes_and_booleans():
    assert parse_text(column(" a\xa0b\0 ", "n/a", "None", "")).to_list() == ["a b", None, "None", None]
    assert parse_codes(column("007", "12.0", '="01067"', "1.50")).to_list() == ["007", "12", "01067", "1.50"]
    assert parse_codes(pl.Series([622280070620.0, float("nan")])).to_list() == ["622280070620", None]
    assert parse_booleans(column("Yes", "FALSE", "nej", "maybe", None)).to_list() == [True, False, False, None, None]


@given(st.lists(st.text("=+-@\t\r\n ;,\"'a01é", min_size=1, max_size=5), min_size=1, max_size=5))
@example(["a", "a;=1+1;", "'=1", '\n"=1', "'\t", "007", "'007"])
def test_exported_text_is_kept_but_never_starts_a_formula(texts):
    frame = pl.DataFrame({"first": "x", texts[0]: texts, "change": -1.5})
    content = write_csv(frame.with_columns(kind=pl.lit("=1", pl.Categorical))).decode("utf-8-sig")
    rows = list(csv.reader(io.StringIO(content, newline="")))
    assert unguarded(pl.Series([row[1] for row in rows])).to_list() == [texts[0], *texts]
    assert not any(row[1].lstrip().startswith(tuple("=+-@")) for row in rows)
    assert rows[1][2:] == ["-1.5", "'=1"]


@pytest.mark.parametrize("separator", ";\t")
@given(st.lists(st.text("=@\t\r\n ;\"'a", max_size=6), min_size=1, max_size=3))
def test_no_formula_appears_where_a_spreadsheet_splits_an_export_otherwise(separator, texts):
    content = write_csv(pl.DataFrame({"first": "x", "text": texts})).decode("utf-8-sig")
    rows = csv.reader(io.StringIO(content, newline=""), delimiter=separator)
    assert [cell for row in rows for cell in row if cell.lstrip().startswith(("=", "@"))] == []


@pytest.mark.parametrize("cell", ["2024-03", "03/2024", "3.2024", "March 2024"])
def test_a_month_gives_its_first_day(cell):
    assert parse_dates(column(cell))[0] == dt.date(2024, 3, 1)

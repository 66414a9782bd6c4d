import datetime as dt
import io
import re
import zipfile

import polars as pl
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from fanlight.shared.errors import TooLargeError
from fanlight.shared.tables import TableOptions, parse_text, read_table, workbook, xlsx
from fanlight.shared.tables.number_formats import parse_format
from tests.pictures import zipped


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("workbooks") / "upload"

    def read(content, **options):
        path.write_bytes(content)
        return read_table(path, "t.xlsx", TableOptions(**options))

    return read


def formatted(*cells, corner=(0, 0)):
    """A sheet whose column `x` holds these pairs of a value and a number format."""
    file, (top, left) = io.BytesIO(), corner
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        sheet.write_row(top, left, ["n", None, "x"])
        for row, (value, code) in enumerate(cells, top + 1):
            sheet.write(row, left, row)
            sheet.write(row, left + 2, value, book.add_format({"num_format": code}))
    return file.getvalue()


def shown(table):
    return parse_text(table.cells["x"]).to_list()


@pytest.mark.parametrize(
    ("value", "code", "text"),
    [
        (7, "000", "007"),
        (1234, "000", "1234"),
        (2134, "00000", "02134"),
        (1455, "000\\ 00", "014 55"),
        (21341234, "00000\\-0000", "02134-1234"),
        (2134, "[<=99999]00000;00000\\-0000", "02134"),
        (21341234, "[<=99999]00000;00000\\-0000", "02134-1234"),
        (7, '"A-"000', "A-007"),
        (7.5, "000", "7.5"),
        (100, '0 "m²"', "100 m²"),
        (100, 'General" sq ft"', "100 sq ft"),
        (450000, "#,##0 [$€-407]", "450000 €"),
        (-5, '"$"#,##0_);[Red]\\("$"#,##0\\)', "-$5"),
        (450000, "#,##0.00", "450000"),
        (450000, "0.00E+00", "450000"),
        (1, '"yes";;"no"', "1"),
        (7, "@", "7"),
        ("7", "000", "7"),
    ],
)
def test_a_format_adds_its_zeros_and_words(read, value, code, text):
    assert shown(read(formatted((value, code)))) == [text]


@pytest.mark.parametrize(
    ("value", "code", "number", "unit"),
    [
        (0.125, "0.0%", 12.5, "%"),
        (0.07, 9, 7, "%"),
        (0.123456, 10, 12.3456, "%"),
        (12.5, '0.0"%"', 12.5, "%"),
        (61.125, "0\\ \\m\\²", 61.125, "m2"),
        (450000.49, '_-* #,##0\\ "kr"_-;\\-* #,##0\\ "kr"_-;_-* "-"\\ "kr"_-;_-@_-', 450000.49, "kr"),
        (1450000, '[>=10000000]"₹"##\\,##\\,##\\,##0;"₹"##\\,##\\,##0', 1450000, "₹"),
        (450000, '"Fr." #,##0.\\-\\-', 450000, "fr"),
        (450000, '#,##0",- €"', 450000, "€"),
        (450123, '$#,##0,"K"', 450123, "$"),
        (1450123, '0.0,, "Mio. EUR"', 1450123, "eur"),
        (450123, '0,"k"', 450123, None),
        (2.5, '# ?/? "acres"', 2.5, "acres"),
        (54.5, "[$-409]0.0", 54.5, None),
    ],
)
@pytest.mark.parametrize("decimal", ".,")
def test_a_format_gives_the_unit_and_takes_no_digits(read, value, code, number, unit, decimal):
    numbers = read(formatted((value, code)), decimal=decimal).numbers("x")
    assert (numbers.values[0], numbers.units[0]) == (number, unit)


@pytest.mark.parametrize("corner", [(0, 0), (3, 27)])
def test_each_cell_keeps_its_own_format_across_portions(read, monkeypatch, corner):
    monkeypatch.setattr(workbook, "portion_rows", lambda _: 2)
    monkeypatch.setattr(xlsx, "_CHUNK_BYTES", 1001)
    cells = [(1, "0"), (2, "0"), (3, "$0"), (None, "$0"), ("soon", "$0"), (4, '0" €"'), (5, "00")]
    assert shown(read(formatted(*cells * 9, corner=corner))) == ["1", "2", "$3", None, "soon", "4 €", "05"] * 9


def test_dates_stay_dates_beside_formatted_numbers(read):
    table = read(formatted((dt.date(2024, 2, 1), "[$-407]dd.mm.yyyy"), (45322, "00000")))
    assert table.dates("x").to_list() == [dt.date(2024, 2, 1), dt.date(2024, 1, 31)]


def test_formats_are_found_however_the_xml_is_laid_out(read):
    with zipfile.ZipFile(io.BytesIO(formatted((7, "000")))) as archive:
        parts = {name: archive.read(name).decode() for name in archive.namelist()}
    sheet = re.sub(r'<c (r="\w+") (s="\d+")>', r'<c \2 t="n" \1>', parts.pop("xl/worksheets/sheet1.xml"))
    parts["xl/worksheets/Homes.xml"] = re.sub(r"<(/?)(?=\w)", r"<\1x:", sheet).replace("xmlns=", "xmlns:x=")
    links = "xl/_rels/workbook.xml.rels"
    parts[links] = parts[links].replace("worksheets/sheet1.xml", "/xl/worksheets/Homes.xml")
    assert shown(read(zipped(parts))) == ["007"]


@given(st.lists(st.sampled_from([*'0#?.,;%" -\\_*[]$€/@', "[<5]", "[$€-1]", "General", "E+"]), max_size=8).map("".join))
def test_no_format_changes_the_digits(code):
    if found := parse_format(code):
        assert "987" in re.sub(r"[^1-9]", "", found.write(pl.Series([987.0]))[0])


def test_only_a_sheet_that_is_read_must_be_within_the_limits(read):
    def book(hidden):
        file = io.BytesIO()
        with xlsxwriter.Workbook(file) as book:
            book.add_worksheet("Sales").write_column(0, 0, ["x", 7])
            notes = book.add_worksheet("Notes")
            notes.write(0, 1200, "stray")
            if hidden:
                notes.hide()
        return file.getvalue()

    assert shown(read(book(hidden=False), sheet="Sales")) == shown(read(book(hidden=True))) == ["7"]
    with pytest.raises(TooLargeError, match=r"'Notes'.*1,201 columns.*`sheet`"):
        read(book(hidden=False))
    with pytest.raises(TooLargeError, match="1,201 columns"):
        read(book(hidden=True), sheet="Notes")

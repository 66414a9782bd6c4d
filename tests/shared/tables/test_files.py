import csv
import datetime as dt
import gzip
import io
import json
import zipfile

import polars as pl
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from fanlight.shared import limits
from fanlight.shared.errors import FanlightError, InvalidInputError, TooLargeError
from fanlight.shared.tables import TableOptions, parse_text, read_table

CLEAN = "id,street,price\n007,Åsgatan 7,100\n008,Müllerstraße 3,200\n"


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("tables") / "upload [1]*"

    def read(content, filename="table.csv", **options):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, filename, TableOptions(**options))

    return read


def workbook(**sheets):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"default_date_format": "dd/mm/yyyy"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for (row, column), cells in rows.items():
                sheet.write_row(row, column, cells)
    return file.getvalue()


def open_document():
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
    return file.getvalue()


def parquet(frame):
    file = io.BytesIO()
    frame.write_parquet(file)
    return file.getvalue()


BINARY = {
    "t.xlsx": workbook(Sales={(0, 0): ["id", "price"], (1, 0): ["a", 100]}),
    "t.parquet": parquet(pl.DataFrame({"id": ["a"], "price": [100]})),
}


def text(table):
    return pl.DataFrame([parse_text(column) for column in table.cells]).to_dict(as_series=False)


@pytest.mark.parametrize(
    "content",
    [
        *(CLEAN.replace(",", separator) for separator in (";", "\t", "|", ", ")),
        *(CLEAN.replace("\n", end) for end in ("\r\n", "\r", ",\n", "\n\n", "\n,,\n")),
        *(CLEAN.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "utf-16-le", "cp1252")),
        CLEAN.rstrip(),
        CLEAN.replace("Å", "A\u030a"),
        "Sales\n" + CLEAN.replace(" 7", " 7\0"),
        CLEAN.replace(",200", ",200,,"),
        CLEAN.replace("Åsgatan 7", ' "Åsgatan 7"'),
        "Sales, spring\n\n" + CLEAN,
        "sep=;\n" + CLEAN.replace(",", ";"),
        "Report,Sold homes,Spring\n" + CLEAN,
        CLEAN + "\x1a",
        CLEAN.replace("\n00", "\n'00"),
        CLEAN.replace("\n008", "\n\ufeffid,street,price\n008"),
    ],
)
def test_a_file_as_people_save_it_reads_like_its_clean_twin(read, content):
    assert text(read(content)) == {
        "id": ["007", "008"],
        "street": ["Åsgatan 7", "Müllerstraße 3"],
        "price": ["100", "200"],
    }


def test_utf8_is_never_taken_for_a_code_page_however_late_or_odd_its_letters(read):
    assert read("id,street\n" + "1,Elm\n" * 100_000 + "2,叼哼剑撮叼哼剑撮\n").cells["street"][-1] == "叼哼剑撮叼哼剑撮"


def test_a_code_page_is_reported_and_can_be_named(read):
    assert "`encoding`" in read(CLEAN.encode("cp1252")).notes[0]
    assert read("id,city\n1,Łódź\n".encode("cp1250"), encoding="cp1250").cells["city"][0] == "Łódź"
    with pytest.raises(ValidationError, match="not a known text encoding"):
        TableOptions(encoding="zip")


def test_rows_are_numbered_as_in_a_spreadsheet_and_malformed_ones_are_set_aside(read):
    table = read(
        'Sales\nid,note,price\n1,"two\nlines",5\n\n2,Elm, Oak,6\n3,5" pipe,7\n4,short\nTotal,,18\nSource: us\n'
    )
    assert table.rows.to_list() == [3, 6, 7]
    assert table.cells["note"].to_list() == ["two\nlines", '5" pipe', "short"]
    assert list(table.malformed) == [5, 8, 9]
    assert "more cells" in table.malformed[5]


def test_a_shifted_row_is_caught_even_when_the_cell_pushed_out_is_empty(read):
    assert list(read("id,price,note\n1,500,\n2,1,200,\n3,700,new\n").malformed) == [3]


def test_repeated_and_missing_names_are_made_distinct(read):
    assert read(",price,price,\n0,1,2,\n").cells.columns == ["Unnamed: 0", "price", "price (2)"]


def test_a_row_of_units_joins_the_header(read):
    table = read("id,area,price\n,m²,[EUR]\n1,50,100\n")
    assert (table.cells.columns, table.rows.to_list()) == (["id", "area (m²)", "price (EUR)"], [3])


def test_the_header_row_can_be_named(read):
    assert read("tehty,tänään\nnro,hinta\n1,2\n", header_row=2).cells.columns == ["nro", "hinta"]


@pytest.mark.parametrize(
    "content",
    [
        "Nr;Straße;Kaufpreis;Fläche;\nA1;Weg 1;450.000,00\xa0€;54 m²;Balkon\nA2;Weg 2;380.000 EUR;64 m²;Garten\n",
        "nro,hinta,huoneet,2022,2023\nA1,450000,3,1,2\nA2,N/A,N/A,N/A,N/A\n",
        "judge,left,right,winner,\nann,a,b,left,too dark\nann,a,c,right,unsure\n",
        "Address,Cost,Unit,Side\n1 Oak,100,Room,Left\n2 Oak,200,Room,Right\n",
        "rater,a,b,choice\nann,x,y,left\njudge,x,y,right\n",
        "name,room,\n1.jpg,kitchen,sure\n2.jpg,bedroom,dark\n",
        "tuomari,vasen,oikea,voittaja\nann,a,b,left\nann,a,c,right\n",
    ],
)
def test_a_wordy_record_is_not_taken_for_the_header(read, content):
    table = read(content)
    assert sorted([*table.rows, *table.malformed]) == [2, 3]


@pytest.mark.parametrize(
    ("row", "is_total"),
    [
        ("North Total,,830000,", True),
        ("Total (2 homes),,830.000 €,", True),
        ("Gesamtergebnis,,830000,7", True),
        ("Median,,415000,3.5", True),
        ("Residence Total,Elm Street,415000,", False),
        ("Summa 4,12,415000,3", False),
        ("SUM-001,,415000,", False),
        ("Median Road 4,,415000,", False),
        ("Summerhouse,,415000,", False),
    ],
)
def test_a_row_of_totals_is_told_from_a_home_with_such_a_name(read, row, is_total):
    assert list(read(f"name,street,price,beds\nA,Oak Street,830000,7\n{row}\n").malformed) == [3] * is_total


def test_a_table_of_two_columns_has_totals_too(read):
    assert list(read("id,price\n1,450000\nTotal,450000\n").malformed) == [3]
    assert not read("name,room\ntotal,kitchen\n").malformed


def test_other_columns_settle_an_ambiguous_number_but_never_make_a_price_tiny(read):
    assert read("price;area\n250.000;54,5\n").numbers("price", large=True).values[0] == 250_000
    assert read('price,area\n"250,000",54\n').numbers("price", large=True).values[0] == 250_000
    with pytest.raises(InvalidInputError, match="`decimal`"):
        read("price;latitude\n250.000;52.52\n").numbers("price", large=True)


def test_a_workbook_keeps_its_row_numbers_types_and_precision(read):
    rows = {
        (0, 1): ["Sales"],
        (2, 1): ["id", "sold", "ratio", "mixed"],
        (3, 1): ["007", dt.date(2024, 2, 1), 1.234, dt.date(2024, 2, 1)],
        (5, 1): [8, dt.date(2024, 3, 1), 59.123456789012, 45322],
    }
    table = read(workbook(Cover={(0, 0): ["Report"]}, Sales=rows), "sales.xlsx")
    assert table.rows.to_list() == [4, 6]
    assert text(table)["id"] == ["007", "8"]
    assert table.dates("sold").to_list() == [dt.date(2024, 2, 1), dt.date(2024, 3, 1)]
    assert table.dates("mixed").to_list() == [dt.date(2024, 2, 1), dt.date(2024, 1, 31)]
    assert table.numbers("ratio").values.to_list() == [1.234, 59.123456789012]


def test_between_two_sheets_the_user_chooses(read):
    book = workbook(**{year: {(0, 0): ["id", "year"], (1, 0): ["a", year]} for year in ("2023", "2024")})
    with pytest.raises(InvalidInputError, match=r"`sheet`.*2023.*2024"):
        read(book)
    assert text(read(book, sheet=2024))["year"] == ["2024"]


def test_json_lines_keep_their_types_and_a_bad_line_fails_alone(read):
    table = read('{"a": 1.234, "at": {"lat": 5}, "tags": ["x", "NaN"]}\n\n{oops\n{"a": NaN, "b": true}\n', "t.jsonl")
    assert table.cells.to_dict(as_series=False) == {
        "a": [1.234, None],
        "at.lat": [5, None],
        "tags": ["x, NaN", None],
        "b": [None, True],
    }
    assert (table.rows.to_list(), list(table.malformed)) == ([1, 4], [3])


def test_a_json_column_may_change_type_late_in_the_file(read):
    table = read('{"a": true, "b": 1}\n' * 20_000 + '{"a": 2, "b": "x"}\n', "t.jsonl")
    assert table.cells[[0, -1]].rows() == [("true", "1"), ("2", "x")]


def test_parquet_columns_become_plain_ones(read):
    frame = pl.DataFrame(
        {
            "lat": pl.Series([47.51], dtype=pl.Float32),
            "kind": pl.Series(["flat"], dtype=pl.Categorical),
            "at": [{"x": 1}],
            "tags": [[1, 2]],
        }
    )
    assert read(parquet(frame)).cells.to_dicts() == [{"lat": 47.51, "kind": "flat", "at.x": 1, "tags": "[1,2]"}]


@pytest.mark.parametrize(
    ("content", "filename", "cause"),
    [
        ("", "t.csv", "empty"),
        ("\ufeff\n \n", "t.csv", "empty"),
        (",,\n,,\n", "t.csv", "empty"),
        ("id,price\n", "t.csv", "no rows"),
        ("1,100\n2,200\n", "t.csv", "no row of column names"),
        (CLEAN[:-8], "t.csv", "cut off"),
        ('id,note\n1,"open\n2,x\n', "t.csv", "quote in row 2"),
        ('id,note\n1,"open\n2,"x"\n', "t.csv", "quote in row 2"),
        ('{"id": 1}\n{"id', "t.jsonl", "cut off"),
        ('[{"id": 1}]', "t.json", "JSON array"),
        ('[\n{"id": 1},\n{"id": 2}\n]', "t.json", "JSON array"),
        ("1\n2\n", "t.json", "not JSON Lines"),
        (CLEAN + "00", "t.csv", "cut off"),
        (gzip.compress(CLEAN.encode(), mtime=0), "t.csv.gz", "gzip"),
        ("<html><table><tr><th>id</th></tr>\n<tr><td>1</td></tr>", "t.xls", "HTML"),
        (open_document(), "t.ods", "OpenDocument"),
        ('{"a": ' + "[" * 900 + "]" * 900 + "}", "t.jsonl", "nested too deeply"),
        (parquet(pl.DataFrame({"id": [1]}))[:-9], "t.parquet", "cut off"),
        (workbook(Sales={(0, 0): ["id"]})[:-99], "t.xlsx", "cut off"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(500), "t.xls", "not XLSX"),
    ],
    ids=range(20),
)
def test_an_unusable_file_is_refused_with_the_cause(read, content, filename, cause):
    with pytest.raises(InvalidInputError, match=cause):
        read(content, filename)


@pytest.mark.parametrize(
    "content",
    [
        lambda: "id\n" + "1\n" * (limits.TABLE_ROWS + 100),
        lambda: "id\n" + "1" * (limits.TABLE_LINE_LENGTH + 1),
        lambda: "a," * limits.TABLE_COLUMNS + "a\n1\n",
        lambda: "a," * 900 + "a\n" + "\n" * 1_000_000,
        lambda: "".join(f'{{"key{number}": 1}}\n' for number in range(limits.TABLE_COLUMNS + 1)),
        lambda: parquet(pl.DataFrame({"id": pl.zeros(limits.TABLE_ROWS + 1, pl.Int8, eager=True)})),
        lambda: workbook(Sales={(0, 0): ["id"], (1_000_000, 900): ["stray"]}),
    ],
)
def test_a_table_past_a_limit_is_refused(read, content):
    with pytest.raises(TooLargeError):
        read(content())


@given(
    st.lists(st.lists(st.text('ab1 ,;"\n\té', max_size=6), min_size=2, max_size=2), min_size=1, max_size=5),
    st.sampled_from(",;\t|"),
)
def test_any_cells_survive_a_round_trip(read, rows, separator):
    file = io.StringIO()
    csv.writer(file, delimiter=separator).writerows([["id", "left", "right"], *(["7", *row] for row in rows)])
    assert read(file.getvalue(), separator=separator).cells.fill_null("").rows() == [("7", *row) for row in rows]


@given(
    st.text('ab1,;"\n\t {}:', max_size=40).map(str.encode) | st.binary(max_size=40),
    st.sampled_from(["t.csv", "t.jsonl"]),
)
def test_noise_is_read_or_refused_but_never_crashes(read, content, filename):
    try:
        table = read(content, filename)
    except FanlightError:
        return
    assert len(table.cells) == len(table.rows)


@given(st.sampled_from(["t.xlsx", "t.parquet"]), st.integers(0, 10**6), st.binary(max_size=3), st.booleans())
def test_a_damaged_binary_file_is_read_or_refused_but_never_crashes(read, filename, place, damage, cut):
    whole = BINARY[filename]
    place %= len(whole)
    try:
        table = read(whole[:place] + damage + (b"" if cut else whole[place + len(damage) :]), filename)
    except FanlightError:
        return
    assert len(table.cells) == len(table.rows)


JSON_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text("ab.*^$", max_size=3), inner, max_size=2),
    max_leaves=6,
)


@given(st.lists(st.dictionaries(st.text("ab.*^$ ", max_size=3), JSON_VALUES, max_size=3), min_size=1, max_size=4))
def test_any_json_objects_give_a_row_each(read, records):
    table = read("".join(json.dumps({"id": at, **record}) + "\n" for at, record in enumerate(records)), "t.jsonl")
    assert (table.cells["id"].to_list(), table.malformed) == (list(range(len(records))), {})


def test_line_breaks_inside_cells_do_not_count_as_rows(read, monkeypatch):
    monkeypatch.setattr(limits, "TABLE_ROWS", 100)
    assert len(read("id,note\n" + '1,"a\nb\nc"\n' * 100).cells) == 100
    with pytest.raises(TooLargeError, match="more than 100 rows"):
        read("id,note\n" + "1,a\n" * 101)


@pytest.mark.parametrize(
    ("labels", "set_aside"),
    [
        (["Good", "Average", "Poor"], []),
        (["Average", "Good", "Average"], []),
        (["Elm", "Oak", "Average", "Total"], [4, 5]),
    ],
)
def test_average_is_a_summary_only_below_all_the_records(read, labels, set_aside):
    table = read("condition,price,area\n" + "".join(f"{label},100,50\n" for label in labels))
    assert list(table.malformed) == set_aside


def test_a_number_among_text_cells_is_never_read_as_thousands(read):
    rows = {(0, 0): ["id", "area"], (1, 0): ["a", 61.125], (2, 0): ["b", "54,5"], (3, 0): ["c", "1.250"]}
    assert read(workbook(Sales=rows), "sales.xlsx", decimal=",").numbers("area").values.to_list() == [
        61.125,
        54.5,
        1250,
    ]
    del rows[3, 0]
    assert read(workbook(Sales=rows), "sales.xlsx").numbers("area").values.to_list() == [61.125, 54.5]

import datetime as dt

import pytest

from fanlight.shared.errors import InvalidInputError
from fanlight.shared.tables import TableOptions, read_table
from fanlight.valuation.market_index.table import index_points


@pytest.fixture
def read(tmp_path):
    def read(text):
        (path := tmp_path / "index.csv").write_text(text, encoding="utf-8")
        return index_points(read_table(path, path.name, TableOptions()))

    return read


@pytest.mark.parametrize(
    "text",
    [
        "date,value\n2024-01-01,980.5\n2024-02-01,1200\n",
        "\ufeffHouse prices\r\n\r\n Month ;CSUSHPINSA\r\nJan 2024;980,5\r\n\r\nFebruar 2024;1.200\r\n",
        'Period,Price Index\n45292,$980.50\n2024-02,"$1,200"\n',
        "Title,All homes\nSource,Statistics\n\nDatum,Index\n01.2024,980.5\n02.2024,1200\n\nSource: Statistics\n",
        "date,Index (2015=100%)\n2024-01,980.5\n2024-02,1200\n",
        "date,value,note\n2024-01,980.5,\n2024-02,1200,revised\nSource: Statistics,,\n",
    ],
)
def test_an_index_as_people_save_it_reads_like_its_clean_twin(read, text):
    expected = [(dt.date(2024, 1, 1), 980.5), (dt.date(2024, 2, 1), 1200)]
    assert [(point.date, point.value) for point in read(text)] == expected


def test_a_year_is_a_period(read):
    assert [point.date for point in read("year,hpi\n2023,100\n2024,104\n")] == [
        dt.date(2023, 1, 1),
        dt.date(2024, 1, 1),
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("date,value\n2024-01,950k\n2024-02,1.1M\n", "'value' has values in k and m"),
        ("date,value\n2024-01,990000\n2024-02,$1.1M\n", "'value' has values in"),
        ("date,value\n2024-01,2.5%\n2024-02,0.4%\n", "'value' has values in %"),
        ("date,state,value\n2024-01,WA,100\n2024-01,OR,140\n2024-02,WA,101\n", "Rows 2 and 3.*`region`"),
        ("date,value\n2024-01,100\n2024-02,N/A\n", "Row 3 needs a positive number in 'value'"),
        ("date,value\n2024-01,100\nsoon,\n2024-03,101\n", "Row 3 needs a date such as .* not 'soon'"),
        ("date,Change (%)\n2024-01,0.4\n2024-02,1.2\n", "rates of change"),
    ],
)
def test_what_would_be_misread_is_refused(read, text, cause):
    with pytest.raises(InvalidInputError, match=cause):
        read(text)

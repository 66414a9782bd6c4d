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
    ],
)
def test_an_index_as_people_save_it_reads_like_its_clean_twin(read, text):
    expected = [(dt.date(2024, 1, 1), 980.5), (dt.date(2024, 2, 1), 1200)]
    assert [(point.date, point.value) for point in read(text)] == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("date,value\n2024-01,950k\n2024-02,1.1M\n", "'value' has values in k and m"),
        ("date,value\n2024-01,990000\n2024-02,$1.1M\n", "'value' has values in"),
        ("date,value\n2024-01,2.5%\n2024-02,0.4%\n", "'value' has values in %"),
        ("date,state,value\n2024-01,WA,100\n2024-01,OR,140\n2024-02,WA,101\n", "Rows 2 and 3.*`region`"),
        ("date,value\n2024-01,100\n2024-02,N/A\n", "Row 3 needs a positive number in 'value'"),
    ],
)
def test_what_would_be_misread_is_refused(read, text, cause):
    with pytest.raises(InvalidInputError, match=cause):
        read(text)

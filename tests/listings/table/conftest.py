import pytest

from fanlight.listings.table import read_listings
from fanlight.shared.tables import TableOptions, read_table


@pytest.fixture(scope="session")
def read(tmp_path_factory):
    """Reads a file, or the text of one, for a market of sales in m2 and euros unless told otherwise."""
    scratch = tmp_path_factory.mktemp("listings") / "table.csv"

    def read(source, *, area_unit="m2", kind="sale", currency="EUR", columns=None, **options):
        if isinstance(source, str):
            scratch.write_text(source, encoding="utf-8")
            source = scratch
        market = {"area_unit": area_unit, "kind": kind, "currency": currency}
        return read_listings(read_table(source, source.name, TableOptions(**options)), **market, columns=columns or {})

    return read

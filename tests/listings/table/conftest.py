import tempfile
from pathlib import Path
from types import SimpleNamespace

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from fanlight.listings.table import read_listings
from fanlight.listings.table.portion import Portion
from fanlight.shared.errors import InvalidInputError
from fanlight.shared.schemas import Market
from fanlight.shared.tables import TableOptions, open_table, spool


def read_whole(path, market, columns, options):
    with tempfile.TemporaryDirectory() as folder:
        table = open_table(path, path.name, options, Path(folder))
        read = read_listings(table, market, columns, Path(folder))
        frames = [portion.in_one() for portion in read.portions()]
        rejected_file = read.rejected_file.read_bytes()
    frame = pl.concat(frames)
    assert sum(some["id"].n_unique() for some in frames) == frame["id"].n_unique(), "a listing's rows were parted"
    assert frame.unique("id", keep="first", maintain_order=True)["row"].is_sorted()
    assert (read.accepted, read.rejected_count) == (len(frame), len(read.rejected))
    return frame.sort("row"), {
        "mapping": read.mapping,
        "rejected": read.rejected,
        "warnings": read.warnings,
        "rejected_file": rejected_file,
    }


@pytest.fixture(scope="session")
def read(tmp_path_factory):
    """Reads a file, or the text of one, for a market of sales in m2 and euros unless told otherwise.

    It does so twice, the second time in small portions, which must make no difference.
    """
    scratch = tmp_path_factory.mktemp("listings") / "table.csv"

    def read(source, *, area_unit="m2", kind="sale", currency="EUR", columns=None, **options):
        if isinstance(source, str):
            scratch.write_text(source, encoding="utf-8")
            source = scratch
        market = Market(id="m", uid="m", area_unit=area_unit, kind=kind, currency=currency, synthetic=False)
        request = source, market, columns or {}, TableOptions(**options)
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(spool, "PORTION_CELLS", source.stat().st_size // 20)
            try:
                portioned = read_whole(*request)
            except InvalidInputError as error:
                portioned = error
        if isinstance(portioned, Exception):
            with pytest.raises(InvalidInputError) as refusal:
                read_whole(*request)
            assert str(refusal.value) == str(portioned)
            raise portioned
        try:
            frame, rest = read_whole(*request)
        except InvalidInputError as error:
            pytest.fail(f"Refused only when read whole: {error}")
        assert_frame_equal(portioned[0], frame, check_column_order=False, check_exact=True)
        assert portioned[1] == rest
        return SimpleNamespace(**Portion.of(frame)._asdict(), **rest)

    return read

import unicodedata
import zipfile
from contextlib import closing, suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fanlight.listings.archive import PhotoArchive, assign, possible_ids
from fanlight.shared import limits
from fanlight.shared.errors import InvalidInputError, TooLargeError
from tests.damage import damaged
from tests.pictures import picture, with_raw_name, zipped, zipped_by_explorer

IDS = {"1", "2", "12", "A", "A_1", "007"}


@pytest.mark.parametrize(
    "expected",
    [
        {"1_kitchen.jpg": "1", "12_kitchen.jpg": "12", "2.jpg": "2", "3_kitchen.jpg": None},
        {"photos/1_a.jpg": "1", "photos/batch two/2_a.jpg": "2"},
        {"A_1_front.jpg": "A_1", "A_2_front.jpg": "A"},
        {"007/a.jpg": "007", "7/a.jpg": None},
        {"12/1_kitchen.jpg": "12", "A/2.jpg": "A", "2_loose.jpg": "2"},
        {"export/12/1/a.jpg": "12", "export/A/inside/a.jpg": "A"},
        {"12/a.jpg": "12", "999/1_kitchen.jpg": None},
        {"photos/77/1.jpg": None, "photos/77/2_kitchen.jpg": None},
        {"0001/1.jpg": None, "0002/1.jpg": None, "batch 2/1_a.jpg": "1"},
        {"12/1_kitchen.jpg": "12", "12/garden.jpg": "12"},
    ],
)
def test_a_photo_goes_to_its_own_listing_or_to_none(expected):
    assert assign(expected, IDS & possible_ids(expected)) == expected


@pytest.mark.parametrize("names", [["12/1_a.jpg", "12/2_a.jpg"], ["12/1/a.jpg", "12/2/a.jpg"]])
def test_an_outer_folder_that_happens_to_be_an_id_is_not_guessed_at(names):
    with pytest.raises(InvalidInputError, match="folder '12'"):
        assign(names, IDS)


def opened(tmp_path, content):
    (tmp_path / "photos.zip").write_bytes(content)
    return closing(PhotoArchive(tmp_path / "photos.zip"))


def test_litter_is_ignored_and_files_come_in_gallery_order(tmp_path):
    names = ["1\\10.jpg", "1/2.JPG", "1/", "__MACOSX/1/._2.JPG", "1/.DS_Store", "1/Thumbs.db", "./2_a.jpg"]
    with opened(tmp_path, zipped(dict.fromkeys(names, b""))) as archive:
        assert [name for name, _ in archive.files] == ["./2_a.jpg", "1/2.JPG", "1/10.jpg"]


@pytest.mark.parametrize(
    "raw", [unicodedata.normalize("NFD", "Åby/1.jpg").encode(), "Åby\\1.jpg".encode("cp437")], ids=["macOS", "Windows"]
)
def test_a_name_matches_the_id_as_typed(tmp_path, raw):
    with opened(tmp_path, with_raw_name(raw, b"")) as archive:
        assert archive.files[0][0] == "Åby/1.jpg"


@pytest.mark.parametrize("content", [b"", picture(1, (640, 480), "BMP"), bytes(3_000_000)], ids=len)
def test_deflate64_gives_the_same_file(tmp_path, content):
    with opened(tmp_path, zipped_by_explorer("1/a.jpg", content)) as archive:
        assert archive.read(archive.files[0][1]) == content


def test_a_file_that_expands_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "PHOTO_BYTES", limits.MEGABYTE)
    with (
        opened(tmp_path, zipped({"1/a.jpg": bytes(10_000_000)})) as archive,
        pytest.raises(TooLargeError, match="1 MB"),
    ):
        archive.read(archive.files[0][1])


@pytest.mark.parametrize("limit", ["ZIP_ENTRIES", "ZIP_DIRECTORY_BYTES", "ZIP_EXPANDED_BYTES"])
def test_a_zip_past_a_limit_is_refused(tmp_path, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 1)
    with pytest.raises(TooLargeError, match="A zip may hold"):
        opened(tmp_path, zipped({"1/a.jpg": b"a", "1/b.jpg": b"b"}))


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (zipped({"1/a.jpg": b"photo"}, zipfile.ZIP_STORED).replace(b"photo", b"phyto"), "damaged"),
        (zipped({"1/a.jpg": b"photo"}, zipfile.ZIP_BZIP2), "other than Deflate"),
        (zipped_by_explorer("1/a.jpg", bytes(100_000), stated_size=10), "damaged"),
    ],
    ids=["checksum", "bzip2", "longer than stated"],
)
def test_an_unreadable_entry_says_why(tmp_path, content, reason):
    with opened(tmp_path, content) as archive, pytest.raises(InvalidInputError, match=reason):
        archive.read(archive.files[0][1])


PHOTO = picture(1, (8, 8), "BMP")


@given(damaged(zipped({"1/å.bmp": PHOTO})) | damaged(zipped_by_explorer("1/a.bmp", PHOTO)))
def test_a_damaged_zip_gives_the_right_file_or_a_refusal(tmp_path_factory, content):
    with suppress(InvalidInputError, TooLargeError), opened(tmp_path_factory.getbasetemp(), content) as archive:
        assert all(archive.read(entry) == PHOTO for _, entry in archive.files)


_PART = st.sampled_from([*sorted(IDS), "3", "1_a", "A_1_b", "2.jpg", "1_.jpg", "..", ".", "", "_", "photos"])


@given(st.lists(st.lists(_PART, min_size=1, max_size=4).map("/".join), max_size=5))
def test_any_name_goes_to_a_listing_that_it_names_or_to_none_in_any_order(names):
    with suppress(InvalidInputError):
        assigned = assign(names, IDS & possible_ids(names))
        assert assigned == assign(names[::-1], IDS)
        assert all(owner is None or owner in IDS & possible_ids([name]) for name, owner in assigned.items())

import unicodedata
import zipfile
from contextlib import closing, suppress

import pytest
from hypothesis import given

from fanlight.listings.archive import PhotoArchive
from fanlight.shared import limits
from fanlight.shared.errors import InvalidInputError, TooLargeError
from tests.damage import damaged
from tests.pictures import picture, with_raw_name, zipped, zipped_by_explorer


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


def test_a_western_european_name_is_read_as_windows_wrote_it(tmp_path):
    with opened(tmp_path, with_raw_name("Søby-Ávila/1.jpg".encode("cp850"), b"")) as archive:
        assert archive.files[0][0] == "Søby-Ávila/1.jpg"


@pytest.mark.parametrize(
    "names",
    [[".photos/1_a.jpg", ".photos/.cache/1_a.jpg", "__MACOSX/.photos/._1_a.jpg"], ["1_a.jpg", ".cache/1_a.jpg"]],
)
def test_a_hidden_folder_is_read_only_if_it_holds_everything(tmp_path, names):
    with opened(tmp_path, zipped(dict.fromkeys(names, b""))) as archive:
        assert [name for name, _ in archive.files] == names[:1]


def test_a_zip_with_only_hidden_photos_says_so(tmp_path):
    with pytest.raises(InvalidInputError, match=r"hidden folders.*\.photos/1_a\.jpg"):
        opened(tmp_path, zipped({"homes.csv": b"", ".photos/1_a.jpg": b""}))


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

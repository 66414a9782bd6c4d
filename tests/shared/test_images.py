import contextlib
import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image, ImageCms, ImageOps

from fanlight.shared import images, limits
from fanlight.shared.errors import InvalidInputError, TooLargeError, UnavailableError
from tests.pictures import png_claiming

FORMATS = {
    "JPEG": "image/jpeg",
    "PNG": "image/png",
    "WEBP": "image/webp",
    "AVIF": "image/avif",
    "HEIF": "image/heif",
    "GIF": "image/gif",
    "BMP": "image/bmp",
    "TIFF": "image/tiff",
}


def quarters(size=(96, 64)):
    """A picture that every flip and turn changes."""
    colours = np.array([[(220, 30, 30), (30, 220, 30)], [(30, 30, 220), (220, 220, 30)]], np.uint8)
    return Image.fromarray(colours).resize(size, Image.Resampling.NEAREST)


def saved(image, kind, **options):
    buffer = io.BytesIO()
    image.save(buffer, kind, **options)
    return buffer.getvalue()


def difference(one, other):
    return np.abs(np.asarray(one, float) - np.asarray(other, float)).mean()


SAMPLES = {kind: saved(quarters(), kind) for kind in FORMATS}


@pytest.mark.parametrize("kind", FORMATS)
def test_every_format_is_recognised_by_its_content(kind):
    assert images.probe(SAMPLES[kind]) == images.ImageInfo(96, 64, FORMATS[kind])
    assert difference(images.decode(SAMPLES[kind], 224), quarters()) < 6


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "AVIF", "HEIF", "TIFF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_photos_are_turned_upright_exactly_once(kind, orientation):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    expected = ImageOps.exif_transpose(Image.open(io.BytesIO(saved(quarters(), "PNG", exif=exif))))
    data = saved(quarters(), kind, exif=exif.tobytes())

    info = images.probe(data)
    assert (info.width, info.height) == expected.size
    assert difference(images.decode(data, 224), expected) < 6


def test_broken_metadata_does_not_refuse_good_pixels():
    data = saved(quarters(), "PNG", exif=b"Exif\0\0not a TIFF header", icc_profile=b"not a profile")
    assert difference(images.decode(data, 224), quarters()) == 0


@pytest.mark.parametrize("kind", ["JPEG", "PNG"])
def test_large_photos_are_decoded_small_but_not_too_small(kind):
    picture = images.decode(saved(quarters((4000, 3000)), kind), 224)
    assert 224 <= picture.height < 4 * 224
    assert picture.width / picture.height == pytest.approx(4 / 3, abs=0.01)


@pytest.mark.parametrize("mode", ["RGBA", "LA", "P"])
def test_transparent_areas_become_white(mode):
    plan = Image.new("RGBA", (8, 8), (0, 0, 0, 0))
    plan.putpixel((0, 0), (0, 0, 0, 255))
    picture = images.decode(saved(plan.convert(mode), "PNG"), 224)
    assert (picture.getpixel((0, 0)), picture.getpixel((4, 4))) == ((0, 0, 0), (255, 255, 255))


@pytest.mark.parametrize("kind", ["PNG", "TIFF"])
def test_sixteen_bit_greys_are_scaled_not_clipped(kind):
    data = saved(Image.fromarray(np.array([[0, 0x4000, 0xFFFF]], np.uint16)), kind)
    assert np.asarray(images.decode(data, 224))[0, :, 0].tolist() == [0, 64, 255]


def test_cmyk_keeps_its_colours():
    assert difference(images.decode(saved(quarters().convert("CMYK"), "JPEG"), 224), quarters()) < 6


def test_an_embedded_profile_is_converted_to_srgb():
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    red_for_blue = profile.replace(b"rXYZ", b"tmp_").replace(b"bXYZ", b"rXYZ").replace(b"tmp_", b"bXYZ")
    data = saved(Image.new("RGB", (4, 4), (200, 100, 20)), "PNG", icc_profile=red_for_blue)
    assert images.decode(data, 224).getpixel((0, 0)) == pytest.approx((20, 100, 200), abs=2)


@pytest.mark.parametrize("size", [(1, 1), (20_000, 1), (2, 20_000)])
@pytest.mark.parametrize("kind", ["JPEG", "PNG"])
def test_very_thin_images_work(size, kind):
    data = saved(Image.new("RGB", size, "red"), kind)
    assert images.decode(data, 224).size == size
    assert max(Image.open(io.BytesIO(images.render_jpeg(data, 320))).size) == min(320, max(size))


@pytest.mark.parametrize(
    ("data", "error", "cause"),
    [
        (b"", InvalidInputError, "empty"),
        (b"id,price\n1,2\n", InvalidInputError, "not an image"),
        (saved(quarters(), "PPM"), InvalidInputError, "supported format"),
        (png_claiming(15_000, 15_000), TooLargeError, "210 megapixels"),
        (png_claiming(90_000, 90_000), TooLargeError, "210 megapixels"),
    ],
    ids=["empty", "text", "other format", "too many pixels", "far too many pixels"],
)
@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
def test_a_refusal_names_its_cause(data, error, cause):
    with pytest.raises(error, match=cause):
        images.probe(data)


def test_a_file_past_the_byte_limit_is_refused():
    with pytest.raises(TooLargeError, match="64 MB"):
        images.probe(SAMPLES["JPEG"].ljust(limits.PHOTO_BYTES + 1))


def test_probing_reads_no_pixels():
    assert images.probe(png_claiming(16_320, 12_240)) == images.ImageInfo(16_320, 12_240, "image/png")


@pytest.mark.parametrize("kind", FORMATS)
def test_a_truncated_photo_is_refused(kind):
    data = saved(Image.fromarray(np.random.default_rng(0).integers(256, size=(128, 128, 3), dtype=np.uint8)), kind)
    with pytest.raises(InvalidInputError):
        images.decode(data[: len(data) * 2 // 3], 224)


@given(st.sampled_from(list(FORMATS)), st.integers(0, 600), st.binary(min_size=1, max_size=4))
@pytest.mark.filterwarnings("ignore")
def test_a_damaged_photo_is_decoded_or_refused_but_nothing_else(kind, position, damage):
    data = SAMPLES[kind][:position] + damage + SAMPLES[kind][position + len(damage) :]
    with contextlib.suppress(InvalidInputError, TooLargeError):
        assert images.decode(data, 32).mode == "RGB"


def test_a_rendering_is_upright_and_carries_no_metadata():
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    exif.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSMapDatum] = "private"
    data = saved(quarters((1200, 800)), "JPEG", exif=exif, xmp=b"private", comment=b"private")
    assert data.count(b"private") == 3

    rendering = images.render_jpeg(data, 300)

    assert b"private" not in rendering
    assert not Image.open(io.BytesIO(rendering)).getexif()
    assert difference(Image.open(io.BytesIO(rendering)), quarters((300, 200)).rotate(-90, expand=True)) < 6


def test_a_rendering_is_never_enlarged():
    assert Image.open(io.BytesIO(images.render_jpeg(SAMPLES["PNG"], 1600))).size == (96, 64)


def test_real_files_of_every_format_open(test_data):
    paths = [path for path in (test_data / "formats").iterdir() if "LICENSE" not in path.name]
    assert len(paths) > 20
    for path in paths:
        info, picture = images.probe(path.read_bytes()), images.decode(path.read_bytes(), 224)
        assert path.suffix.lower() in images.PHOTO_SUFFIXES
        assert picture.width / picture.height == pytest.approx(info.width / info.height, rel=0.01), path.name
        assert np.asarray(picture).std() > 5, path.name


def test_a_lack_of_memory_is_not_blamed_on_the_photo(monkeypatch):
    def exhausted(*_):
        raise MemoryError

    photo = saved(quarters(), "PNG")
    monkeypatch.setattr(Image.core, "new", exhausted)
    with pytest.raises(UnavailableError, match="memory"):
        images.decode(photo, 32)

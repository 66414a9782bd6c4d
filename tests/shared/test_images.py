import contextlib
import io
import struct
import subprocess
import sys

import numpy as np
import pillow_heif
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image, ImageCms, ImageOps, PngImagePlugin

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


@pytest.mark.parametrize("chunk", [b"eXIf", b"zTXt"])
def test_a_png_is_turned_by_exif_that_follows_its_pixels(chunk):
    exif, text = Image.Exif(), PngImagePlugin.PngInfo()
    exif[ExifTags.Base.Orientation] = 6
    text.add_text("Raw profile type exif", f"\nexif\n{len(exif.tobytes())}\n{exif.tobytes().hex()}", zip=True)
    data = saved(quarters(), "PNG", **({"exif": exif} if chunk == b"eXIf" else {"pnginfo": text}))
    start, end = data.index(chunk) - 4, data.index(b"IDAT") - 4
    late = data[:start] + data[end:-12] + data[start:end] + data[-12:]

    assert images.probe(late) == images.ImageInfo(64, 96, "image/png")
    assert difference(images.decode(late, 224), quarters().rotate(-90, expand=True)) == 0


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


@pytest.mark.parametrize(
    ("dtype", "white"), [("float32", 1), ("float32", 255), ("float32", 65535), ("int32", 255), ("int32", 2**31 - 1)]
)
def test_greys_with_no_stated_range_are_scaled_by_the_one_that_they_use(dtype, white):
    data = saved(Image.fromarray((np.array([[0, 0.2, 1]]) * white).astype(dtype)), "TIFF")
    assert np.asarray(images.decode(data, 224))[0, :, 0].tolist() == [0, 51, 255]


def test_stray_float_levels_do_not_darken_the_rest():
    data = saved(Image.fromarray(np.array([[-1, 0.2, 1.1, np.nan, np.inf]], np.float32)), "TIFF")
    assert np.asarray(images.decode(data, 224))[0, :, 0].tolist() == [0, 51, 255, 0, 255]


@pytest.mark.parametrize("mode", ["1", "P", "LA", "RGBA"])
def test_strips_join_without_a_seam(mode, monkeypatch):
    monkeypatch.setattr(images, "_STRIP_PIXELS", 1000)
    noise = Image.fromarray(np.random.default_rng(0).integers(256, size=(101, 67, 3), dtype=np.uint8)).convert(mode)
    assert difference(images.decode(saved(noise, "PNG"), 10), noise.convert("RGB").reduce(3)) == 0


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak from /proc")
@pytest.mark.parametrize(("mode", "options"), [("1", {}), ("P", {"transparency": 0})])
def test_a_huge_image_of_one_byte_a_pixel_is_never_widened_whole(mode, options):
    script = """
import sys
from fanlight.shared import images
def peak():
    return int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) * 1024
before = peak()
images.decode(sys.stdin.buffer.read(), 224)
print(peak() - before)
"""
    data = saved(Image.new(mode, (8000, 8000)), "PNG", **options)
    rise = int(subprocess.run([sys.executable, "-c", script], input=data, capture_output=True, check=True).stdout)
    assert rise < 2 * 8000 * 8000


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


@pytest.fixture(params=["HEIF", "AVIF"])
def boxed(request, monkeypatch):
    """A file in boxes, the HEIC in tiles as phones write it, and the place of its last box, which holds the pixels."""
    monkeypatch.setattr(pillow_heif.options, "GRID_TILE_SIZE", 64)
    data = saved(quarters((256, 192)), request.param)
    assert request.param == "AVIF" or b"grid" in data
    return data, data.index(b"mdat") - 4


@pytest.mark.parametrize("size", ["32 bits", "64 bits", "to the end"])
def test_a_boxed_photo_is_refused_wherever_its_pixels_are_cut(boxed, size):
    data, box = boxed
    if size == "64 bits":  # the longer header overwrites the first pixels, so this file is only probed
        data = data[:box] + struct.pack(">I4sQ", 1, b"mdat", len(data) - box) + data[box + 16 :]
    elif size == "to the end":
        data = data[:box] + bytes(4) + data[box + 4 :]
    assert images.probe(data).width == 256
    for end in range(box, len(data)):
        with pytest.raises(InvalidInputError, match="truncated"):
            images.probe(data[:end])


@pytest.mark.parametrize("trailer", [b"\0\0\0\x0csefdSEFT", b"\0\1\0\0mpvd half a film", b"vendor's own data", b"\0"])
def test_data_after_a_boxed_photo_is_no_damage(boxed, trailer):
    assert difference(images.decode(boxed[0] + trailer, 224), quarters((256, 192))) < 6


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

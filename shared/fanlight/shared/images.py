"""Opening photos: upright, in sRGB, and no larger than the caller needs."""

import io
import math
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pillow_heif
from PIL import ExifTags, Image, ImageCms, PngImagePlugin, UnidentifiedImageError

from fanlight.shared import heif, limits
from fanlight.shared.errors import FanlightError, InvalidInputError, TooLargeError, UnavailableError

PHOTO_SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".png", ".webp", ".avif"}
    | {".heic", ".heif", ".hif", ".gif", ".bmp", ".tif", ".tiff"}
)

_FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "HEIF", "GIF", "BMP", "TIFF")  # the JPEG reader opens MPO too
_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_SIDEWAYS = (5, 6, 7, 8)
_ORIENTATION_HOLDERS = ("exif", "Raw profile type exif", "XML:com.adobe.xmp")
_SRGB = ImageCms.createProfile("sRGB")

# Pixels take 4 bytes each, so photos that decode to more than this take turns.
_HUGE_PIXELS = 40_000_000
_HUGE_TURN = threading.Lock()
_STRIP_PIXELS = 2_000_000

_DEEP_WHITES = (1, 255, 1023, 4095, 65535)
_OVERSHOOT = 1.5
"""Sharpening and highlights leave some levels above white."""

pillow_heif.register_heif_opener(depth_images=False, aux_images=False)
Image.MAX_IMAGE_PIXELS = limits.PHOTO_PIXELS  # Pillow's own limit is below what phones take


@dataclass(frozen=True)
class ImageInfo:
    width: int
    height: int
    media_type: str


def probe(data: bytes) -> ImageInfo:
    """Read the upright size and the type from the header. Damage further on shows only when the photo is decoded."""
    with _opened(data) as image:
        width, height = image.size[::-1] if _orientation(image) in _SIDEWAYS else image.size
        return ImageInfo(width, height, "image/jpeg" if image.format == "MPO" else Image.MIME[str(image.format)])


def decode(data: bytes, min_side: int) -> Image.Image:
    """The photo in upright sRGB. A large one is scaled down, but its shorter side stays at `min_side` or more."""
    with _opened(data) as image:
        return _load(image, min_side)


def render_jpeg(data: bytes, max_side: int) -> bytes:
    """The photo as an upright JPEG that fits in a square of `max_side`, with no metadata."""
    with _opened(data) as image:
        picture = _load(image, max(1, max_side * min(image.size) // max(image.size)))
    picture.thumbnail((max_side, max_side))
    buffer = io.BytesIO()
    picture.save(buffer, "JPEG", quality=85)
    return buffer.getvalue()


def check_file_size(size: int) -> None:
    if size > limits.PHOTO_BYTES:
        raise TooLargeError(f"The file is larger than the limit of {limits.PHOTO_BYTES // limits.MEGABYTE} MB.")


@contextmanager
def _opened(data: bytes) -> Iterator[Image.Image]:
    if not data:
        raise InvalidInputError("The file is empty.")
    check_file_size(len(data))
    if heif.is_cut_short(data):
        raise InvalidInputError("The photo is truncated: the file ends before its picture does.")
    too_many_pixels = f"The photo has more than the limit of {limits.PHOTO_PIXELS // 1_000_000} megapixels."
    try:
        image = Image.open(io.BytesIO(data), formats=_FORMATS)
        if image.width * image.height > limits.PHOTO_PIXELS:
            raise TooLargeError(too_many_pixels)
        if image.format == "PNG" and "exif" not in image.info:
            image.info = _png_metadata(data) | image.info
        yield image
    except FanlightError:
        raise
    except MemoryError as error:  # not the photo's fault, and a photo that is called corrupt is thrown out
        raise UnavailableError("There is not enough memory to decode the photo now.") from error
    except Image.DecompressionBombError as error:
        raise TooLargeError(too_many_pixels) from error
    except UnidentifiedImageError as error:
        raise InvalidInputError(
            "The file is not an image in a supported format (JPEG, PNG, WebP, AVIF, HEIC, GIF, BMP or TIFF)."
        ) from error
    except Exception as error:  # decoders report damage with a dozen exception types
        raise InvalidInputError(f"The photo is truncated or corrupt: {error}") from error


def _png_metadata(data: bytes) -> dict[str | tuple[int, int], Any]:
    """EXIF may follow the pixels, where Pillow finds it only by decoding them all."""
    file = io.BytesIO(data)
    file.seek(8)
    chunks = PngImagePlugin.PngStream(file)
    with suppress(Exception):  # damage that matters shows when the pixels are decoded
        for kind, start, length in iter(chunks.read, None):
            if kind == b"IEND":
                break
            if kind in (b"eXIf", b"tEXt", b"zTXt", b"iTXt"):
                chunks.call(kind, start, length)
            file.seek(start + length + 4)
    return {key: value for key, value in chunks.im_info.items() if key in _ORIENTATION_HOLDERS}


def _orientation(image: Image.Image) -> int:
    """The EXIF orientation that is still to be applied."""
    if image.format == "TIFF":  # Pillow turns these itself
        return 1
    try:
        # The base method, because PNG's own decodes every pixel to look for EXIF behind them.
        return int(Image.Image.getexif(image).get(ExifTags.Base.Orientation, 1))
    except Exception:  # broken metadata is no reason to refuse good pixels
        return 1


def _load(image: Image.Image, min_side: int) -> Image.Image:
    turn = _TURNS.get(_orientation(image))
    profile = image.info.get("icc_profile")
    image.draft(None, (min_side, min_side))
    with _HUGE_TURN if image.width * image.height > _HUGE_PIXELS else nullcontext():
        image.load()
        # Averaging blocks aliases, so leave the last factor of two to the caller's better filter.
        picture = _reduced(image, max(1, min(image.size) // (2 * min_side)))
        if picture is not image:
            image.close()
    picture = _in_srgb(picture, profile)
    picture.info = {}
    return picture if turn is None else picture.transpose(turn)


def _reduced(image: Image.Image, factor: int) -> Image.Image:
    """The image in RGB, L or CMYK, with sides that are `factor` times shorter."""
    if image.mode in ("RGB", "L", "CMYK") and not image.has_transparency_data:
        return image.reduce(factor) if factor > 1 else image
    # Converted whole, an image of one byte a pixel would need up to eight more.
    rows = factor * max(1, _STRIP_PIXELS // (image.width * factor))
    boxes = [(0, top, image.width, min(top + rows, image.height)) for top in range(0, image.height, rows)]
    white = _white(map(image.crop, boxes)) if image.mode in ("I", "F") else 65535
    strips = (_opaque(_eight_bit(image.crop(box), white)).reduce(factor) for box in boxes)
    first = next(strips)
    picture = first.crop((0, 0, first.width, math.ceil(image.height / factor)))
    for place, strip in enumerate(strips, 1):
        picture.paste(strip, (0, place * first.height))
    return picture


def _white(strips: Iterable[Image.Image]) -> float:
    """Files of floats and of 32-bit integers do not say which level is white."""
    peak = max(float(levels.max(initial=0, where=np.isfinite(levels))) for levels in map(np.asarray, strips))
    return next((white for white in _DEEP_WHITES if peak <= white * _OVERSHOOT), peak)


def _eight_bit(image: Image.Image, white: float) -> Image.Image:
    """Pillow narrows deep colour as it decodes, but clips deep greys to white."""
    if not image.mode.startswith(("I", "F")):
        return image
    levels = np.asarray(image)
    grey = (np.nan_to_num(levels.astype(np.float32)).clip(0, white) * (255 / white)).round().astype(np.uint8)
    if "transparency" in image.info:
        grey[levels == image.info["transparency"]] = 255
    return Image.fromarray(grey)


def _opaque(image: Image.Image) -> Image.Image:
    """The image in RGB or L, on white where it is transparent."""
    if image.has_transparency_data:
        layer = image if image.mode == "RGBA" else image.convert("RGBA")
        paper = Image.new("RGB", image.size, "white")
        paper.paste(layer, mask=layer)
        return paper
    return image.convert("L" if image.mode in ("1", "L") else "RGB")


def _in_srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    if profile:
        try:
            source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
            if not ImageCms.getProfileDescription(source).startswith("sRGB IEC61966"):
                return ImageCms.buildTransform(source, _SRGB, image.mode, "RGB").apply(image)
        except (OSError, ImageCms.PyCMSError):
            pass  # browsers too ignore a profile that is broken, or is for another colour model
    return image if image.mode == "RGB" else image.convert("RGB")

"""Small generated photos, for tests in which it does not matter what they show."""

import io
import struct
import zipfile
import zlib

import inflate64
import numpy as np
from PIL import Image


def picture(seed, size=(96, 64), kind="JPEG"):
    blocks = np.random.default_rng(seed).integers(0, 256, (4, 6, 3), dtype=np.uint8)
    file = io.BytesIO()
    Image.fromarray(blocks).resize(size, Image.Resampling.BICUBIC).save(file, kind)
    return file.getvalue()


def cut_short(seed):
    """Its header is sound, so only decoding finds the fault."""
    return picture(seed, (640, 480))[:2000]


def as_files(*contents):
    return [("files", (f"{number}.jpg", content)) for number, content in enumerate(contents)]


def zipped(files, compression=zipfile.ZIP_DEFLATED):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", compression) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()


def zipped_by_explorer(name, content, stated_size=None):
    """One file in Deflate64, which `zipfile` cannot write."""
    deflater = inflate64.Deflater()
    packed = deflater.deflate(content) + deflater.flush()
    stored = zipped({name: packed}, zipfile.ZIP_STORED)
    old = struct.pack("<III", zlib.crc32(packed), len(packed), len(packed))
    new = struct.pack("<III", zlib.crc32(content), len(packed), stated_size or len(content))
    archive = bytearray(stored.replace(old, new))
    archive[8] = archive[archive.rindex(b"PK\1\2") + 10] = 9
    return bytes(archive)


def with_raw_name(raw, content):
    """A zip whose one name is these bytes, and is not marked as UTF-8."""
    return zipped({"x" * len(raw): content}).replace(b"x" * len(raw), raw)


def png_claiming(width, height):
    data = picture(0, kind="PNG")
    header = b"IHDR" + struct.pack(">II", width, height) + data[24:29]
    return data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:]


def carries_metadata(jpeg):
    """Whether it has any segment but the JFIF header, such as EXIF, XMP or a comment."""
    return [marker for marker, _ in Image.open(io.BytesIO(jpeg)).applist] != ["APP0"]

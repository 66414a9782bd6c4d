"""Multipart requests: batches of photos, and JSON in a form field."""

from collections.abc import Sequence
from typing import Annotated, TypeVar

from fastapi import Depends, File, UploadFile
from fastapi.exceptions import RequestValidationError
from pydantic import TypeAdapter, ValidationError

from fanlight.shared import limits
from fanlight.shared.database import chunks
from fanlight.shared.embedder import Embedder, Vector
from fanlight.shared.errors import FanlightError, TooLargeError
from fanlight.shared.web.requests import parse_json

T = TypeVar("T")

_BYTES_AT_A_TIME = 128 * limits.MEGABYTE


async def _photo_batch(files: Annotated[list[UploadFile], File(description="Photos.")]) -> list[UploadFile]:
    if len(files) > limits.BATCH_PHOTOS:
        raise TooLargeError(f"A request may hold {limits.BATCH_PHOTOS} photos, and this one holds {len(files)}.")
    return files


PhotoBatch = Annotated[list[UploadFile], Depends(_photo_batch)]


def file_name(upload: UploadFile) -> str:
    return (upload.filename or "")[: limits.TEXT_LENGTH]


def read_photo(upload: UploadFile) -> bytes:
    """Stops one byte past the limit, which is enough for the image reader to refuse the photo."""
    upload.file.seek(0)
    return upload.file.read(min(upload.size or 0, limits.PHOTO_BYTES) + 1)


def embed_uploads(
    embedder: Embedder, uploads: Sequence[UploadFile], *, bulk: bool = False
) -> list[Vector | FanlightError]:
    """One vector or error per upload. Large photos go a few at a time, so that memory stays bounded."""
    largest = max((upload.size or 0 for upload in uploads), default=0)
    return [
        outcome
        for some in chunks(uploads, max(2, _BYTES_AT_A_TIME // max(largest, 1)))
        for outcome in embedder.embed_images([read_photo(upload) for upload in some], bulk=bulk)
    ]


def parse_json_field(name: str, text: str | None, kind: type[T]) -> T:
    """Validate a form field as a JSON body would be. An absent field is an empty object."""
    try:
        return TypeAdapter(kind).validate_python(parse_json(text or "{}", "body", name))
    except ValidationError as error:
        raise RequestValidationError(
            [{**fault, "loc": ("body", name, *fault["loc"])} for fault in error.errors()]
        ) from None

"""Answers that FastAPI does not build from a schema."""

from typing import Any

import orjson
from fastapi import Response


def unchecked_json(body: dict[str, Any]) -> Response:
    """For large batches: checking 10,000 answers against the schema would take longer than working them out."""
    return Response(orjson.dumps(body), media_type="application/json")


def download(content: bytes, media_type: str, name: str) -> Response:
    """`name` goes into a header as it is, so it must not be one that a user wrote freely."""
    return Response(content, media_type=media_type, headers={"Content-Disposition": f'attachment; filename="{name}"'})

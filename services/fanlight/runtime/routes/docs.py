"""The Swagger UI sandbox, served from this process so that it needs no other host."""

from importlib.resources import files
from typing import Any

from fastapi import APIRouter, FastAPI
from fastapi.responses import FileResponse

from fanlight.runtime.problems import MEDIA_TYPE
from fanlight.shared.errors import NotFoundError

router = APIRouter(include_in_schema=False)

_OURS = files("fanlight.runtime") / "static"
_SWAGGER = files("fastapi_swagger.resources")
_ASSETS = {"sandbox.js": _OURS} | dict.fromkeys(("swagger-ui-bundle.js", "swagger-ui.css"), _SWAGGER)
_POLICY = "default-src 'self'; img-src 'self' data: blob:; style-src 'self' 'unsafe-inline'; frame-ancestors 'none'"


@router.get("/docs")
async def sandbox() -> FileResponse:
    return FileResponse(str(_OURS / "sandbox.html"), headers={"Content-Security-Policy": _POLICY})


@router.get("/docs/{name}")
async def sandbox_asset(name: str) -> FileResponse:
    if name not in _ASSETS:
        raise NotFoundError(f"The sandbox has no file {name!r}.")
    return FileResponse(str(_ASSETS[name] / name))


def polish_openapi(app: FastAPI) -> None:
    generate = app.openapi

    def openapi() -> dict[str, Any]:
        document = generate()
        for path in document["paths"].values():
            for operation in path.values():
                _polish(operation)
        return document

    app.openapi = openapi  # type: ignore[method-assign]


def _polish(operation: dict[str, Any]) -> None:
    # FastAPI documents an error's model under the route's own media type. Ours are problem documents.
    for status, response in operation["responses"].items():
        if status.startswith(("4", "5")):
            response["content"] = {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}
    # Swagger UI fills in a parameter's own example, but not its schema's.
    for parameter in operation.get("parameters", []):
        if examples := parameter["schema"].get("examples"):
            parameter["example"] = examples[0]

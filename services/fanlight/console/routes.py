"""The console's files, which are built from the folder `console` of the repository, and what it needs to start."""

from importlib.resources import files

from fastapi import APIRouter, Request, Response
from fastapi.middleware.gzip import GZipMiddleware
from fastapi.staticfiles import StaticFiles
from pydantic import BaseModel, Field
from starlette.types import Scope

from fanlight.console.policy import content_policy
from fanlight.shared.web.dependencies import Reader, ThePlatform, api_router

_PAGES = {"/": "index.html", "/vote": "vote.html", "/worker.js": "worker.js"}


class _Files(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        # A browser asks each time whether a file has changed, so an upgrade never mixes old files with new.
        response.headers["Cache-Control"] = "no-cache"
        return response


_STATIC = files("fanlight.console") / "static"
_pages = _Files(directory=str(_STATIC))
assets = GZipMiddleware(_Files(directory=str(_STATIC / "console")), compresslevel=4)
"""To be mounted at /console."""

router = api_router("console", "/console")
page_router = APIRouter(include_in_schema=False)


class ConsoleSession(BaseModel):
    role: str = Field(description="The key's: `read`, `write` or `admin`.")
    map_tiles: str | None = Field(description="The address of map tiles, if the server names one.")
    map_attribution: str


@router.get("")
async def get_console_session(caller: Reader, platform: ThePlatform) -> ConsoleSession:
    """What the key may do, and the settings of the web console."""
    settings = platform.settings
    return ConsoleSession(role=caller.role, map_tiles=settings.map_tiles, map_attribution=settings.map_attribution)


async def _page(request: Request, platform: ThePlatform) -> Response:
    response = await _pages.get_response(_PAGES[request.scope["route"].path], request.scope)
    response.headers["Content-Security-Policy"] = content_policy(platform.settings.map_tiles)
    response.headers["Referrer-Policy"] = "no-referrer"
    return response


for _path in _PAGES:
    page_router.add_api_route(_path, _page)

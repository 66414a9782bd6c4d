"""What routes ask for: the caller, a market that the caller may reach, and the objects that the runtime wired up."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends, Path, Request, Security
from fastapi.security import HTTPBearer

from fanlight.shared import limits
from fanlight.shared.auth import Caller
from fanlight.shared.catalogue.markets import get_market
from fanlight.shared.embedder import Embedder
from fanlight.shared.errors import Problem
from fanlight.shared.schemas import MARKET_ID_PATTERN, Market, Role
from fanlight.shared.service import Platform
from fanlight.shared.web.requests import Allowed, CheckedRoute

_BEARER = HTTPBearer(auto_error=False, scheme_name="key", description="A Fanlight API key.")
JPEG: dict[int | str, dict[str, Any]] = {200: {"content": {"image/jpeg": {}}}}
"""The `responses` of a route that answers with an image."""
_PROBLEM = {"model": Problem, "description": "A problem document (RFC 9457)."}


def api_router(tag: str, prefix: str = "", *, root: str = "/v1") -> APIRouter:
    """A router under /v1. Its routes need a key, and take JSON-sized bodies unless they set `max_body_size`."""
    return APIRouter(
        prefix=root + prefix,
        tags=[tag],
        dependencies=[Security(_BEARER)],
        responses={"4XX": _PROBLEM, "5XX": _PROBLEM},
        max_body_size=limits.JSON_BYTES,
        route_class=CheckedRoute,
    )


def provided(kind: type) -> Any:
    """The dependency on the one object of this type that a service or the runtime provides."""

    async def dependency(request: Request) -> Any:
        return request.app.state.provided[kind]

    return Depends(dependency)


ThePlatform = Annotated[Platform, provided(Platform)]
TheEmbedder = Annotated[Embedder, provided(Embedder)]
MarketName = Annotated[str, Path(alias="market", pattern=MARKET_ID_PATTERN, examples=["sample"])]


def _market(role: Role) -> Any:
    def dependency(
        _allowed: Annotated[Caller, Depends(Allowed(role))], market_id: MarketName, platform: ThePlatform
    ) -> Market:
        with platform.database.read() as connection:
            return get_market(connection, market_id)

    return Depends(dependency)


Reader = Annotated[Caller, Depends(Allowed("read"))]
Writer = Annotated[Caller, Depends(Allowed("write"))]
Admin = Annotated[Caller, Depends(Allowed("admin"))]
ReadMarket = Annotated[Market, _market("read")]
WriteMarket = Annotated[Market, _market("write")]
AdminMarket = Annotated[Market, _market("admin")]

"""What every request under /v1 is checked for, before its route sees it."""

import json
import re
from collections.abc import Callable, Coroutine, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any

from fastapi import Request, Response
from fastapi.dependencies.models import Dependant
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute
from pydantic_core import from_json
from starlette.datastructures import FormData

from fanlight.shared import limits
from fanlight.shared.auth import Caller
from fanlight.shared.schemas import Role

# PostgreSQL cannot store it, so it is refused on SQLite too.
_NO_NUL = "Text may not hold a NUL character"
_ESCAPED_NUL = re.compile(r"(?<!\\)(?:\\\\)*+\\u0000")


@dataclass(frozen=True)
class Allowed:
    """The dependency on a caller who has this role, and reaches the market in the path."""

    role: Role

    async def __call__(self, request: Request) -> Caller:
        """`CheckedRoute` has made the check. On any other kind of route this fails, and so lets nobody in."""
        caller: Caller = request.state.allowed[self]
        return caller

    def check(self, request: Request) -> Caller:
        caller: Caller = request.state.caller
        caller.require_role(self.role)
        if "market" in request.path_params:
            caller.require_market(request.path_params["market"])
        return caller


class CheckedRoute(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle, permissions = super().get_route_handler(), dict.fromkeys(_permissions(self.dependant))

        async def checked(request: Request) -> Response:
            # FastAPI reads a body before it runs dependencies, so any key could make it store an upload.
            request.state.allowed = {allowed: allowed.check(request) for allowed in permissions}
            _refuse_nul("path", request.path_params.items())
            _refuse_nul("query", request.query_params.multi_items())
            return await handle(_CheckedRequest(request.scope, request.receive))

        return checked


def parse_json(text: str, *place: str) -> Any:
    if r"\u0000" in text and _ESCAPED_NUL.search(text):
        raise _invalid(_NO_NUL, *place)
    try:
        parsed = from_json(text)
    except ValueError as error:
        too_deep = "recursion limit" in str(error)
        cause = f"JSON may be nested {limits.JSON_DEPTH} levels deep" if too_deep else f"It is not whole JSON: {error}"
        raise _invalid(cause, *place) from None
    # Validation would make an error of each unknown field.
    if _most_fields(parsed) > limits.JSON_FIELDS:
        raise _invalid(f"A JSON object may have {limits.JSON_FIELDS:,} fields", *place)
    return parsed


class _CheckedRequest(Request):
    async def json(self) -> Any:
        body = await self.body()
        try:
            text = body.decode(json.detect_encoding(body))
        except UnicodeError:
            raise _invalid("The JSON is not in UTF-8", "body") from None
        return parse_json(text, "body")

    async def form(self, **form_limits: Any) -> FormData:  # type: ignore[override]
        form = await super().form(**form_limits)
        texts = ((name, part if isinstance(part, str) else part.filename) for name, part in form.multi_items())
        _refuse_nul("body", texts)
        return form


def _most_fields(parsed: object) -> int:
    most, values = 0, iter([parsed])
    while level := [value for value in values if isinstance(value, (dict, list))]:
        most = max(most, *(len(value) for value in level if isinstance(value, dict)), 0)
        values = chain.from_iterable(value.values() if isinstance(value, dict) else value for value in level)
    return most


def _permissions(dependant: Dependant) -> Iterator[Allowed]:
    for dependency in dependant.dependencies:
        if isinstance(dependency.call, Allowed):
            yield dependency.call
        yield from _permissions(dependency)


def _refuse_nul(place: str, texts: Iterable[tuple[str, str | None]]) -> None:
    for name, text in texts:
        if text and "\0" in text:
            raise _invalid(_NO_NUL, place, name)


def _invalid(message: str, *place: str) -> RequestValidationError:
    return RequestValidationError([{"type": "value_error", "loc": place, "msg": message}])

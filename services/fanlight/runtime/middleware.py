"""What happens around every request: its id, its key, its log line, and a problem document if all else fails."""

import re
import secrets
import time

import structlog
from fastapi.security.utils import get_authorization_scheme_param
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from fanlight.runtime.metrics import count_request
from fanlight.runtime.problems import MEDIA_TYPE, body_too_large, error_response
from fanlight.shared.auth import Keys
from fanlight.shared.errors import FanlightError, TooLargeError, UnauthorizedError, full_disk

log = structlog.get_logger(__name__)

_PUBLIC = re.compile(r"/(|healthz|readyz|vote|worker\.js|docs|(docs|console)/[\w.-]+|openapi\.json)")
_USABLE_REQUEST_ID = re.compile(r"[\w.-]{1,64}", re.ASCII)


class RequestContext:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        offered = Headers(scope=scope).get("x-request-id", "")
        request_id = offered if _USABLE_REQUEST_ID.fullmatch(offered) else secrets.token_hex(8)
        started = time.perf_counter()
        status = None

        async def send_with_id(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                MutableHeaders(scope=message).update({"X-Request-ID": request_id, "X-Content-Type-Options": "nosniff"})
            await send(message)

        with structlog.contextvars.bound_contextvars(request_id=request_id):
            try:
                await self._app(scope, receive, send_with_id)
            except Exception as fault:
                log.exception("request raised")
                if status is None:
                    error = FanlightError(f"An unexpected fault. The log has details under {request_id}.")
                    await error_response(full_disk(fault) or error)(scope, receive, send_with_id)
            caller, seconds = scope.get("state", {}).get("caller"), time.perf_counter() - started
            count_request(scope, status, seconds)
            log.info(
                "request",
                method=scope["method"],
                path=scope["path"],
                status=status,
                ms=round(seconds * 1000, 1),
                key_id=caller and caller.key_id,
            )
        return None


class RequireKey:
    """Runs before the body is read, so that nobody without a key can make the server store an upload."""

    def __init__(self, app: ASGIApp, keys: Keys) -> None:
        self._app = app
        self._keys = keys

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and not _PUBLIC.fullmatch(scope["path"]):
            scheme, secret = get_authorization_scheme_param(Headers(scope=scope).get("authorization"))
            try:
                if scheme.lower() != "bearer" or not secret:
                    raise UnauthorizedError("Send the header Authorization: Bearer KEY.")
                caller = await run_in_threadpool(self._keys.authenticate, secret)
            except FanlightError as error:
                return await error_response(error)(scope, receive, send)
            scope.setdefault("state", {})["caller"] = caller
            with structlog.contextvars.bound_contextvars(key_id=caller.key_id):
                return await self._app(scope, receive, send)
        return await self._app(scope, receive, send)


class ExplainBodyLimit:
    """Starlette refuses an oversized body in plain text, without the limit. Say it as a problem document."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        replaced = False

        async def send_explained(message: Message) -> None:
            nonlocal replaced
            if message.get("status") == TooLargeError.status and Headers(scope=message)["content-type"] != MEDIA_TYPE:
                replaced = True
                await body_too_large(scope)(scope, receive, send)
            elif not replaced:
                await send(message)

        await self._app(scope, receive, send_explained)

"""Refusing requests that would only wait in line, before their bodies are read.

The limits count requests in flight. So a client that awaits each answer is never refused for its speed, and the rate
that a key may reach follows what the machine can do.
"""

from collections import Counter

from starlette.types import ASGIApp, Receive, Scope, Send

from fanlight.runtime.metrics import IN_FLIGHT
from fanlight.runtime.problems import error_response
from fanlight.shared import limits
from fanlight.shared.auth import JUDGE
from fanlight.shared.errors import TooManyRequestsError, UnavailableError

# An orchestrator would restart a busy process that failed its probe, and make matters worse.
_PROBES = ("/healthz", "/readyz")


class LimitProcess:
    """Before the key is looked up, which itself takes a thread and the database."""

    def __init__(self, app: ASGIApp, limit: int) -> None:
        self._app = app
        self._limit = limit
        self._in_flight = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["path"] in _PROBES:
            return await self._app(scope, receive, send)
        if self._in_flight >= self._limit:
            error = UnavailableError(f"The server is busy with {self._limit:,} requests. Try again shortly.")
            return await error_response(error)(scope, receive, send)
        self._in_flight += 1
        try:
            with IN_FLIGHT.track_inprogress():
                return await self._app(scope, receive, send)
        finally:
            self._in_flight -= 1


class LimitKeys:
    """So that one key cannot crowd out the others."""

    def __init__(self, app: ASGIApp, limit: int) -> None:
        self._app = app
        self._limit = limit
        self._in_flight: Counter[str] = Counter()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        caller = scope.get("state", {}).get("caller")
        if caller is None:
            return await self._app(scope, receive, send)
        # Links go to many people, and a few of them must not be able to fill the process.
        limit = min(self._limit, limits.JUDGE_REQUESTS) if caller.role == JUDGE else self._limit
        if self._in_flight[caller.key_id] >= limit:
            error = TooManyRequestsError(f"This key may have {limit:,} requests in flight. Send fewer at once.")
            return await error_response(error)(scope, receive, send)
        self._in_flight[caller.key_id] += 1
        try:
            return await self._app(scope, receive, send)
        finally:
            self._in_flight -= Counter([caller.key_id])  # which also forgets a key that has none left

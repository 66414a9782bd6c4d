"""Requests to one server: its key, its paths, and its failures as `ClientError`."""

import random
import re
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self, TypeVar
from urllib.parse import quote

import httpx2
from pydantic import BaseModel, ValidationError

from fanlight.cli.client.errors import ClientError
from fanlight.cli.client.locating import locate
from fanlight.cli.client.uploads import WatchedStream
from fanlight.runtime.discovery import trusting_only
from fanlight.shared.errors import InvalidInputError, TooManyRequestsError, UnavailableError
from fanlight.shared.schemas import MARKET_ID_PATTERN

Answer = TypeVar("Answer", bound=BaseModel)

_TIMEOUT = httpx2.Timeout(600, connect=10)
_THIS_MACHINE = ("127.0.0.1", "::1", "localhost")


class Connection:
    def __init__(self, url: str, key: str, certificate: str | None = None, *, patience: float = 60) -> None:
        """With `certificate`, as PEM, the server must present that one, whatever name it bears.

        A busy server's `Retry-After` is honoured for up to `patience` seconds a request.
        """
        self.url = url.rstrip("/")
        self._patience = patience
        key = key.strip()
        if not (key and key.isascii() and key.isprintable()):
            raise ClientError.of(InvalidInputError, "The API key is empty, or holds characters that no key has.")
        try:
            address = httpx2.URL(self.url)
        except httpx2.InvalidURL as error:
            raise ClientError.of(InvalidInputError, f"{url!r} is not a URL: {error}.") from None
        self._http = httpx2.Client(
            base_url=address,
            headers={"Authorization": f"Bearer {key}"},
            timeout=_TIMEOUT,
            # Made here, so that SSL_CERT_FILE counts even where the rest of the environment does not.
            verify=trusting_only(certificate) if certificate else httpx2.create_ssl_context(),
            # The environment may name a proxy, which must never see the key of a server on this machine.
            trust_env=address.host not in _THIS_MACHINE,
        )

    @classmethod
    def find(cls, url: str | None = None, data_dir: Path | None = None) -> Self:
        """Connect as the command line does: by the arguments, the environment, or the servers on this machine."""
        return cls(*locate(url, data_dir))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._http.close()

    def request(
        self, method: str, path: str, *, on_sent: Callable[[int], None] | None = None, **content: Any
    ) -> httpx2.Response:
        """Call any route. `content` is as for httpx2: `params`, `json`, `data` or `files`."""
        request = self._http.build_request(method, path, **content)
        if on_sent and isinstance(request.stream, httpx2.SyncByteStream):
            request.stream = WatchedStream(request.stream, on_sent)
        waited = 0.0
        while True:
            try:
                response = self._http.send(request)
            except httpx2.RequestError as error:
                raise ClientError.of(UnavailableError, f"No answer from {self.url}: {error}") from error
            if response.is_success:
                return response
            pause = _pause_asked_for(response)
            if pause is None or (waited := waited + pause) > self._patience:
                raise ClientError.from_response(response)
            time.sleep(pause)

    def call(self, answer: type[Answer], method: str, path: str, **content: Any) -> Answer:
        response = self.request(method, path, **content)
        try:
            return answer.model_validate_json(response.content)
        except ValidationError as error:
            raise ClientError.from_response(response) from error


def _pause_asked_for(response: httpx2.Response) -> float | None:
    """A little longer than asked, by chance, so that clients that were refused together do not return together."""
    seconds = response.headers.get("Retry-After", "")
    if response.status_code in (TooManyRequestsError.status, UnavailableError.status) and seconds.isdecimal():
        return max(1, int(seconds)) * random.uniform(1, 1.25)
    return None


def segment(text: str) -> str:
    """An id as one part of a path. Its dots are quoted too, or an id of `..` would lead up the path."""
    return quote(text, safe="").replace(".", "%2E")


def market_path(market: str) -> str:
    # The server unquotes a path before it picks the route, so a slash here could lead to another route.
    if not re.fullmatch(MARKET_ID_PATTERN, market):
        raise ClientError.of(
            InvalidInputError,
            f"{market!r} cannot name a market. Use up to 64 letters, digits, dots, dashes and underscores, "
            "starting with a letter or a digit.",
        )
    return f"/v1/markets/{market}"


def fields(request: BaseModel | None) -> dict[str, Any]:
    """What the caller set. The server fills in the defaults."""
    return request.model_dump(mode="json", exclude_unset=True) if request else {}


def given(**values: Any) -> dict[str, Any]:
    """Without those that are None, which a query or a form would send as empty texts."""
    return {name: value for name, value in values.items() if value is not None}

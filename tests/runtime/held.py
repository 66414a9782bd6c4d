"""Requests that stay in flight for as long as a test wants, because their bodies are kept back."""

import http.client
from urllib.parse import urlsplit

from benchmarks.harness import KEY

_MARKET = b'{"currency": "USD", "area_unit": "m2"}'


def announce(server, key, method, path, length, media_type="application/json"):
    """Sends the headers alone. Returns the connection and the status, which is 100 if the server wants the body."""
    connection = http.client.HTTPConnection(urlsplit(server.url).netloc, timeout=60)
    headers = {"Authorization": f"Bearer {key}", "Content-Type": media_type, "Content-Length": length}
    connection.request(method, path, headers=headers | {"Expect": "100-continue"})
    return connection, int(connection.sock.recv(100).split()[1])


class HeldRequest:
    """It creates a market."""

    def __init__(self, server, market, key=KEY):
        self._connection, status = announce(server, key, "PUT", f"/v1/markets/{market}", len(_MARKET))
        assert status == 100

    def finish(self):
        self._connection.send(_MARKET)
        status = self._connection.getresponse().status
        self.abandon()
        return status

    def abandon(self):
        self._connection.close()

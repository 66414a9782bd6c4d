"""How the server is reached."""

import ipaddress
import socket
import ssl
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import httpx2

from fanlight.runtime.discovery import running_servers, trusting_only
from fanlight.runtime.doctor.findings import Remark
from fanlight.runtime.listening import Tls, load_tls, sends_keys_in_clear
from fanlight.shared.settings import Settings

_DAY = 24 * 3600
_DAYS_TO_RENEW = 14
_SHORTEST_KEY = 20


def check_exposure(settings: Settings) -> Iterator[Remark]:
    address = str(socket.getaddrinfo(settings.host.strip("[]"), None)[0][4][0])
    if sends_keys_in_clear(settings, address):
        yield _in_clear(address)
    else:
        yield "ok", f"A server started with these settings, and no --host, listens on {address}."
    exposed = settings.public_url or not ipaddress.ip_address(address).is_loopback
    if exposed and settings.api_key and len(settings.api_key.get_secret_value()) < _SHORTEST_KEY:
        yield "warning", f"FANLIGHT_API_KEY could be guessed. Use {_SHORTEST_KEY} or more random characters."
    if tls := load_tls(settings):
        yield _certificate(tls, settings.public_url.host if settings.public_url else None)


def check_running_servers(settings: Settings) -> Iterator[Remark]:
    for server in running_servers():
        if server.data_dir == settings.data_dir:
            if server.keys_in_clear:
                yield _in_clear(server.address)
            answer = httpx2.get(f"{server.url}/readyz", verify=trusting_only(server.certificate), trust_env=False)
            if answer.is_success:
                yield "ok", f"{server.url} is ready."
            else:
                yield "fault", f"{server.url} answers: {answer.json()['detail']} Its log has the cause."


def _in_clear(address: str) -> Remark:
    return "warning", f"On {address}, keys cross the network unencrypted. Use TLS, or an HTTPS proxy in front."


def _certificate(tls: Tls, name: str | None) -> Remark:
    try:
        presented = _shake_hands(tls, name)
    except ssl.SSLCertVerificationError as error:
        return "fault", f"Clients will refuse the certificate: {error.verify_message.rstrip('.')}."
    days = (ssl.cert_time_to_seconds(presented["notAfter"]) - time.time()) // _DAY
    if days < _DAYS_TO_RENEW:
        return "warning", f"The certificate expires in {days:.0f} days. Renew it, and restart the server."
    return "ok", f"The certificate is valid for {days:,.0f} more days."


def _shake_hands(tls: Tls, name: str | None) -> dict[str, Any]:
    """In memory, so that OpenSSL judges the dates and the name as it will for a client."""
    context = trusting_only(tls.certificate)
    context.check_hostname = name is not None
    to_client, to_server = ssl.MemoryBIO(), ssl.MemoryBIO()
    client = context.wrap_bio(to_client, to_server, server_hostname=name and name.strip("[]"))
    server = tls.context.wrap_bio(to_server, to_client, server_side=True)
    for side in (client, server) * 3:
        with suppress(ssl.SSLWantReadError):
            side.do_handshake()
    return dict(client.getpeercert() or {})

"""How the command line finds a server on the same machine.

A running server keeps a note of its address and of a key that dies with it, readable by its owner alone. It holds a
lock beside the note, so the note of a killed server is never believed.
"""

import os
import ssl
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlencode

import platformdirs
from filelock import FileLock, Timeout
from pydantic import BaseModel


class LocalServer(BaseModel):
    url: str
    key: str
    data_dir: Path
    services: list[str]
    address: str
    """The one that it listens on. The URL has one by which this machine reaches it."""
    keys_in_clear: bool
    certificate: str | None = None
    """With TLS, the one that the server presents. It bears the public name, and the URL does not."""


def trusting_only(certificate: str | None) -> ssl.SSLContext:
    """For a client that accepts this one certificate, whatever name it bears."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = False
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    if certificate:
        context.load_verify_locations(cadata=certificate)
    return context


def _notes_folder() -> Path:
    return platformdirs.user_state_path("fanlight") / "servers"


@contextmanager
def announce(server: LocalServer) -> Iterator[None]:
    _notes_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
    note = _notes_folder() / f"{os.getpid()}.json"
    with FileLock(note.with_suffix(".lock")):
        aside = note.with_suffix(".new")
        aside.touch(mode=0o600)
        aside.write_text(server.model_dump_json(), encoding="utf-8")
        aside.replace(note)
        try:
            yield
        finally:
            note.unlink(missing_ok=True)
            note.with_suffix(".lock").unlink(missing_ok=True)


def running_servers() -> list[LocalServer]:
    servers = []
    for note in sorted(_notes_folder().glob("*.json")):
        try:
            with FileLock(note.with_suffix(".lock"), blocking=False):
                note.unlink(missing_ok=True)
            note.with_suffix(".lock").unlink(missing_ok=True)
        except Timeout:
            servers.append(LocalServer.model_validate_json(note.read_bytes()))
    return servers


def signed_in(page: str, key: str) -> str:
    """A link to print. The key goes to a person's terminal, never to a file or a log collector."""
    return f"{page}#{urlencode({'key': key})}" if sys.stdout.isatty() else page

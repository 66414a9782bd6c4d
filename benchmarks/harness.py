"""A real `fanlight serve` on a free port, for benchmarks and tests."""

import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unittest import mock

import httpx2
import sqlalchemy as sa

from fanlight.shared.database import Database
from fanlight.shared.jobs.table import OPEN_STATES, jobs

KEY = "key-for-a-throwaway-server"


def data_folder() -> Path:
    """Real photos and sales. They may not be redistributed, so they lie outside the project."""
    return Path(os.environ.get("FANLIGHT_TEST_DATA", Path(__file__).resolve().parents[2] / "shared" / "data"))


@contextmanager
def bytecode_kept() -> Iterator[None]:
    """Where Python is told to write no bytecode, child processes share theirs in a temporary folder.

    Otherwise each would compile its libraries anew, which takes longer than all the rest of its start.
    """
    with tempfile.TemporaryDirectory(prefix="fanlight-") as folder, mock.patch.dict(os.environ):
        if os.environ.pop("PYTHONDONTWRITEBYTECODE", None):
            os.environ["PYTHONPYCACHEPREFIX"] = folder
        yield


@dataclass
class Server:
    process: subprocess.Popen[str]
    url: str
    http: httpx2.Client
    """Carries the admin key."""
    data_dir: Path
    log: Path
    environment: dict[str, str]
    """Under this environment, the command line finds this server and no other."""
    database: Database
    """For looking at what is stored."""

    @property
    def pid(self) -> int:
        return self.process.pid

    def wait(self, accepted: httpx2.Response, seconds: float = 3600) -> dict[str, Any]:
        """The job that a 202 response started, once it has ended."""
        if accepted.status_code != 202:
            raise RuntimeError(f"No job was started: {accepted.status_code} {accepted.text}")
        job, deadline = accepted.json(), time.monotonic() + seconds
        while job["state"] in OPEN_STATES:
            if time.monotonic() > deadline:
                raise TimeoutError(f"The job has not ended: {job}")
            time.sleep(0.05)
            job = self.http.get(f"/v1/jobs/{job['id']}").raise_for_status().json()
        return job

    def result(self, accepted: httpx2.Response) -> dict[str, Any]:
        """The result of a job that must succeed."""
        job = self.wait(accepted)
        if job["state"] != "succeeded":
            raise RuntimeError(f"The job did not succeed: {job['error']}\n{self.log.read_text()[-4000:]}")
        return job["result"]

    def wait_until_idle(self) -> None:
        """Until no job is left to do, counting the hidden ones that a start queues."""
        while True:
            with self.database.read() as connection:
                if not connection.scalar(sa.select(sa.exists().where(jobs.c.state.in_(OPEN_STATES)))):
                    return
            time.sleep(0.2)


@contextmanager
def serve(
    data_dir: Path | None = None,
    only: Sequence[str] = (),
    settings: Mapping[str, str] | None = None,
    program: Sequence[str] = (sys.executable, "-m", "fanlight.cli"),
) -> Iterator[Server]:
    """`settings` are environment variables. Without `data_dir`, the data goes when the server does."""
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="fanlight-")))
        data_dir, log = data_dir or scratch / "data", scratch / "server.log"
        environment = {
            name: value for name, value in os.environ.items() if name not in ("FANLIGHT_URL", "FANLIGHT_API_KEY")
        }
        environment["XDG_STATE_HOME"] = str(scratch / "state")
        process = subprocess.Popen(
            [
                *program,
                "serve",
                "--port",
                "0",
                "--data-dir",
                str(data_dir),
                *(["--only", ",".join(only)] if only else []),
            ],
            env=environment | {"FANLIGHT_API_KEY": KEY, **(settings or {})},
            cwd=scratch,
            stdout=subprocess.PIPE,
            stderr=stack.enter_context(log.open("w")),
            text=True,
        )
        stack.enter_context(process)
        stack.callback(process.terminate)
        address = re.search(r"https?://\S+", process.stdout.readline())
        if address is None:
            raise RuntimeError(f"The server did not start:\n{log.read_text()}")
        headers = {"Authorization": f"Bearer {KEY}"}
        http = stack.enter_context(httpx2.Client(base_url=address[0], headers=headers, timeout=600, trust_env=False))
        location = (settings or {}).get("FANLIGHT_DATABASE_URL", data_dir / "fanlight.db")
        database = stack.enter_context(closing(Database(location)))
        yield Server(process, address[0], http, data_dir, log, environment, database)

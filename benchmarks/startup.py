"""Usage: python -m benchmarks.startup. The command line's start and a server's, beside what their libraries take."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping
from pathlib import Path

from benchmarks.figures import Figure, report
from benchmarks.harness import bytecode_kept, serve
from benchmarks.measuring import median_seconds, megabytes

COMMAND_RUNS = 9
SERVER_RUNS = 3


def python_ms(*arguments: str, environment: Mapping[str, str] | None = None) -> float:
    def run() -> None:
        subprocess.run([sys.executable, *arguments], env=environment, check=True, capture_output=True)

    return 1000 * median_seconds(run, COMMAND_RUNS)


def measure(folder: Path) -> Iterator[Figure]:
    print("Start-up", flush=True)
    yield Figure("fanlight --help, ms", python_ms("-m", "fanlight.cli", "--help"), ".0f")
    with serve(folder) as server:
        listing = python_ms("-m", "fanlight.cli", "markets", environment=server.environment)
        server.wait_until_idle()
    yield Figure("fanlight markets, against a running server, ms", listing, ".0f")
    libraries = python_ms("-c", "import httpx2, rich.table, typer; from pydantic import BaseModel")
    yield Figure("  importing httpx2, pydantic, rich and typer alone", libraries, ".0f")

    for name, only in (("all services", []), ("listings alone", ["listings"])):
        starts = sorted(start(folder, only) for _ in range(SERVER_RUNS))
        ready, memory = starts[len(starts) // 2]
        yield Figure(f"a warm server start, {name}: seconds until ready", ready, ".1f")
        yield Figure("  peak memory, MB", memory, ".0f")


def start(folder: Path, only: list[str]) -> tuple[float, float]:
    started = time.perf_counter()
    with serve(folder, only) as server:
        server.http.get("/readyz").raise_for_status()
        return time.perf_counter() - started, megabytes(server.pid, "VmHWM")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, bytecode_kept():
        sys.exit(report(measure(Path(scratch))))

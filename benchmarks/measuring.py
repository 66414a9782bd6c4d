"""Time and memory, for the speed cases. Processor time and memory are read from /proc, so they need Linux."""

import os
import re
import statistics
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from benchmarks.figures import Figure
from benchmarks.harness import Server, serve

_SECONDS_BETWEEN_LOOKS = 0.2


def seconds(work: Callable[..., object], *arguments: object) -> float:
    started = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - started


def median_seconds(work: Callable[[], object], runs: int) -> float:
    return statistics.median(seconds(work) for _ in range(runs))


def processor_seconds(pid: int) -> float:
    """Of a process and all its descendants, living or ended."""
    stats = (Path(f"/proc/{member}/stat").read_text() for member in _family(pid))
    ticks = sum(int(count) for stat in stats for count in stat.rpartition(")")[2].split()[11:15])
    return ticks / os.sysconf("SC_CLK_TCK")


def megabytes(pid: int, field: str = "VmRSS") -> float:
    """A field of the process's status. By default, its resident memory."""
    found = re.search(rf"{field}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(found[1]) * 1024 / 1e6 if found else 0


@contextmanager
def peak_memory(pid: int) -> Iterator[Callable[[], float]]:
    """Gives the most megabytes that a process and its children, such as one that trains, have held in the block."""
    Path(f"/proc/{pid}/clear_refs").write_text("5")  # The kernel forgets the peak so far.
    peaks, ended = [0.0], threading.Event()

    def look() -> float:
        with suppress(OSError):  # A child has just ended.
            peaks.append(sum(megabytes(member, "VmHWM") for member in _family(pid)))
        return max(peaks)

    def watch() -> None:
        while not ended.wait(_SECONDS_BETWEEN_LOOKS):
            look()

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield look
    finally:
        ended.set()


def both_sizes(usual: int) -> tuple[int, int]:
    return usual, 10 * usual


def at_both_sizes(
    title: str, case: Callable[[Server, int], Iterator[Figure]], usual: int, only: Sequence[str] = ()
) -> Iterator[Figure]:
    """`title` has a `{}` for the size. Each size gets a new server, so that its peak memory is its own."""
    for size in both_sizes(usual):
        print(title.format(f"{size:,}"), flush=True)
        with serve(only=only) as server, peak_memory(server.pid) as peak:
            yield from case(server, size)
            yield Figure("peak memory of the server and its children, MB", peak(), ",.0f")


def _family(pid: int) -> Iterator[int]:
    yield pid
    for file in Path(f"/proc/{pid}/task").glob("*/children"):
        for child in file.read_text().split():
            yield from _family(int(child))

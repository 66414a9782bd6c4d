"""Usage: python -m benchmarks [speed]. Each has a process of its own. The exit status is 1 if one misses a target"""

import argparse
import subprocess
import sys
import time

from benchmarks.harness import bytecode_kept

SPEED = (
    "startup",
    "embedding",
    "imports",
    "search_speed",
    "voting.speed",
    "floorplans speed",
    "valuation.speed",
    "console",
)
OTHERS = ("rooms", "search", "duplicates", "voting", "floorplans finland japan generated", "valuation", "sizing")


def run(benchmark: str) -> bool:
    started = time.monotonic()
    status = subprocess.call([sys.executable, "-m", *f"benchmarks.{benchmark}".split()])
    print(f"benchmarks.{benchmark} took {(time.monotonic() - started) / 60:.1f} minutes\n", flush=True)
    return status == 0


parser = argparse.ArgumentParser(prog="python -m benchmarks")
parser.add_argument("only", nargs="?", choices=["speed"], help="run the speed cases alone")
chosen = SPEED if parser.parse_args().only else SPEED + OTHERS
with bytecode_kept():
    missed = [benchmark for benchmark in chosen if not run(benchmark)]
sys.exit(f"Missed or failed: {', '.join(missed)}" if missed else 0)

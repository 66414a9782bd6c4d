"""Usage: python -m benchmarks.valuation [CASE ...]. The exit status is 1 if a target is missed."""

import argparse
import sys
from collections.abc import Callable, Iterator
from functools import partial

from benchmarks.figures import Figure
from benchmarks.harness import Server, serve
from benchmarks.valuation import datasets
from benchmarks.valuation.photos import measure_gain, measure_shuffled
from benchmarks.valuation.sales import measure_accuracy

CASES: dict[str, Callable[[Server], Iterator[Figure]]] = {
    "king_county": partial(measure_accuracy, dataset=datasets.KING_COUNTY, headline=True),
    "stockholm": partial(measure_accuracy, dataset=datasets.STOCKHOLM, headline=True),
    "ames": partial(measure_accuracy, dataset=datasets.AMES, headline=False),
    "miami": partial(measure_accuracy, dataset=datasets.MIAMI, headline=False),
    "munich": partial(measure_accuracy, dataset=datasets.MUNICH, headline=False),
    "houses": measure_gain,
    "shuffled": measure_shuffled,
}


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.valuation")
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"any of {', '.join(CASES)}; all by default")
    cases = parser.parse_args().cases or CASES
    if unknown := set(cases) - set(CASES):
        parser.error(f"no such case: {', '.join(sorted(unknown))}")
    all_met = True
    with serve() as server:
        for case in dict.fromkeys(cases):
            print(case, flush=True)
            for figure in CASES[case](server):
                print(figure, flush=True)
                all_met &= figure.met
    return 0 if all_met else 1


if __name__ == "__main__":
    sys.exit(main())

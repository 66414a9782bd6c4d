"""Usage: python -m benchmarks.voting.speed. Voting and refitting, at a thousand stored votes and at a million."""

import sys
from collections.abc import Iterator
from statistics import median

import choix
import evalica
import numpy as np
import polars as pl

from benchmarks.figures import Figure, report
from benchmarks.harness import Server
from benchmarks.measuring import at_both_sizes, seconds
from benchmarks.voting.studies import import_votes, logistic_judge, new_study, random_rounds, vote

_WINNERS = {"left": evalica.Winner.X, "right": evalica.Winner.Y, "draw": evalica.Winner.Draw}


def speed(server: Server, items: int) -> Iterator[Figure]:
    rng = np.random.default_rng(0)
    truth = {f"item-{at}": score for at, score in enumerate(rng.normal(0, 1.5, items))}
    judge, votes = logistic_judge(truth, rng), random_rounds(truth, 2_000_000 // items, rng)
    small, large = new_study(server, truth), new_study(server, truth)
    import_votes(server, small, votes.head(1000))
    yield Figure("seconds to import a million votes", seconds(import_votes, server, large, votes), ".1f")
    for study in (small, large):
        server.http.get(f"{study}/scores").raise_for_status()

    # In turns, so that both meet the same machine.
    times = [[seconds(vote, server, study, judge) for study in (small, large)] for _ in range(150)]
    few, many = 1000 * np.median(times, axis=0)
    yield Figure("ms for a pair and a vote, at 1,000 votes", few, ".1f")
    yield Figure("at a million", many, ".1f", at_most=1.25 * few)

    refits = []
    for _ in range(3):
        vote(server, large, judge)
        refits.append(seconds(server.http.get, f"{large}/scores"))
    peers = _peers(votes, list(truth))
    yield Figure("seconds for fresh scores from a million votes", median(refits), ".2f")
    for peer, taken in peers.items():
        yield Figure(f"  for {peer}", taken, ".2f")
    yield Figure("speed, against the faster", min(peers.values()) / median(refits), ".1f", at_least=2)


def _peers(votes: pl.DataFrame, ids: list[str]) -> dict[str, float]:
    """From lists in memory. They give no standard errors and estimate no prior, and choix is spared the draws."""
    left, right, winners = votes["left"].to_list(), votes["right"].to_list(), [_WINNERS[w] for w in votes["winner"]]
    peers = {"evalica": seconds(evalica.bradley_terry, left, right, winners)}
    if len(ids) <= 1000:
        number = {item: at for at, item in enumerate(ids)}
        decided = votes.filter(pl.col("winner") != "draw").select("left", "right", "winner").rows()
        wins = [(number[a], number[b]) if winner == "left" else (number[b], number[a]) for a, b, winner in decided]
        peers["choix"] = seconds(lambda: choix.ilsr_pairwise(len(ids), wins, alpha=0.01, tol=1e-3))
    return peers


if __name__ == "__main__":
    sys.exit(report(at_both_sizes("Voting: {} items", speed, 1000)))

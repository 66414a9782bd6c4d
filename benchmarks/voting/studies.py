"""Simulated judges, and the calls that they make."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
import polars as pl

from benchmarks.harness import Server
from fanlight.cli.sample.judges import logistic_answers

Judge = Callable[[str, str], str]


def new_study(server: Server, items: Iterable[str] = (), photos: bool = False, **options: Any) -> str:
    """Returns its path. `items` are ids, and with `photos`, those of stored photos."""
    pool = [{"id": item, "photo_id": item if photos else None} for item in items]
    request = {"name": "Simulated", "question": "Which is better?", "items": pool} | options
    return f"/v1/studies/{server.http.post('/v1/studies', json=request).raise_for_status().json()['id']}"


def logistic_judge(truth: Mapping[str, float], rng: np.random.Generator) -> Judge:
    return lambda left, right: str(logistic_answers(truth[left] - truth[right], rng))


def random_rounds(truth: Mapping[str, float], rounds: int, rng: np.random.Generator) -> pl.DataFrame:
    """Votes in the design of the original study: each item once in each round, by eight judges in turn."""
    ids, scores = pl.Series(list(truth)), np.array(list(truth.values()))
    left, right = np.concatenate([rng.permutation(len(ids)) for _ in range(rounds)]).reshape(-1, 2).T
    judges = pl.Series([f"j{number}" for number in range(8)]).gather(np.arange(len(left)) // (len(ids) // 2) % 8)
    winners = logistic_answers(scores[left] - scores[right], rng)
    return pl.DataFrame({"judge": judges, "left": ids.gather(left), "right": ids.gather(right), "winner": winners})


def vote(server: Server, study: str, judge: Judge, votes: int = 1, name: str = "j1") -> list[dict[str, Any]]:
    cast = []
    for _ in range(votes):
        pair = server.http.post(f"{study}/pairs", json={"judge": name}).raise_for_status().json()
        answer = {"pair_id": pair["pair_id"], "winner": judge(pair["left"], pair["right"])}
        cast.append(server.http.post(f"{study}/votes", json=answer).raise_for_status().json())
    return cast


def import_votes(server: Server, study: str, votes: pl.DataFrame | str | bytes, **form: Any) -> dict[str, Any]:
    table = votes.write_csv() if isinstance(votes, pl.DataFrame) else votes
    return server.result(server.http.post(f"{study}/imports", files={"table": ("votes.csv", table)}, data=form))


def scores(server: Server, study: str, field: str = "score", **query: Any) -> dict[str, Any]:
    """One field, by item."""
    page = server.http.get(f"{study}/scores", params={"limit": 10_000} | query).raise_for_status().json()
    return {item["id"]: item[field] for item in page["items"]}

"""The queue of items that pairs are drawn from."""

from collections.abc import Iterable, Sequence
from dataclasses import fields, replace

import sqlalchemy as sa

from fanlight.voting.scoring.bradley_terry import Fit
from fanlight.voting.scoring.pairing import Standing, after_vote, place_after, starting_turns
from fanlight.voting.scoring.votes import Votes
from fanlight.voting.store.studies import StoredStudy
from fanlight.voting.store.tables import can_be_shown, items

_REFIT_GROWTH = 0.08

# Built once: for one vote, building a statement costs more than running it.
_OF_STUDY = items.c.study_pk == sa.bindparam("study")
_ALL = sa.select(*(items.c[field.name] for field in fields(Standing))).where(_OF_STUDY)
_FIRST = _ALL.where(can_be_shown).order_by(items.c.place).limit(sa.bindparam("count"))
_ONE = _ALL.where(items.c.number == sa.bindparam("item"))
_CHANGE = sa.update(items).where(_OF_STUDY, items.c.number == sa.bindparam("item"))
_SHIFT = _CHANGE.values(turns=items.c.turns + sa.bindparam("by"), place=items.c.place + sa.bindparam("by"))


def first_in_line(connection: sa.Connection, study: StoredStudy, count: int) -> list[Standing]:
    return [Standing(*row) for row in connection.execute(_FIRST, {"study": study.pk, "count": count})]


def in_line(connection: sa.Connection, study: StoredStudy, number: int) -> bool:
    return connection.execute(_ONE.where(can_be_shown), {"study": study.pk, "item": number}).first() is not None


def save(connection: sa.Connection, study: StoredStudy, standings: Iterable[Standing], *names: str) -> None:
    rows = [{"study": study.pk, "item": s.number} | {name: getattr(s, name) for name in names} for s in standings]
    connection.execute(_CHANGE, rows)


def shift(connection: sa.Connection, study: StoredStudy, numbers: Iterable[int], turns: int) -> None:
    connection.execute(_SHIFT, [{"study": study.pk, "item": number, "by": turns} for number in numbers])


def note_vote(connection: sa.Connection, study: StoredStudy, left: int, right: int, result: float) -> None:
    one, other = (Standing(*connection.execute(_ONE, {"study": study.pk, "item": n}).one()) for n in (left, right))
    save(connection, study, after_vote(one, other, result), "mean", "variance")


def note_fit(connection: sa.Connection, study: StoredStudy, fitted: Fit, later: Votes) -> None:
    """Replace the running estimates. `later` are the votes that came in while the fit was being made."""
    standings = _all(connection, study)
    for number, (mean, variance) in enumerate(zip(fitted.scores.tolist(), fitted.variances.tolist(), strict=True)):
        standings[number] = replace(standings[number], mean=mean, variance=variance)
    for left, right, result in zip(later.left.tolist(), later.right.tolist(), later.result.tolist(), strict=True):
        standings[left], standings[right] = after_vote(standings[left], standings[right], result)
    save(connection, study, standings, "mean", "variance")
    growth = max(20, study.item_count // 8, round(study.entries * _REFIT_GROWTH))
    study.save(connection, width=fitted.prior.width, refit_at=study.entries + growth)


def start_next_round(connection: sa.Connection, study: StoredStudy) -> None:
    """After imported votes, which the queue knows nothing of. Each item keeps its lot."""
    lot = items.c.place - items.c.turns
    level = sa.update(items).where(_OF_STUDY).values(turns=study.round, place=lot + study.round)
    connection.execute(level, {"study": study.pk})


def let_catch_up(connection: sa.Connection, study: StoredStudy, votes: Sequence[int]) -> None:
    """In an adaptive study, put the items that have had few `votes` first in line."""
    turns = [starting_turns(count, study.round, adaptive=True) for count in votes]
    rows = [{"study": study.pk, "item": at, "turns": own, "place": place_after(own)} for at, own in enumerate(turns)]
    connection.execute(_CHANGE, rows)


def _all(connection: sa.Connection, study: StoredStudy) -> list[Standing]:
    return [Standing(*row) for row in connection.execute(_ALL.order_by(items.c.number), {"study": study.pk})]

"""A study's fit, as the API states it."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from fanlight.voting.schemas.scores import Diagnostics, JudgeDiagnostics, Scale
from fanlight.voting.schemas.studies import Item
from fanlight.voting.schemas.votes import WINNERS
from fanlight.voting.scorer import Poll, Scored, standing
from fanlight.voting.scoring.diagnostics import by_judge, reliability, split_half, votes_needed
from fanlight.voting.vote_table import EXPORTED_COLUMNS


def scale(scored: Scored) -> Scale:
    records, prior = scored.records, scored.fit.prior
    return Scale(
        votes=len(scored.poll.counted),
        reliability=reliability(scored.fit, records.votes > 0),
        components=records.component.max(initial=0),
        unbeaten=records.unbeaten.sum(),
        prior_width=prior.width,
        photo_share=prior.photo_share,
    )


def ranking(scored: Scored, elo: Sequence[float], pool: Sequence[Item]) -> pl.DataFrame:
    """The fields of `ItemScore`, the best first."""
    records = scored.records
    columns = {
        "id": pl.Series([item.id for item in pool], dtype=pl.String),
        "photo_id": pl.Series([item.photo_id for item in pool], dtype=pl.String),
        # Rounded, so that items with the same record tie.
        "score": scored.fit.scores.round(6) + 0.0,
        "stderr": np.sqrt(scored.fit.variances).round(6),
        "elo": pl.Series(elo, dtype=pl.Float64),
        **{name: getattr(records, name) for name in ("votes", "wins", "draws", "losses", "unbeaten")},
        "component": pl.Series(records.component).replace(0, None),
    }
    ranked = pl.DataFrame(columns).sort("score", "id", descending=[True, False])
    return ranked.insert_column(2, ranked["score"].rank("min", descending=True).alias("rank"))


def diagnose(scored: Scored, target: float) -> Diagnostics:
    poll, summary = scored.poll, scale(scored)
    judges = by_judge(poll.cast, scored.fit.scores, poll.counted.weight)
    return Diagnostics(
        **dict(summary),
        split_half_reliability=split_half(poll.counted, scored.fit),
        votes_needed=votes_needed(summary.votes, summary.reliability, target),
        judges=[
            JudgeDiagnostics(name=poll.judges[row["judge"]].name, counted=row["judge"] not in poll.left_out, **row)
            for row in judges.to_dicts()
        ],
    )


def vote_table(poll: Poll, pool: Sequence[Item]) -> pl.DataFrame:
    """The votes that have not been undone, in the columns that an import reads."""
    votes = standing(poll.entries)
    ids = pl.Series([item.id for item in pool], dtype=pl.String)
    return votes.select(
        judge=pl.Series([judge.name for judge in poll.judges], dtype=pl.String).gather(votes["judge"]),
        left=ids.gather(votes["left_item"]),
        right=ids.gather(votes["right_item"]),
        winner=pl.col("result").replace_strict(WINNERS, return_dtype=pl.String),
        round="round",
        seconds="seconds",
        time=pl.from_epoch("time", "us").dt.to_string("%Y-%m-%dT%H:%M:%S%.fZ"),
    ).select(EXPORTED_COLUMNS)

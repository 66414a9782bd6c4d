"""Floor-plan models. The floorplans service writes them, and valuation copies the one that it trains with."""

from typing import Any

import sqlalchemy as sa

from fanlight.shared.auth import Caller
from fanlight.shared.database import Timestamp, metadata
from fanlight.shared.errors import NotFoundError

plan_models = sa.Table(
    "floorplan_models",
    metadata,
    sa.Column("id", sa.String, primary_key=True),
    # Null for a model that only unlimited keys reach.
    sa.Column("market", sa.ForeignKey("markets.id", ondelete="CASCADE"), index=True),
    sa.Column("version", sa.Integer, nullable=False),
    # Each activation takes the next number. Of one market's models, or of those of none, the highest is active.
    sa.Column("activation", sa.Integer),
    sa.Column("synthetic", sa.Boolean, nullable=False),
    sa.Column("folder", sa.String, nullable=False),
    sa.Column("summary", sa.JSON, nullable=False),
    sa.Column("created_at", Timestamp, nullable=False),
)

_ACTIVE = (
    sa.select(plan_models)
    .where(plan_models.c.market.is_not_distinct_from(sa.bindparam("market")), plan_models.c.activation.is_not(None))
    .order_by(plan_models.c.activation.desc())
    .limit(1)
)
_NAMED = sa.select(plan_models).where(plan_models.c.id == sa.bindparam("id"))


def active_plan_model(connection: sa.Connection, market: str | None, *, or_general: bool = False) -> sa.Row[Any] | None:
    """With `or_general`, a market without a model gets the active one of no market."""
    found = connection.execute(_ACTIVE, {"market": market}).first()
    return active_plan_model(connection, None) if found is None and market and or_general else found


def find_plan_model(connection: sa.Connection, model_id: str) -> sa.Row[Any] | None:
    return connection.execute(_NAMED, {"id": model_id}).first()


def get_plan_model(connection: sa.Connection, caller: Caller, model_id: str) -> sa.Row[Any]:
    """A model that the caller cannot reach does not exist."""
    found = find_plan_model(connection, model_id)
    if found is None or not caller.reaches(found.market):
        raise NotFoundError(f"There is no floor-plan model {model_id!r}.")
    return found


def plan_model_key(folder: str) -> str:
    """A `Saved` whose field `predictor` is a `Predictor`, and whose field `library` is an `Extent`."""
    return f"{folder}/model.safetensors"

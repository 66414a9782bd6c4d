"""Choosing and copying the floor-plan model that a valuation model is trained with."""

import sqlalchemy as sa

from fanlight.shared.auth import Caller
from fanlight.shared.catalogue.plan_models import active_plan_model, find_plan_model, get_plan_model, plan_model_key
from fanlight.shared.errors import ConflictError
from fanlight.shared.model_cache import model_file
from fanlight.shared.schemas import Market
from fanlight.shared.service import Platform


def choose_plan_model(connection: sa.Connection, caller: Caller, market: Market, named: str | None) -> str | None:
    """A model of generated plans serves a real market only if it is asked for by name."""
    if named:
        return str(get_plan_model(connection, caller, named).id)
    found = active_plan_model(connection, market.id, or_general=caller.reaches(None))
    return found.id if found and (market.synthetic or not found.synthetic) else None


def plan_model_file(platform: Platform, model_id: str) -> bytes:
    with platform.database.read() as connection:
        found = find_plan_model(connection, model_id)
    if found is None:
        raise ConflictError(f"The floor-plan model {model_id!r} was deleted while this job waited. Train again.")
    return model_file(platform.files, plan_model_key(found.folder))

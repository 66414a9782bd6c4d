"""The model files that a database names."""

from collections.abc import Iterator

import sqlalchemy as sa

from fanlight.shared.catalogue.markets import all_markets
from fanlight.shared.catalogue.plan_models import plan_model_key, plan_models
from fanlight.valuation.store import model_key, models


def model_files(connection: sa.Connection) -> Iterator[tuple[str, str]]:
    """Each file's key, and its model in words. The database may be of an earlier version."""
    tables = sa.inspect(connection).get_table_names()
    if models.name in tables:
        markets = {market.id: market for market in all_markets(connection)}
        for model_id, market in connection.execute(sa.select(models.c.id, models.c.market)):
            yield model_key(markets[market], model_id), f"the valuation model {model_id} of the market {market}"
    if plan_models.name in tables:
        for model_id, folder in connection.execute(sa.select(plan_models.c.id, plan_models.c.folder)):
            yield plan_model_key(folder), f"the floor-plan model {model_id}"

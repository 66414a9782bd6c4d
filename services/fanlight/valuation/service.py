from functools import partial

from fanlight.shared.embedder import Embedder
from fanlight.shared.jobs.task import Task
from fanlight.shared.service import Platform, Service
from fanlight.valuation import routes, tasks
from fanlight.valuation.cma import routes as cma_routes
from fanlight.valuation.pages import routes as page_routes
from fanlight.valuation.portfolio import routes as portfolio_routes
from fanlight.valuation.portfolio.tasks import VALUE_PORTFOLIO, value_portfolio
from fanlight.valuation.valuer import Valuer


def build(platform: Platform, embedder: Embedder) -> Service:
    valuer = Valuer(platform, embedder)
    return Service(
        routers=[routes.router, page_routes.router, cma_routes.router, portfolio_routes.router],
        tasks=[
            Task(tasks.TRAIN, "training", partial(tasks.train_model, platform, embedder)),
            Task(VALUE_PORTFOLIO, "imports", partial(value_portfolio, platform, valuer)),
        ],
        provides=[valuer],
    )

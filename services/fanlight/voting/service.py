from functools import partial

from fanlight.shared.embedder import Embedder
from fanlight.shared.jobs.task import Task
from fanlight.shared.service import Platform, Service
from fanlight.voting import importing, tasks
from fanlight.voting.routes import ballots, heads, results, studies
from fanlight.voting.scorer import Scorer
from fanlight.voting.store.heads import REPUBLISH


def build(platform: Platform, embedder: Embedder) -> Service:
    scorer = Scorer(platform.database, embedder)
    return Service(
        routers=[studies.router, ballots.router, results.router, heads.router],
        tasks=[
            Task(importing.IMPORT, "imports", partial(importing.import_votes, platform, scorer)),
            Task(tasks.REFIT, "upkeep", partial(tasks.refit, platform, scorer)),
            Task(tasks.TRAIN, "training", partial(tasks.train, platform, embedder, scorer)),
            Task(REPUBLISH, "training", partial(tasks.republish, platform, embedder, scorer)),
        ],
        provides=[scorer],
    )

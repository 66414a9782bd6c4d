"""The FastAPI app for any set of services."""

from collections.abc import Sequence
from importlib.metadata import version

from fastapi import FastAPI

from fanlight.console import routes as console
from fanlight.runtime.admission import LimitKeys, LimitProcess
from fanlight.runtime.middleware import ExplainBodyLimit, RequestContext, RequireKey
from fanlight.runtime.problems import handle_problems
from fanlight.runtime.routes import audit, docs, health, jobs, keys, metrics
from fanlight.runtime.routes.health import Checks
from fanlight.shared.auth import Keys
from fanlight.shared.embedder import Embedder
from fanlight.shared.service import Platform, Service

_DESCRIPTION = """\
Listings, photos, floor plans and votes go in. Room labels, look-alike search, quality scores, layout predictions and
explained valuations come out.

Press **Authorize** and paste a key. The examples use the market `sample`, which `fanlight demo` loads.
Slow work answers 202 with a job: follow it at `GET /v1/jobs/{job_id}`.
"""


def create_app(platform: Platform, api_keys: Keys, embedder: Embedder | None, services: Sequence[Service]) -> FastAPI:
    app = FastAPI(
        title="Fanlight",
        version=version("fanlight"),
        description=_DESCRIPTION,
        docs_url=None,
        redoc_url=None,
        generate_unique_id_function=lambda route: route.name,
    )
    checks = Checks({"database": platform.database.check, "files": platform.files.check})
    if embedder:
        checks["embedding"] = embedder.check
    provided = [platform, api_keys, checks, *(item for service in services for item in service.provides)]
    app.state.provided = {type(item): item for item in provided} | {Embedder: embedder}

    # Routers, not mounted apps, which would be missing from the OpenAPI document.
    for service in services:
        checks.update(service.checks)
        for router in service.routers:
            app.include_router(router)
    for router in (jobs.router, keys.router, audit.router, metrics.router, health.router, docs.router):
        app.include_router(router)
    app.include_router(console.router)
    app.include_router(console.page_router)
    app.mount("/console", console.assets)
    docs.polish_openapi(app)

    handle_problems(app)
    app.add_middleware(ExplainBodyLimit)
    app.add_middleware(LimitKeys, limit=platform.settings.max_requests_per_key)
    app.add_middleware(RequireKey, keys=api_keys)
    app.add_middleware(LimitProcess, limit=platform.settings.max_requests)
    app.add_middleware(RequestContext)
    return app

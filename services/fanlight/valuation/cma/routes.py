from fastapi.responses import HTMLResponse

from fanlight.shared.errors import FanlightError
from fanlight.shared.pages.rendering import page_response
from fanlight.shared.schemas import Market
from fanlight.shared.service import Platform
from fanlight.shared.web.dependencies import ReadMarket, ThePlatform, api_router
from fanlight.valuation.answers.valuation import Valuation
from fanlight.valuation.cma import store
from fanlight.valuation.cma.reconciliation import Case, indications, reconcile
from fanlight.valuation.cma.schemas import Cma, CmaRequest
from fanlight.valuation.pages.cma_page import cma_page, photo_sizes
from fanlight.valuation.routes import TheValuer
from fanlight.valuation.schemas import ValuationOptions
from fanlight.valuation.valuer import Valuer

router = api_router("valuation", "/markets/{market}/cma")


@router.post("")
def analyse_market(request: CmaRequest, market: ReadMarket, platform: ThePlatform, valuer: TheValuer) -> Cma:
    """Value a home from comparable sales, which you may pin, exclude, weight and adjust. Nothing is stored."""
    return _analyse(platform, valuer, market, request)


@router.post("/page", response_class=HTMLResponse)
def print_market_analysis(
    request: CmaRequest, market: ReadMarket, platform: ThePlatform, valuer: TheValuer
) -> HTMLResponse:
    """The same analysis as one HTML file with its photos, ready to print or to send."""
    cma = _analyse(platform, valuer, market, request)
    return page_response(cma_page(market, request, cma, store.read_jpegs(platform, market.id, photo_sizes(cma))))


def _analyse(platform: Platform, valuer: Valuer, market: Market, request: CmaRequest) -> Cma:
    with platform.database.read() as connection:
        home = store.read_home(connection, market.id, request)
    count = max(request.comparables, len(request.chosen))
    options = ValuationOptions(model_id=request.model_id, coverage=request.coverage, comparables=count)
    answer = valuer.value(market, [request.model_copy(update={"pin": request.chosen})], options)
    (outcome,) = answer.outcomes
    if isinstance(outcome, FanlightError):
        raise outcome
    valuation = Valuation.model_validate(outcome)
    region_column = valuer.report(market, answer.model_id).data.regions_from
    case = Case(request, home.facts, valuation.comparables or [], region_column)
    result = reconcile(case, request.method)
    return Cma(
        model_id=answer.model_id,
        currency=market.currency,
        method=request.method,
        value=result.value,
        low=result.low,
        high=result.high,
        indications=indications(case),
        subject=home,
        comparables=result.comparables,
        model_valuation=valuation.model_copy(update={"comparables": None}),
        warnings=[*valuation.warnings, *result.warnings],
    )

import io
from typing import Annotated

from fastapi import Path, Query, Response

from fanlight.shared.schemas import Job
from fanlight.shared.web.dependencies import ReadMarket, ThePlatform, WriteMarket, api_router
from fanlight.shared.web.responses import download
from fanlight.valuation.portfolio import store
from fanlight.valuation.portfolio.schemas import PortfolioRequest
from fanlight.valuation.portfolio.tasks import VALUE_PORTFOLIO
from fanlight.valuation.routes import TheValuer

router = api_router("valuation", "/markets/{market}/portfolios")
PortfolioId = Annotated[str, Path(pattern=r"^[0-9a-f]{1,64}$", description="The id of the job that valued it.")]

_MEDIA_TYPES = {"csv": "text/csv", "parquet": "application/vnd.apache.parquet"}


@router.post("", status_code=202)
def value_portfolio(request: PortfolioRequest, market: WriteMarket, platform: ThePlatform, valuer: TheValuer) -> Job:
    """Value every listing in the market, or the given homes.

    The job's result has `valued`, `failed`, `total_value`, and the `url` of a file with one row for each home.
    """
    # Fixed now, so that one model values every home, whatever is trained or activated meanwhile.
    model_id = valuer.version(market, request.model_id).id
    body = io.BytesIO(request.model_dump_json(exclude_unset=True).encode())
    return platform.jobs.start(VALUE_PORTFOLIO, market.id, {"model_id": model_id}, {"request": body})


@router.get(
    "/{portfolio_id}",
    response_class=Response,
    responses={200: {"content": {media_type: {} for media_type in _MEDIA_TYPES.values()}}},
)
def download_portfolio(
    portfolio_id: PortfolioId,
    market: ReadMarket,
    platform: ThePlatform,
    file_format: Annotated[store.Format, Query(alias="format")] = "csv",
) -> Response:
    """One row for each home, in the order given: its value, or the reason that it has none."""
    table = store.read_table(platform.files, market, portfolio_id, file_format)
    return download(table, _MEDIA_TYPES[file_format], f"{market.id}-{portfolio_id}.{file_format}")


@router.delete("/{portfolio_id}", status_code=204)
def delete_portfolio(portfolio_id: PortfolioId, market: WriteMarket, platform: ThePlatform) -> None:
    store.delete_table(platform.files, market, portfolio_id)

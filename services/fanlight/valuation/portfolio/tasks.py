from collections.abc import Sequence

import polars as pl

from fanlight.shared import limits
from fanlight.shared.catalogue.markets import get_market
from fanlight.shared.errors import FanlightError
from fanlight.shared.jobs.queue import Json, staged
from fanlight.shared.jobs.task import RunningJob
from fanlight.shared.service import Platform
from fanlight.valuation.portfolio import store
from fanlight.valuation.portfolio.schemas import PortfolioRequest
from fanlight.valuation.schemas import Subject, ValuationOptions
from fanlight.valuation.valuer import Valuer

VALUE_PORTFOLIO = "valuation.portfolio"

_FIGURES = ("value", "low", "high", "fsd")
_COLUMNS = pl.Schema(
    {"listing_id": pl.String, "date": pl.String}
    | dict.fromkeys(_FIGURES, pl.Float64)
    | dict.fromkeys(("confidence", "warnings", "error"), pl.String)
)


def value_portfolio(platform: Platform, valuer: Valuer, job: RunningJob) -> Json:
    with platform.files.local(staged(job.id, "request")) as path:
        request = PortfolioRequest.model_validate_json(path.read_bytes())
    with platform.database.read() as connection:
        market = get_market(connection, job.market)
        homes: Sequence[Subject | str] = (
            request.items or request.listing_ids or store.listing_ids(connection, market.id)
        )
    options = ValuationOptions(model_id=job.payload["model_id"], coverage=request.coverage, explain=False)

    parts = [_COLUMNS.to_frame()]
    for start in range(0, len(homes), limits.BATCH_ITEMS):
        job.progress(start / len(homes), "Valuing homes")
        subjects = [_subject(home, request) for home in homes[start : start + limits.BATCH_ITEMS]]
        answers = valuer.value(market, subjects, options).outcomes
        parts.append(pl.DataFrame(list(map(_row, subjects, answers)), _COLUMNS, orient="row"))
    table = pl.concat(parts).with_columns(pl.col("date").str.to_date("%Y-%m-%d")).with_row_index("row", offset=1)

    job.progress(1, "Writing the file")
    store.save_table(platform.files, market, job.id, table)
    return {
        "portfolio_id": job.id,
        "model_id": options.model_id,
        "valued": table["value"].count(),
        "failed": table["error"].count(),
        "total_value": table["value"].sum(),
        "currency": market.currency,
        "url": f"/v1/markets/{market.id}/portfolios/{job.id}",
    }


def _subject(home: Subject | str, request: PortfolioRequest) -> Subject:
    if isinstance(home, str):
        return Subject(listing_id=home, date=request.date)
    return home.model_copy(update={"date": home.date or request.date})


def _row(subject: Subject, answer: Json | FanlightError) -> list[object]:
    listing_id = subject.property.id if subject.property else subject.listing_id
    if isinstance(answer, FanlightError):
        return [listing_id, *[None] * (len(_COLUMNS) - 2), str(answer)]
    figures = [answer[name] for name in _FIGURES]
    return [listing_id, str(answer["date"]), *figures, answer["confidence"], " ".join(answer["warnings"]) or None, None]

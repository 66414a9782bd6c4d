"""Training, from first stage to last."""

import datetime as dt
import hashlib
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
import polars as pl

from fanlight.shared.errors import InvalidInputError
from fanlight.shared.fields import AreaUnit
from fanlight.shared.heads import Head
from fanlight.shared.work import Work
from fanlight.valuation.hedonic.terms import Term, default_terms
from fanlight.valuation.models.model import Model
from fanlight.valuation.models.regression_table import default_photo_columns, for_fitting
from fanlight.valuation.options import TrainingOptions
from fanlight.valuation.preparation.encoder import POLYGON
from fanlight.valuation.preparation.outlines import OutlineEncoder, PlanModel
from fanlight.valuation.preparation.photos import FEWEST_PICTURED
from fanlight.valuation.preparation.properties import Properties, date_of
from fanlight.valuation.training import testing
from fanlight.valuation.training.columns import choose_columns
from fanlight.valuation.training.dataset import Dataset
from fanlight.valuation.training.learning import Recipe, fold_count, learn
from fanlight.valuation.training.photo_gain import compare_photos
from fanlight.valuation.training.report import Report, ScreenedSale, TrainingData
from fanlight.valuation.training.reporting import write_report
from fanlight.valuation.training.screening import screen
from fanlight.valuation.training.selection import select_columns
from fanlight.valuation.vocabulary import LeftOutColumn

FEWEST_SALES = 50

_FEWEST_HOMES = 30


class Trained(NamedTuple):
    model: Model
    report: Report
    residuals: pl.DataFrame | None
    """For a model with photos: how far each pictured sale's log price lay from a value made without photos."""


def train(
    given: Properties,
    heads: list[Head],
    options: TrainingOptions,
    today: dt.date,
    work: Work,
    area_unit: AreaUnit = "m2",
    plans: PlanModel | None = None,
) -> Trained:
    work.say("Preparing the sales")
    last_day = options.last_day(today)
    sales = given.take(np.flatnonzero((given.table["date"] <= last_day).fill_null(True).to_numpy()))
    _check_enough(sales, len(given), last_day, options)
    outlines, notes = OutlineEncoder.fit(sales, area_unit, plans) if options.outlines else (None, [])
    sales = outlines.apply(sales)[0] if outlines else sales
    columns, left_out = choose_columns(sales, options)
    data = Dataset.of(sales, columns, heads if options.photos else [])
    split = testing.split_by_date(data, options.projection_days)
    if options.select_features:
        columns, dropped = select_columns(sales.take(split[0]) if split else sales, columns, options)
        reason = "Feature selection found the model no worse without it."
        left_out += [LeftOutColumn(column=name, kind="not_selected", reason=reason) for name in dropped]
        data = Dataset.of(sales, columns, heads if options.photos else [])
    data, screened = screen(data, options)
    if (homes := len(np.unique(data.sales.homes[data.sales.sound]))) < _FEWEST_HOMES:
        raise InvalidInputError(f"The sales are of only {homes} distinct homes, and a model needs {_FEWEST_HOMES}.")
    terms = _hedonic_terms(data, options)
    data = data.with_terms([*terms, *options.all_terms])
    recipe = Recipe(options, data.encoder.photos.families if data.encoder.photos else [], terms)

    folds, split = fold_count(len(data)), testing.split_by_date(data, options.projection_days)
    test_steps = 2 + testing.calibration_folds(len(split[0])) if split else 0
    work.expect(3 + folds + test_steps + (folds + len(recipe.families) + 1) * bool(recipe.families))
    work.say("Fitting and testing the model")
    with ThreadPoolExecutor(1) as beside:
        latest = beside.submit(testing.on_latest_sales, data, split, columns, recipe, work) if split else None
        learned = learn(data, recipe, work)
    tested = latest.result() if latest else testing.by_folds(data, learned)
    photos, residuals = None, None
    if recipe.families:
        work.say("Comparing with and without photos")
        photos, residuals = compare_photos(data, learned, work)
    work.say("Writing the report")
    about = _describe(data, len(given) - len(sales), left_out, screened)
    report = write_report(data, learned, tested, about, photos, _notes(data, about, options) + notes)
    return Trained(learned.model.replace(outlines=outlines), report, residuals)


def _check_enough(sales: Properties, given: int, last_day: dt.date, options: TrainingOptions) -> None:
    if len(sales) < FEWEST_SALES:
        later = f" up to {last_day}" if len(sales) < given else ""
        raise InvalidInputError(
            f"A model needs at least {FEWEST_SALES} sales, and the market has {len(sales)}{later}. "
            "A sale is a listing with a price and no status that says it is still on offer."
        )
    if options.index and not sales.table["date"].count():
        raise InvalidInputError("An index needs sales with dates.")


def _hedonic_terms(data: Dataset, options: TrainingOptions) -> list[Term]:
    if options.kind != "hedonic":
        return []
    if options.all_terms:
        return options.terms or options.all_terms
    encoder, encoded = data.encoder, data.subjects.encoded
    signals = default_photo_columns(encoder.photos) if encoder.photos else []
    table = for_fitting(encoded, encoder, [*encoder.column_names, *signals]).table
    # Terms are taken in this order until the sales can support no more.
    closeness = {
        column.name: abs(np.corrcoef(encoded.design.numbers[:, at], data.log_prices)[0, 1])
        for at, column in enumerate(encoder.numbers)
    }
    categories = sorted((column.name for column in encoder.categories), key=lambda name: name != encoder.region_column)
    numbers = sorted(closeness, key=lambda name: -closeness[name])
    # A few points that were geocoded far away would own a curve in the coordinates.
    reach = np.hypot(*encoded.design.plane[encoded.design.located].T)
    point = ["latitude", "longitude"] * bool(len(reach) and reach.max() < 10 * np.quantile(reach, 0.9))
    names = [*numbers[:5], *categories[:1], *signals, *numbers[5:], *point, *categories[1:]]
    return default_terms(table.select(pl.selectors.by_name(names)).cast(dict.fromkeys(categories, pl.String)))


def _describe(data: Dataset, later: int, left_out: list[LeftOutColumn], screened: list[ScreenedSale]) -> TrainingData:
    encoder, days = data.encoder, data.sales.days[data.dated]
    digest = hashlib.sha256(data.properties.photos.rows.astype("<i8").tobytes())
    digest.update(np.ascontiguousarray(data.properties.photos.vectors).data)
    for some in data.properties.table.iter_slices(50_000):
        digest.update(some.write_csv().encode())
    regions_from = "polygons" if encoder.region_column == POLYGON else encoder.region_column
    return TrainingData(
        fingerprint=digest.hexdigest()[:32],
        sales=int(data.sales.sound.sum()),
        sales_with_photos=int((data.sales.pictured & data.sales.sound).sum()),
        later_sales=later,
        first_sale=date_of(days.min()) if len(days) else None,
        last_sale=date_of(days.max()) if len(days) else None,
        columns=[*encoder.layout.columns, *["latitude", "longitude"] * bool(encoder.location)],
        regions_from=regions_from or ("H3 cells" if encoder.location else None),
        left_out=left_out,
        screened=screened,
    )


def _notes(data: Dataset, about: TrainingData, options: TrainingOptions) -> list[str]:
    undated, pictured = int(np.sum(~data.dated)), len(np.unique(data.properties.photos.rows))
    notes = {
        "The sales have no dates, so values are not adjusted for time.": undated == len(data),
        f"{undated:,} sales have no date, and are taken as sold at the median date.": 0 < undated < len(data),
        f"{about.later_sales:,} sales are later than `as_of` or today, and were not used.": about.later_sales,
        f"Photos are not used: that takes {FEWEST_PICTURED} sales with photos, and the market has {pictured}.": (
            options.photos and 0 < pictured < FEWEST_PICTURED
        ),
    }
    return [note for note, applies in notes.items() if applies]

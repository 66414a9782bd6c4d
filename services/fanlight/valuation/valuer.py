"""Valuing with a market's saved models."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import sqlalchemy as sa

from fanlight.shared.database import now
from fanlight.shared.embedder import Embedder, Vectors
from fanlight.shared.errors import ConflictError, FanlightError, InvalidInputError, NotFoundError
from fanlight.shared.model_cache import ModelCache, model_file
from fanlight.shared.schemas import Market
from fanlight.shared.service import Platform
from fanlight.valuation import catalogue, store
from fanlight.valuation.answers.appraisal import Explanation, appraise
from fanlight.valuation.answers.contributions import Json
from fanlight.valuation.models.model import Model
from fanlight.valuation.preparation.properties import Photos, Properties
from fanlight.valuation.schemas import ModelVersion, Subject, ValuationOptions
from fanlight.valuation.training.report import Report


@dataclass(frozen=True)
class Answer:
    model_id: str
    outcomes: list[Json | FanlightError]
    """For each subject: a dict in the shape of a `Valuation`, or why it has none."""


@dataclass(frozen=True)
class _Batch:
    properties: Properties
    positions: list[int]
    """Where each of the properties stands in the request."""
    notes: dict[int, list[str]]


class Valuer:
    def __init__(self, platform: Platform, embedder: Embedder) -> None:
        self._platform, self._embedder = platform, embedder
        self._models = ModelCache(platform.files, Model)
        self._cores = platform.settings.cores

    def version(self, market: Market, model_id: str | None) -> ModelVersion:
        with self._platform.database.read() as connection:
            return store.version(connection, market.id, model_id)

    def report(self, market: Market, model_id: str | None) -> Report:
        key = store.report_key(market, self.version(market, model_id).id)
        return Report.model_validate_json(model_file(self._platform.files, key))

    def value(
        self, market: Market, subjects: Sequence[Subject], options: ValuationOptions, photos: Vectors | None = None
    ) -> Answer:
        """`photos` show the one subject, in place of any that it has."""
        with self._platform.database.read() as connection:
            model_id = store.resolve(connection, market.id, options.model_id)
            model = self._models.get(model_id, store.model_key(market, model_id))
            space = self._space(model)
            if photos is not None and space is None:
                raise InvalidInputError("The model was trained without photos. Value the home without them.")
            source = partial(catalogue.stored_sales, connection, market.id, space)
            explanation = Explanation(options.comparables, source) if options.explain else None
            outcomes: dict[int, Json | FanlightError] = {}
            for batch in (_stored(connection, market, subjects, space), _described(subjects)):
                if batch is None:
                    continue
                properties, wishes = batch.properties, [subjects[at] for at in batch.positions]
                if photos is not None:
                    properties = Properties(properties.table, Photos(np.zeros(len(photos), np.int64), photos))
                answers = appraise(model, properties, wishes, options.coverage, now().date(), explanation, self._cores)
                for row, notes in batch.notes.items():
                    if isinstance(answer := answers[row], dict):
                        answer["warnings"] = [*notes, *answer["warnings"]]
                outcomes.update(zip(batch.positions, answers, strict=True))
        return Answer(model_id, [_outcome(subject, outcomes.get(at)) for at, subject in enumerate(subjects)])

    def forget(self, model_id: str) -> None:
        self._models.forget(model_id)

    def _space(self, model: Model) -> str | None:
        if model.encoder.photos is None:
            return None
        if model.encoder.photos.space != self._embedder.model.space:
            raise ConflictError("The model learned from the vectors of another image model. Train it again.")
        return model.encoder.photos.space


def _stored(connection: sa.Connection, market: Market, subjects: Sequence[Subject], space: str | None) -> _Batch | None:
    ids = {at: subject.listing_id for at, subject in enumerate(subjects) if subject.listing_id is not None}
    if not ids:
        return None
    properties, found = catalogue.stored_homes(connection, market.id, space, list(ids.values()))
    positions = list(ids)
    return _Batch(properties, [positions[at] for at in found], {}) if found else None


def _described(subjects: Sequence[Subject]) -> _Batch | None:
    homes = {at: subject.property for at, subject in enumerate(subjects) if subject.property is not None}
    if not homes:
        return None
    properties, notes = catalogue.described_homes(list(homes.values()))
    return _Batch(properties, list(homes), notes)


def _outcome(subject: Subject, found: Json | FanlightError | None) -> Json | FanlightError:
    if found is None:
        return NotFoundError(f"There is no listing {subject.listing_id!r}.")
    return found if isinstance(found, FanlightError) else {"listing_id": subject.listing_id, **found}

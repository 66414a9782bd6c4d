"""The routes, with the services' own schemas."""

from __future__ import annotations

import json
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fanlight.cli.client.connection import fields, given, market_path, segment
from fanlight.cli.client.errors import ClientError
from fanlight.cli.client.floorplans import FloorplanRoutes
from fanlight.cli.client.studies import StudyRoutes
from fanlight.cli.client.uploads import Folder, ZippedFolder, as_share, open_parts, readable_name, scan
from fanlight.listings.schemas import Listing, ListingQuery, ListingRequest, MarketRequest, SavedListing
from fanlight.rooms.schemas import Classification, PhotoLabels
from fanlight.search.schemas import SearchQuery, SearchResult
from fanlight.shared.errors import ConflictError, InvalidInputError
from fanlight.shared.schemas import FailedFile, Items, Job, JobState, Key, KeyRequest, Market, NewKey, Page

if TYPE_CHECKING:  # these load numerical libraries, so only the methods that need them import them
    from fanlight.embedding.schemas import Embeddings
    from fanlight.valuation.options import TrainingOptions
    from fanlight.valuation.schemas import (
        ModelVersion,
        PhotoValuationRequest,
        TrainingResult,
        ValuationRequest,
        Valuations,
    )
    from fanlight.valuation.training.report import Report

_PHOTOS_PER_REQUEST = 24
_FIRST_PAUSE, _LONGEST_PAUSE = 0.05, 0.5


class Client(FloorplanRoutes, StudyRoutes):
    """Methods that start slow work return its job at once. `wait` follows it."""

    def markets(self) -> list[Market]:
        return self.call(Items[Market], "GET", "/v1/markets").items

    def market(self, market: str) -> Market:
        return self.call(Market, "GET", market_path(market))

    def put_market(self, market: str, request: MarketRequest) -> Market:
        return self.call(Market, "PUT", market_path(market), json=fields(request))

    def delete_market(self, market: str) -> None:
        self.request("DELETE", market_path(market))

    def listings(self, market: str, query: ListingQuery | None = None) -> Page[Listing]:
        return self.call(Page[Listing], "GET", f"{market_path(market)}/listings", params=given(**fields(query)))

    def listing(self, market: str, listing_id: str) -> Listing:
        return self.call(Listing, "GET", _listing_path(market, listing_id))

    def put_listing(self, market: str, listing_id: str, request: ListingRequest) -> SavedListing:
        return self.call(SavedListing, "PUT", _listing_path(market, listing_id), json=fields(request))

    def delete_listing(self, market: str, listing_id: str) -> None:
        self.request("DELETE", _listing_path(market, listing_id))

    def add_photos(self, market: str, listing_id: str, photos: Sequence[Path]) -> Job:
        with ExitStack() as stack:
            files = open_parts(stack, "files", photos)
            return self.call(Job, "POST", f"{_listing_path(market, listing_id)}/photos", files=files)

    def start_import(
        self,
        market: str,
        table: Path | None = None,
        photos: Path | Folder | None = None,
        *,
        columns: Mapping[str, str | None] | None = None,
        options: Mapping[str, object] | None = None,
        on_upload: Callable[[float], None] = lambda _share: None,
    ) -> Job:
        """`photos` is a zip or a folder. The job's result is an `ImportResult`."""
        if isinstance(photos, Path) and photos.is_dir():
            photos = scan(photos)
        with ExitStack() as stack:
            paths = [table] if table else []
            files: list[Any] = open_parts(stack, "table", paths)
            if isinstance(photos, Folder):
                files.append(("photos", ("photos.zip", stack.enter_context(ZippedFolder(photos)))))
                paths += photos.photos
            elif photos:
                files += open_parts(stack, "photos", [photos])
                paths.append(photos)
            return self.call(
                Job,
                "POST",
                f"{market_path(market)}/imports",
                data={"columns": json.dumps(dict(columns or {})), "options": json.dumps(dict(options or {}))},
                files=files,
                on_sent=as_share(paths, on_upload),
            )

    def embed_images(self, photos: Sequence[Path]) -> Embeddings:
        from fanlight.embedding.schemas import Embeddings

        with ExitStack() as stack:
            return self.call(Embeddings, "POST", "/v1/embeddings/images", files=open_parts(stack, "files", photos))

    def embed_texts(self, texts: Sequence[str]) -> Embeddings:
        from fanlight.embedding.schemas import Embeddings

        return self.call(Embeddings, "POST", "/v1/embeddings/texts", json={"texts": list(texts)})

    def classify(self, photos: Iterable[Path]) -> Iterator[PhotoLabels | FailedFile]:
        """One entry for each of any number of photos, in order, named by its path."""
        remaining = iter(photos)
        while batch := list(islice(remaining, _PHOTOS_PER_REQUEST)):
            for path, item in zip(batch, self._classify_batch(batch), strict=True):
                yield item.model_copy(update={"name": readable_name(path)})

    def _classify_batch(self, photos: Sequence[Path]) -> list[PhotoLabels | FailedFile]:
        files, unread = [], {}
        with ExitStack() as stack:
            for path in photos:
                try:
                    files += open_parts(stack, "files", [path])
                except OSError as error:
                    unread[path] = FailedFile(name="", error=InvalidInputError(f"{error.strerror}.").problem())
            answers = iter(self.call(Classification, "POST", "/v1/rooms/classify", files=files).items if files else ())
        return [unread.get(path) or next(answers) for path in photos]

    def search(self, market: str, query: SearchQuery, photo: Path | None = None) -> SearchResult:
        path = f"{market_path(market)}/search"
        if photo is None:
            return self.call(SearchResult, "POST", path, json=fields(query))
        with ExitStack() as stack:
            data, files = {"query": json.dumps(fields(query))}, open_parts(stack, "file", [photo])
            return self.call(SearchResult, "POST", f"{path}/photo", data=data, files=files)

    def start_reindex(self, market: str) -> Job:
        return self.call(Job, "POST", f"{market_path(market)}/search/reindex")

    def start_training(self, market: str, options: TrainingOptions | None = None) -> Job:
        """The job's result is a `TrainingResult`."""
        return self.call(Job, "POST", f"{market_path(market)}/models", json=fields(options))

    def train(self, market: str, options: TrainingOptions | None = None) -> TrainingResult:
        """Start training, and wait for it."""
        from fanlight.valuation.schemas import TrainingResult

        return TrainingResult.model_validate(self.wait(self.start_training(market, options)))

    def models(self, market: str) -> list[ModelVersion]:
        """The newest first."""
        from fanlight.valuation.schemas import ModelVersion

        return self.call(Items[ModelVersion], "GET", f"{market_path(market)}/models").items

    def report(self, market: str, model_id: str = "active") -> Report:
        from fanlight.valuation.training.report import Report

        return self.call(Report, "GET", f"{market_path(market)}/models/{segment(model_id)}/report")

    def value(self, market: str, request: ValuationRequest) -> Valuations:
        from fanlight.valuation.schemas import Valuations

        return self.call(Valuations, "POST", f"{market_path(market)}/valuations", json=fields(request))

    def value_with_photos(self, market: str, request: PhotoValuationRequest, photos: Sequence[Path]) -> Valuations:
        from fanlight.valuation.schemas import Valuations

        with ExitStack() as stack:
            data, files = {"request": json.dumps(fields(request))}, open_parts(stack, "files", photos)
            return self.call(Valuations, "POST", f"{market_path(market)}/valuations/photos", data=data, files=files)

    def jobs(self, market: str | None = None, state: JobState | None = None, limit: int = 50) -> Page[Job]:
        """The newest first, without their results."""
        return self.call(Page[Job], "GET", "/v1/jobs", params=given(market=market, state=state, limit=limit))

    def job(self, job_id: str) -> Job:
        return self.call(Job, "GET", f"/v1/jobs/{segment(job_id)}")

    def cancel_job(self, job_id: str) -> Job:
        return self.call(Job, "POST", f"/v1/jobs/{segment(job_id)}/cancel")

    def wait(self, job: Job, on_progress: Callable[[Job], None] = lambda _job: None) -> dict[str, Any]:
        """The job's result, once it has succeeded."""
        pause = _FIRST_PAUSE
        while not job.ended:
            on_progress(job)
            time.sleep(pause)
            pause = min(pause * 1.3, _LONGEST_PAUSE)
            job = self.job(job.id)
        if job.error:
            raise ClientError(job.error)
        if job.state == "cancelled":
            raise ClientError.of(ConflictError, f"The job {job.id} was cancelled.")
        return job.result or {}

    def keys(self) -> list[Key]:
        return self.call(Items[Key], "GET", "/v1/keys").items

    def create_key(self, request: KeyRequest) -> NewKey:
        return self.call(NewKey, "POST", "/v1/keys", json=fields(request))

    def revoke_key(self, key_id: str) -> None:
        self.request("DELETE", f"/v1/keys/{segment(key_id)}")


def _listing_path(market: str, listing_id: str) -> str:
    return f"{market_path(market)}/listings/{segment(listing_id)}"

from functools import partial

from fastapi import Response

from fanlight.listings.routes.listings import ListingInPath
from fanlight.listings.schemas import Photo, StoredPhoto, UploadResult
from fanlight.listings.store import views
from fanlight.listings.store.photos import (
    NewPhoto,
    add_photo,
    delete_photos,
    remove_unused_files,
    storing_files,
)
from fanlight.listings.tasks.uploads import ADD_PHOTOS
from fanlight.shared import audit, limits
from fanlight.shared.catalogue.listings import get_listing_pk, get_photo_digest
from fanlight.shared.catalogue.tables import photos
from fanlight.shared.errors import FanlightError
from fanlight.shared.renditions import Size
from fanlight.shared.schemas import FailedFile, Job
from fanlight.shared.web.dependencies import JPEG, ReadMarket, ThePlatform, WriteMarket, api_router
from fanlight.shared.web.photos import photo_response
from fanlight.shared.web.uploads import PhotoBatch, file_name, read_photo

router = api_router("photos", "/markets/{market}")


@router.post("/listings/{listing_id:path}/photos", status_code=202, max_body_size=limits.PHOTO_BATCH_BYTES)
def add_photos(market: WriteMarket, listing_id: ListingInPath, files: PhotoBatch, platform: ThePlatform) -> Job:
    """Store photos of a home. The job succeeds once they are labelled and searchable.

    Its result has one entry in `items` per file: the photo's `id`, or an `error`. If no file is a photo, the request
    is refused.
    """
    accepted, errors = [], []
    items: list[StoredPhoto | FailedFile] = []
    for file in files:
        try:
            accepted.append(NewPhoto.inspect(market.id, listing_id, file_name(file), partial(read_photo, file)))
            items.append(StoredPhoto(name=file_name(file), id=accepted[-1].id))
        except FanlightError as error:
            errors.append(type(error)(f"{file_name(file)}: {error}"))
            items.append(FailedFile(name=file_name(file), error=error.problem()))
    if not accepted:
        raise errors[0]

    with storing_files(platform, platform.database.write, accepted) as connection:
        listing_pk = get_listing_pk(connection, market.id, listing_id)
        for photo in accepted:
            add_photo(connection, photo, listing_pk)
        return platform.jobs.add(connection, ADD_PHOTOS, market.id, UploadResult(items=items).model_dump())


@router.get("/photos/{photo_id}")
def get_photo(market: ReadMarket, photo_id: str, platform: ThePlatform) -> Photo:
    with platform.database.read() as connection:
        get_photo_digest(connection, market.id, photo_id)
        return views.read_photos(connection, photos.c.id == photo_id)[0]


@router.get("/photos/{photo_id}/{size}", response_class=Response, responses=JPEG)
def get_photo_file(market: ReadMarket, photo_id: str, size: Size, platform: ThePlatform) -> Response:
    """An upright JPEG without metadata: a `thumbnail` of up to 480 pixels, or an `image` of up to 2048."""
    with platform.database.read() as connection:
        digest = get_photo_digest(connection, market.id, photo_id)
    return photo_response(platform.files, digest, size)


@router.delete("/photos/{photo_id}", status_code=204)
def delete_photo(market: WriteMarket, photo_id: str, platform: ThePlatform) -> None:
    with platform.database.write() as connection:
        get_photo_digest(connection, market.id, photo_id)
        digests = delete_photos(platform, connection, market.id, photos.c.id == photo_id)
        audit.record(connection, market.id, "photo.deleted", photo_id)
    remove_unused_files(platform, digests)

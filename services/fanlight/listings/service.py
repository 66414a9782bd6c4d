from functools import partial

from fanlight.listings.routes import imports as import_routes
from fanlight.listings.routes import listings, markets, photos
from fanlight.listings.store.photos import remove_leftovers
from fanlight.listings.store.rejects import remove_forgotten_rejects
from fanlight.listings.tasks import imports, uploads
from fanlight.shared.jobs.task import Task
from fanlight.shared.service import Platform, Service


def build(platform: Platform) -> Service:
    tidy = Task("listings.remove_leftovers", "upkeep", lambda _job: remove_leftovers(platform))
    forget = Task("listings.remove_forgotten_rejects", "upkeep", lambda _job: remove_forgotten_rejects(platform))
    return Service(
        routers=[markets.router, import_routes.router, listings.router, photos.router],
        tasks=[
            Task(imports.IMPORT, "imports", partial(imports.run_import, platform)),
            Task(imports.FINISH_IMPORT, "photos", partial(imports.finish_import, platform)),
            Task(uploads.ADD_PHOTOS, "photos", uploads.add_photos),
            Task(uploads.FINISH_UPLOAD, "photos", partial(uploads.finish_upload, platform)),
            tidy,
            forget,
        ],
        on_start=[tidy.name, forget.name],
    )

"""The database, the file store and the jobs."""

import datetime as dt
import hashlib
from collections.abc import Iterator

import sqlalchemy as sa

from fanlight.runtime.doctor.findings import Remark
from fanlight.runtime.migrations import known_revisions, revision_of
from fanlight.runtime.model_files import model_files
from fanlight.shared.catalogue.tables import listings, photos
from fanlight.shared.database import Database, now
from fanlight.shared.files import FileStore, open_files, photo_key
from fanlight.shared.jobs.table import jobs
from fanlight.shared.settings import Settings

_LONG_WAIT = dt.timedelta(minutes=15)
_LISTED = 10


def check_database(database: Database, *, deep: bool) -> Iterator[Remark]:
    known = known_revisions()
    with database.read() as connection:
        revision, kind = revision_of(connection), connection.dialect.name
        if revision not in (None, *known):
            yield "fault", "A later version of Fanlight wrote it. Upgrade Fanlight."
        elif revision != known[0]:
            yield "warning", "The next start brings it up to date, so take a backup first. Its content was not checked."
        elif kind == "sqlite" and deep and (damage := _damage(connection)):
            yield "fault", f"It is damaged: {damage}. Restore a backup."
        else:
            count = connection.scalar(sa.select(sa.func.count()).select_from(listings))
            yield "ok", f"{'SQLite' if kind == 'sqlite' else 'PostgreSQL'} is up to date, and holds {count:,} listings."


def _damage(connection: sa.Connection) -> str | None:
    if (verdict := connection.exec_driver_sql("PRAGMA integrity_check(1)").scalar_one()) != "ok":
        return str(verdict)
    orphan = connection.exec_driver_sql("PRAGMA foreign_key_check").first()
    return f"a row of {orphan[0]} refers to one of {orphan[2]} that is gone" if orphan else None


def check_files(settings: Settings, database: Database, *, deep: bool) -> Iterator[Remark]:
    files = open_files(settings)
    # In this order, and looked up again below, a photo that is added or deleted meanwhile is not taken for lost.
    with database.read() as connection:
        digests = set(connection.scalars(sa.select(photos.c.digest)))
    lost = digests.difference(file.key.rpartition("/")[2] for file in files.walk("photos"))
    if deep:
        lost |= {digest for digest in digests - lost if not _intact(files, digest)}

    faults = []
    with database.read() as connection:
        owners = sa.select(listings.c.market, listings.c.id, photos.c.name).join(photos)
        for digest in sorted(lost)[:_LISTED]:
            faults += [
                f"{market}: the photo {name!r} of listing {listing!r} is missing or damaged. Replace it."
                for market, listing, name in connection.execute(owners.where(photos.c.digest == digest))
            ]
        if len(lost) > _LISTED:
            faults.append(f"{len(lost):,} photo files are missing or damaged in all. Restore a backup.")
        gone = [model for key, model in model_files(connection) if not files.has(key)]
        faults += [f"The file of {model} is missing. Delete the model." for model in gone]
    yield from (("fault", fault) for fault in faults)
    if not faults:
        yield "ok", f"All {len(digests):,} photo files are {'intact' if deep else 'there'}."


def _intact(files: FileStore, digest: str) -> bool:
    return hashlib.sha256(files.get(photo_key(digest)) or b"").hexdigest() == digest


def check_jobs(database: Database) -> Iterator[Remark]:
    waiting = sa.select(jobs.c.task, sa.func.count()).where(jobs.c.due_at < now() - _LONG_WAIT).group_by(jobs.c.task)
    failed = sa.select(jobs.c.id, jobs.c.name, jobs.c.error).where(
        jobs.c.state == "failed", ~jobs.c.hidden, jobs.c.finished_at > now() - dt.timedelta(days=1)
    )
    with database.read() as connection:
        warnings = [
            f"{count:,} tasks {task} have waited for over 15 minutes. Check that a server or a worker runs them."
            for task, count in connection.execute(waiting)
        ]
        # A job that refused its input has told its sender so. The others are the installation's concern.
        faults = [job for job in connection.execute(failed) if job.error["status"] >= 500]
    warnings += [f"The job {job.id} ({job.name}) failed: {job.error['detail']}" for job in faults[:_LISTED]]
    yield from (("warning", warning) for warning in warnings)
    if not warnings:
        yield "ok", "None has waited long, or met a fault in the last day."

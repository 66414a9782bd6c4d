"""Runs jobs on threads of this process."""

import datetime as dt
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress

import sqlalchemy as sa
import structlog

from fanlight.shared.database import now
from fanlight.shared.errors import FanlightError, OutageError, UnavailableError, explaining_full_disk
from fanlight.shared.jobs import lifecycle
from fanlight.shared.jobs.lifecycle import Lease, LeaseLostError
from fanlight.shared.jobs.queue import CLAIMED, staged, staging_folder
from fanlight.shared.jobs.table import OPEN_STATES, jobs
from fanlight.shared.jobs.task import Lane, RunningJob, ShutdownError, Task, Then, by_lane
from fanlight.shared.service import Platform

log = structlog.get_logger(__name__)

# Three photo workers keep inference busy while one of them labels or indexes.
WORKERS: dict[Lane, int] = {"imports": 2, "photos": 3, "training": 1, "upkeep": 1}
_POLL_SECONDS = 0.5
_STOP_SECONDS = 10
_OUTAGE_PAUSE_SECONDS = 1
_OUTAGE_DELAY = dt.timedelta(seconds=4)
_KEEP_ENDED = dt.timedelta(days=30)
_FORGET_EVERY_SECONDS = 3600
_KEEP_UNCLAIMED_UPLOADS = dt.timedelta(days=1)


class JobRunner:
    def __init__(self, platform: Platform, tasks: Iterable[Task], *, polling: bool = True) -> None:
        """Without `polling`, jobs run only on the threads that call `drain`."""
        self._polling = polling
        self._platform = platform
        self._database = platform.database
        self._tasks = {task.name: task for task in tasks}
        self._lease_time = dt.timedelta(seconds=platform.settings.job_lease_seconds)
        self._held: dict[str, Lease] = {}
        self._stopping = threading.Event()
        self._lanes = by_lane(self._tasks.values())
        self._places = {lane: threading.Semaphore(count) for lane, count in WORKERS.items()}
        self._one_stop = threading.Lock()

    def start(self) -> None:
        # Apart, so that a slow file store costs no job its lease.
        often = self._lease_time.total_seconds() / 5
        chores = {self._renew: often, self._sweep_staging: often, self._forget_old_jobs: _FORGET_EVERY_SECONDS}
        for chore, pause in chores.items():
            name = f"jobs{chore.__name__}"
            threading.Thread(target=self._repeat, args=[chore, pause], name=name, daemon=True).start()
        _logging_faults(self._forget_old_jobs)
        for lane in self._lanes if self._polling else ():
            for _ in range(WORKERS[lane]):
                threading.Thread(target=self._poll, args=[lane], name=f"jobs-{lane}", daemon=True).start()

    def stop(self) -> None:
        """Give tasks a moment to reach a stopping point, then hand back every job so that it resumes at once."""
        with self._one_stop:
            if self._stopping.is_set():
                return
            self._stopping.set()
            self._platform.jobs.notify()
            deadline = time.monotonic() + _STOP_SECONDS
            for lane, count in WORKERS.items():
                for _ in range(count):
                    self._places[lane].acquire(timeout=max(0, deadline - time.monotonic()))
            for lease in list(self._held.values()):
                with suppress(LeaseLostError, OutageError):
                    self._hand_back(lease)

    def drain(self, lane: Lane) -> None:
        """Run the lane's jobs until none is due. If all its places are taken, those who hold them will."""
        if not self._places[lane].acquire(blocking=False):
            return
        try:
            while not self._stopping.is_set() and (lease := self._claim(self._lanes.get(lane, []))):
                self._run(lease)
        except Exception as error:
            _log_fault("job worker failed", error)
            self._stopping.wait(1)
        finally:
            self._places[lane].release()

    def _poll(self, lane: Lane) -> None:
        while not self._stopping.is_set():
            seen = self._platform.jobs.notices
            self.drain(lane)
            self._platform.jobs.wait_for_notice(seen, _POLL_SECONDS)

    def _claim(self, names: list[str]) -> Lease | None:
        # Look before taking the write lock, which idle workers would otherwise keep from real writers.
        with self._database.read() as connection:
            if not lifecycle.any_due(connection, names):
                return None
        with self._database.write() as connection:
            job = lifecycle.next_due(connection, names, list(self._held))
            lease = lifecycle.take(connection, job, self._lease_time) if job else None
        if lease:
            self._held[lease.job_id] = lease
            self._platform.jobs.notify()  # more may be due, for another worker
        return lease

    def _run(self, lease: Lease) -> None:
        context = {"job_id": lease.job_id, "task": lease.task, "request_id": lease.request_id, "key_id": lease.key_id}
        with structlog.contextvars.bound_contextvars(**context):
            try:
                self._attempt(lease)
            except LeaseLostError:
                log.info("job was cancelled or taken over")
            finally:
                del self._held[lease.job_id]
                self._platform.jobs.notify()

    def _attempt(self, lease: Lease) -> None:
        allowed = self._platform.settings.job_attempts
        if lease.attempt > allowed:
            self._fail(lease, FanlightError(f"The job was given up: its process died in each of {allowed} attempts."))
            return
        started = time.perf_counter()
        try:
            with explaining_full_disk():
                job = RunningJob(lease, self._database, self._platform.jobs, self._stopping)
                outcome = self._tasks[lease.task].run(job)
            result, then = (outcome.payload, outcome.task) if isinstance(outcome, Then) else (outcome or {}, None)
            with self._database.write() as connection:
                lifecycle.complete(connection, lease, result, then)
            log.debug("task done", seconds=round(time.perf_counter() - started, 3))
        except LeaseLostError:
            raise
        except ShutdownError:
            self._hand_back(lease)
        except OutageError as error:
            self._wait_out(lease, error)
        except Exception as error:
            self._retry_or_fail(lease, error, last=lease.attempt >= allowed)

    def _retry_or_fail(self, lease: Lease, error: Exception, *, last: bool) -> None:
        if not isinstance(error, FanlightError):
            log.error("task raised", exc_info=error)
            error = FanlightError(f"An unexpected {type(error).__name__}. The log has details under {lease.job_id}.")
        elif not isinstance(error, UnavailableError):
            last = True
        if last:
            self._fail(lease, error)
            return
        log.warning("task will be retried", attempt=lease.attempt, reason=str(error))
        delay = dt.timedelta(seconds=min(3 ** (lease.attempt - 1), 300))
        with self._database.write() as connection:
            lifecycle.put_back(connection, lease, delay, message=f"Waiting to retry. {error}")

    def _wait_out(self, lease: Lease, outage: OutageError) -> None:
        """The job is not at fault, so the attempt does not count. The worker pauses too: the next would fare alike."""
        log.warning("task waits for a part that is away", reason=str(outage), cause=str(outage.__cause__ or ""))
        while not self._stopping.wait(_OUTAGE_PAUSE_SECONDS):
            # The database itself may be what is away.
            with suppress(OutageError):
                self._hand_back(lease, _OUTAGE_DELAY, message=f"Waiting to retry. {outage}")
                return
        self._hand_back(lease)

    def _fail(self, lease: Lease, error: FanlightError) -> None:
        with self._database.write() as connection:
            lifecycle.fail(connection, lease, error.problem())
        log.warning("job failed", reason=str(error))

    def _hand_back(self, lease: Lease, delay: dt.timedelta = dt.timedelta(0), **values: str) -> None:
        with self._database.write() as connection:
            lifecycle.put_back(connection, lease, delay, attempts=lease.attempt - 1, **values)

    def _repeat(self, chore: Callable[[], None], pause: float) -> None:
        while not self._stopping.wait(pause):
            _logging_faults(chore)

    def _renew(self) -> None:
        for lease in list(self._held.values()):
            with suppress(LeaseLostError), self._database.write() as connection:
                lifecycle.update(connection, lease, due_at=now() + self._lease_time)

    def _forget_old_jobs(self) -> None:
        with self._database.write() as connection:
            connection.execute(sa.delete(jobs).where(jobs.c.finished_at < now() - _KEEP_ENDED, ~jobs.c.hidden))

    def _sweep_staging(self) -> None:
        files = self._platform.files
        for job_id in files.folders(staging_folder()):
            # An upload is written before its job, so a young folder without a job may be about to get one.
            had_its_job = any(
                file.key == staged(job_id, CLAIMED) or now() - file.written_at > _KEEP_UNCLAIMED_UPLOADS
                for file in files.walk(staging_folder(job_id))
            )
            with self._database.read() as connection:
                state = connection.scalar(sa.select(jobs.c.state).where(jobs.c.id == job_id))
            if state not in OPEN_STATES and (state or had_its_job):
                files.delete_folder(staging_folder(job_id))


def _logging_faults(chore: Callable[[], None]) -> None:
    try:
        chore()
    except Exception as error:
        _log_fault("job upkeep failed", error)


def _log_fault(event: str, error: Exception) -> None:
    if isinstance(error, OutageError):
        log.warning(event, reason=str(error))
    else:
        log.error(event, exc_info=error)

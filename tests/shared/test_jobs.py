import datetime as dt
import errno
import io
import os
import threading
import time
from contextlib import ExitStack

import pytest

from fanlight.listings.schemas import MarketRequest
from fanlight.listings.store.markets import delete_market, save_market
from fanlight.runtime.compose import open_platform
from fanlight.shared.database import now
from fanlight.shared.errors import ConflictError, InvalidInputError, OutageError, UnavailableError
from fanlight.shared.jobs import lifecycle
from fanlight.shared.jobs.queue import see_through, staged, staging_folder
from fanlight.shared.jobs.runner import JobRunner
from fanlight.shared.jobs.table import jobs
from fanlight.shared.jobs.task import RunningJob, Task, Then
from fanlight.shared.settings import Settings
from tests.waiting import eventually


@pytest.fixture
def platform(tmp_path):
    with open_platform(Settings(data_dir=tmp_path, job_attempts=2, job_lease_seconds=1)) as opened:
        yield opened


@pytest.fixture
def run(platform):
    """Starts a runner for the given tasks, all in one lane with a single worker."""
    with ExitStack() as stack:

        def start(**tasks):
            runner = JobRunner(platform, [Task(name, "training", task) for name, task in tasks.items()])
            runner.start()
            stack.callback(runner.stop)
            return runner

        yield start


def add(platform, task, **payload):
    with platform.database.write() as connection:
        return platform.jobs.add(connection, task, None, payload).id


def ended(platform, job_id):
    return eventually(lambda: (job := platform.jobs.get(job_id)).ended and job)


def die_while_running(platform, task):
    """Takes the job as a worker would, and never reports back."""
    with platform.database.write() as connection:
        return lifecycle.take(connection, lifecycle.next_due(connection, [task], []), dt.timedelta(0))


def test_a_job_runs_and_keeps_its_result(platform, run):
    run(double=lambda job: {"twice": job.payload["number"] * 2})
    job = ended(platform, add(platform, "double", number=21))
    assert (job.state, job.progress, job.result, job.error) == ("succeeded", 1, {"twice": 42}, None)


def test_a_job_is_lost_with_the_transaction_that_needed_it(platform):
    def add_then_fail():
        with platform.database.write() as connection:
            platform.jobs.add(connection, "anything", None, {})
            raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        add_then_fail()
    assert platform.jobs.page(None, None, 10, 0).total == 0


def test_bad_input_fails_a_job_at_once_with_its_message(platform, run):
    calls = []

    def refuse(job):
        calls.append(job.id)
        raise InvalidInputError("The table is empty.")

    run(refuse=refuse)
    job = ended(platform, add(platform, "refuse"))
    assert (job.state, job.error.status, job.error.detail, len(calls)) == ("failed", 422, "The table is empty.", 1)


def test_a_passing_fault_is_retried(platform, run):
    faults = [UnavailableError("Away.")]

    def flaky(_job):
        if faults:
            raise faults.pop()
        return {"done": True}

    run(flaky=flaky)
    assert ended(platform, add(platform, "flaky")).result == {"done": True}


def test_waiting_for_a_part_that_is_away_uses_up_no_attempt(platform, run, monkeypatch):
    monkeypatch.setattr("fanlight.shared.jobs.runner._OUTAGE_DELAY", dt.timedelta(0))
    monkeypatch.setattr("fanlight.shared.jobs.runner._OUTAGE_PAUSE_SECONDS", 0)
    faults = [OutageError("Away."), OSError(errno.ENOSPC, "Full")] * 3

    def patient(job):
        if faults:
            raise faults.pop()
        return {"said": platform.jobs.get(job.id).message}

    run(patient=patient)
    assert ended(platform, add(platform, "patient")).result == {"said": "Waiting to retry. Away."}


def test_retries_are_capped_and_a_bug_does_not_leak_its_details(platform, run):
    calls = []

    def buggy(job):
        calls.append(job.id)
        raise KeyError("a secret")

    run(buggy=buggy)
    job = ended(platform, add(platform, "buggy"))
    assert (job.state, len(calls)) == ("failed", 2)
    assert "KeyError" in job.error.detail
    assert "secret" not in job.error.detail


def test_a_dead_workers_job_is_taken_over_and_its_late_answer_ignored(platform, run):
    job_id = add(platform, "work")
    lease = die_while_running(platform, "work")
    run(work=lambda _job: {"by": "second"})
    assert ended(platform, job_id).result == {"by": "second"}
    with pytest.raises(lifecycle.LeaseLostError), platform.database.write() as connection:
        lifecycle.complete(connection, lease, {"by": "first"}, None)


def test_a_job_that_keeps_killing_its_process_is_given_up(platform, run):
    job_id = add(platform, "deadly")
    for _ in range(2):
        die_while_running(platform, "deadly")
    run(deadly=lambda _job: {"ran": True})
    assert "died in each of 2 attempts" in ended(platform, job_id).error.detail


def test_a_job_that_outlasts_its_lease_time_runs_once(platform, run):
    calls = []

    def slow(job):
        calls.append(job.id)
        time.sleep(2.5)

    run(slow=slow)
    run(slow=slow)
    assert ended(platform, add(platform, "slow")).state == "succeeded"
    assert len(calls) == 1


def forever(job):
    while True:
        job.progress(0.25, "Working")
        time.sleep(0.01)


def test_cancelling_stops_a_running_job_and_frees_its_worker(platform, run):
    run(forever=forever, quick=lambda _job: {})
    job_id = add(platform, "forever")
    eventually(lambda: platform.jobs.get(job_id).progress == 0.25)
    assert platform.jobs.cancel(job_id).state == "cancelled"
    quick = ended(platform, add(platform, "quick"))
    assert (quick.state, platform.jobs.get(job_id).state) == ("succeeded", "cancelled")
    with pytest.raises(ConflictError, match="already succeeded"):
        platform.jobs.cancel(quick.id)


def test_a_job_whose_change_is_live_cannot_be_cancelled(platform):
    job_id = add(platform, "relabel")
    with platform.database.write() as connection:
        see_through(connection, job_id)
    with pytest.raises(ConflictError, match="must finish"):
        platform.jobs.cancel(job_id)
    assert platform.jobs.get(job_id).state == "queued"


def test_stopping_hands_a_job_back_without_using_up_an_attempt(platform, run):
    job_id = add(platform, "work")
    for _ in range(3):
        runner = run(work=forever)
        eventually(lambda: platform.jobs.get(job_id).state == "running")
        runner.stop()
        assert platform.jobs.get(job_id).state == "queued"
    run(work=lambda _job: {"resumed": True})
    assert ended(platform, job_id).result == {"resumed": True}


def spawning(numbers):
    def parent(job):
        with job.write() as connection:
            for number in numbers:
                job.spawn(connection, "child", {"number": number}, share=1 / len(numbers))
        return Then("finish", {"start": 100})

    return parent


def test_a_parent_ends_after_its_children_without_holding_the_only_worker(platform, run):
    seen = []

    def child(job):
        seen.append(platform.jobs.get(job_id).progress)
        return {"square": job.payload["number"] ** 2}

    def finish(job):
        return {"sum": job.payload["start"] + sum(result["square"] for result in job.child_results())}

    job_id = add(platform, "parent")
    run(parent=spawning([1, 2, 3, 4]), child=child, finish=finish)
    assert ended(platform, job_id).result == {"sum": 130}
    assert seen == [0, 0.25, 0.5, 0.75]
    assert platform.jobs.page(None, None, 10, 0).total == 1


def test_a_failed_child_fails_its_parent_after_the_others_have_run(platform, run):
    ran = []

    def child(job):
        ran.append(job.payload["number"])
        if job.payload["number"] == 1:
            raise InvalidInputError("One is too few.")

    run(parent=spawning([1, 2]), child=child, finish=lambda _job: ran.append("finish"))
    assert ended(platform, add(platform, "parent")).error.detail == "One is too few."
    assert ran == [1, 2]


def test_a_new_job_overtakes_the_children_of_a_long_one(platform, run):
    order = []

    def child(job):
        order.append(job.payload["number"])
        if job.payload["number"] == 1:
            add(platform, "child", number="newcomer")

    run(parent=spawning([0, 1, 2, 3]), child=child, finish=lambda _job: {})
    ended(platform, add(platform, "parent"))
    assert order == [0, 1, "newcomer", 2, 3]


def test_cancelling_a_parent_cancels_its_children(platform, run):
    started, go_on, ran = threading.Event(), threading.Event(), []

    def child(job):
        started.set()
        go_on.wait(10)
        with job.write():
            ran.append(job.payload["number"])

    run(parent=spawning([1, 2]), child=child, finish=lambda _job: ran.append("finish"), quick=lambda _job: {})
    job_id = add(platform, "parent")
    started.wait(10)
    platform.jobs.cancel(job_id)
    go_on.set()
    ended(platform, add(platform, "quick"))
    assert ran == []


def test_uploads_are_kept_only_while_a_job_may_need_them(platform, run):
    waiting, done = add(platform, "never_run"), add(platform, "quick")
    for name in (waiting, done, "just-uploaded", "abandoned"):
        platform.files.put(f"{staging_folder(name)}/table", b"id\n")
    os.utime(platform.settings.data_dir / "files" / staged("abandoned", "table"), (0, 0))
    run(quick=lambda _job: {})
    assert eventually(lambda: set(platform.files.folders(staging_folder())) == {waiting, "just-uploaded"})


def test_uploads_go_with_a_market_that_is_deleted_before_their_job_runs(platform, run):
    with platform.database.write() as connection:
        save_market(connection, "town", MarketRequest(currency="USD", area_unit="m2"))
    job = platform.jobs.start("never_run", "town", {}, {"table": io.BytesIO(b"id")})
    assert platform.files.get(staged(job.id, "table")) == b"id"
    with platform.database.write() as connection:
        delete_market(connection, "town")
    run(quick=lambda _job: {})
    assert eventually(lambda: platform.files.folders(staging_folder()) == [])


def test_a_runner_that_never_restarts_forgets_old_jobs(platform, run, monkeypatch):
    monkeypatch.setattr("fanlight.shared.jobs.runner._FORGET_EVERY_SECONDS", 0.05)
    run(quick=lambda _job: {})
    old, recent = (ended(platform, add(platform, "quick")).id for _ in range(2))
    with platform.database.write() as connection:
        for job_id, days in ((old, 31), (recent, 29)):
            connection.execute(jobs.update().where(jobs.c.id == job_id).values(finished_at=now() - dt.timedelta(days)))
    assert eventually(lambda: [job.id for job in platform.jobs.page(None, None, 10, 0).items] == [recent])


@pytest.mark.parametrize("cancelled", [True, False], ids=["cancelled", "taken over"])
def test_the_files_of_a_lost_job_go_unless_another_worker_has_it(platform, cancelled):
    job_id = add(platform, "train")
    job = RunningJob(die_while_running(platform, "train"), platform.database, platform.jobs, threading.Event())
    if cancelled:
        platform.jobs.cancel(job_id)
    else:
        die_while_running(platform, "train")
    with pytest.raises(lifecycle.LeaseLostError), job.write_with_files(platform.files, "model", {"model/a": b"a"}):
        pass
    assert platform.files.get("model/a") == (None if cancelled else b"a")

import os
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest

from fanlight.embedding.scheduling import Batcher, Workers
from fanlight.shared.errors import UnavailableError


@pytest.fixture
def held():
    """One worker, kept busy until the event is set."""
    workers, started, release = Workers(1, backlog=4, patience=0.2), threading.Event(), threading.Event()
    workers.submit(lambda _: (started.set(), release.wait()), [None])
    started.wait()
    yield workers, release
    release.set()
    workers.close()


def test_requests_take_turns_and_bulk_work_goes_last(held):
    workers, release = held
    order = []
    bulk = workers.submit(order.append, ["bulk"], bulk=True)
    workers.submit(order.append, ["a1", "a2", "a3"])
    workers.submit(order.append, ["b1"])
    release.set()
    bulk[0].result()
    assert order == ["a1", "b1", "a2", "a3", "bulk"]


def test_a_request_does_not_wait_for_bulk_work_that_has_begun():
    started, release = threading.Event(), threading.Event()
    with closing(Workers(1, backlog=4, patience=60)) as workers:
        workers.submit(lambda _: (started.set(), release.wait()), [None], bulk=True)
        started.wait()
        try:
            assert workers.submit(str, [1])[0].result(timeout=30) == "1"
        finally:
            release.set()


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux gives each thread a priority")
def test_bulk_work_alone_runs_at_a_low_priority():
    own = os.nice(0)
    with closing(Workers(1, backlog=4, patience=60)) as workers:
        bulk, other = (workers.submit(os.nice, [0], bulk=bulk)[0].result() for bulk in (True, False))
    assert (bulk, other, os.nice(0)) == (min(own + 5, 19), own, own)


def test_an_exception_fails_its_item_and_spares_the_worker(held):
    workers, release = held
    release.set()
    bad, good = workers.submit(lambda number: 1 / number, [0, 2])
    assert isinstance(bad.exception(), ZeroDivisionError)
    assert good.result() == 0.5


def test_overload_is_refused_but_one_large_request_is_not(held):
    workers, release = held
    accepted = workers.submit(str, range(100), bulk=True)
    with pytest.raises(UnavailableError, match="overloaded"):
        workers.submit(str, [1], bulk=True)
    accepted += workers.submit(str, [100])
    release.set()
    assert [future.result() for future in accepted] == [str(number) for number in range(101)]


def test_the_check_notices_a_stuck_worker_and_its_recovery(held):
    workers, release = held
    time.sleep(0.25)
    with pytest.raises(UnavailableError, match="stuck"):
        workers.check()
    release.set()
    workers.submit(str, [1])[0].result()
    time.sleep(0.25)
    workers.check()


def test_closing_fails_waiting_work_instead_of_leaving_it_to_hang(held):
    workers, _ = held
    (waiting,) = workers.submit(str, [1])
    workers.close()
    assert isinstance(waiting.exception(), UnavailableError)
    with pytest.raises(UnavailableError, match="shut down"):
        workers.submit(str, [1])
    with pytest.raises(UnavailableError, match="shut down"):
        workers.check()


def test_concurrent_inputs_share_batches_and_a_bad_one_fails_alone():
    sizes = []

    def double(batch):
        sizes.append(len(batch))
        time.sleep(0.02)
        if 13 in batch:
            raise ValueError("unlucky")
        return batch * 2

    batcher = Batcher(double, size=8)
    with ThreadPoolExecutor(24) as pool:
        futures = [pool.submit(batcher, np.array([number])) for number in range(48)]

    assert max(sizes) == 8
    assert isinstance(futures.pop(13).exception(), ValueError)
    assert [future.result()[0] for future in futures] == [2 * number for number in range(48) if number != 13]

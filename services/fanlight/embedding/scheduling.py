"""Sharing the cores, or one GPU, between requests."""

import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from fanlight.embedding import metrics
from fanlight.shared.embedder import Vector, Vectors
from fanlight.shared.errors import UnavailableError
from fanlight.shared.processes import lower_priority

In = TypeVar("In")
Out = TypeVar("Out")
_Request: TypeAlias = deque[tuple[Callable[[Any], Any], Any, Future[Any], float]]
"""Each item with its function, its future, and the time at which it came."""

_CLOSED = "The embedding engine has shut down."


class Workers:
    """A thread pool in which requests take turns item by item, and bulk ones wait for all others.

    Bulk work has threads of its own, at a low priority. So a search waits neither for a thread nor for a core.
    """

    def __init__(self, count: int, *, backlog: int, patience: float) -> None:
        """Refuse work once `backlog` items wait. One item that takes `patience` seconds counts as stuck."""
        self._backlog = backlog
        self._patience = patience
        self._changed = threading.Condition()
        self._interactive: deque[_Request] = deque()
        self._bulk: deque[_Request] = deque()
        self._busy_since: list[float | None] = [None] * (2 * count)
        self._count = count
        self._closed = False
        self._threads = [
            threading.Thread(target=self._work, args=[index, queue], name=f"embedding-{index}", daemon=True)
            for index, queue in enumerate([self._interactive, self._bulk] * count)
        ]
        for thread in self._threads:
            thread.start()

    def submit(self, function: Callable[[In], Out], items: Sequence[In], *, bulk: bool = False) -> list[Future[Out]]:
        """Take all of the items or none. Each class of work has its own backlog, so bulk crowds nobody out."""
        futures: list[Future[Out]] = [Future() for _ in items]
        queue = self._bulk if bulk else self._interactive
        with self._changed:
            if self._closed:
                raise UnavailableError(_CLOSED)
            if sum(map(len, queue)) >= self._backlog:
                raise UnavailableError("The embedding engine is overloaded. Try again shortly.")
            if items:
                came = time.monotonic()
                queue.append(deque((function, item, future, came) for item, future in zip(items, futures, strict=True)))
                metrics.WAITING.labels(self._priority(queue)).inc(len(items))
                self._changed.notify_all()
        return futures

    def check(self) -> None:
        if self._closed:
            raise UnavailableError(_CLOSED)
        if not all(thread.is_alive() for thread in self._threads):
            raise UnavailableError("An embedding thread has died. Restart the service.")
        if any(since and time.monotonic() - since > self._patience for since in self._busy_since):
            raise UnavailableError(f"An embedding thread has been stuck for over {self._patience:g} seconds.")

    def close(self) -> None:
        """Fail what waits, and let what runs finish."""
        with self._changed:
            self._closed = True
            for queue in (self._interactive, self._bulk):
                while queue:
                    for _, _, future, _ in queue.pop():
                        future.set_exception(UnavailableError(_CLOSED))
            self._changed.notify_all()
        for thread in self._threads:
            thread.join(self._patience)

    def _priority(self, queue: deque[_Request]) -> str:
        return "bulk" if queue is self._bulk else "interactive"

    def _work(self, index: int, queue: deque[_Request]) -> None:
        if queue is self._bulk:
            lower_priority()
        while self._run_next(index, queue):
            with self._changed:
                self._busy_since[index] = None
                if self._bulk:
                    self._changed.notify_all()

    def _has_turn(self, queue: deque[_Request]) -> bool:
        if not queue or queue is self._interactive:
            return bool(queue)
        return not self._interactive and sum(since is not None for since in self._busy_since) < self._count

    def _run_next(self, index: int, queue: deque[_Request]) -> bool:
        with self._changed:
            self._changed.wait_for(lambda: self._closed or self._has_turn(queue))
            if self._closed:
                return False
            request = queue.popleft()
            function, item, future, came = request.popleft()
            if request:
                queue.append(request)
            self._busy_since[index] = time.monotonic()
        metrics.WAITING.labels(self._priority(queue)).dec()
        metrics.WAIT_SECONDS.labels(self._priority(queue)).observe(time.monotonic() - came)
        try:
            future.set_result(function(item))
        except BaseException as error:  # a Rust library's panic is no Exception
            future.set_exception(error)
        return True


class Batcher:
    """Joins the inputs of many threads into batches. Nobody waits for a batch to fill: it is whatever arrived
    while the one before it ran."""

    def __init__(self, run: Callable[[NDArray[Any]], Vectors], size: int) -> None:
        self._run = run
        self._size = size
        self._waiting: deque[tuple[NDArray[Any], Future[Vector]]] = deque()
        self._changed = threading.Condition()
        self._running = False

    def __call__(self, item: NDArray[Any]) -> Vector:
        future: Future[Vector] = Future()
        self._waiting.append((item, future))
        while batch := self._lead(future):
            self._settle(batch)
            with self._changed:
                self._running = False
                self._changed.notify_all()
        return future.result()

    def _lead(self, own: Future[Vector]) -> list[tuple[NDArray[Any], Future[Vector]]]:
        """The next batch for this thread to run, or nothing once its own input is done."""
        with self._changed:
            self._changed.wait_for(lambda: own.done() or not self._running)
            if own.done():
                return []
            self._running = True
            return [self._waiting.popleft() for _ in range(min(self._size, len(self._waiting)))]

    def _settle(self, batch: list[tuple[NDArray[Any], Future[Vector]]]) -> None:
        try:
            vectors = self._run(np.stack([item for item, _ in batch]))
        except Exception as error:
            if len(batch) == 1:
                batch[0][1].set_exception(error)
            else:
                for entry in batch:  # so that only the input at fault fails
                    self._settle([entry])
        else:
            for (_, future), vector in zip(batch, vectors, strict=True):
                future.set_result(vector)

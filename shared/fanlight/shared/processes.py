"""Heavy work in a spawned process, so that the API stays responsive and never loads its libraries."""

import multiprocessing
import os
import signal
import sys
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any, Concatenate, ParamSpec, TypeVar

from fanlight.shared.errors import FanlightError, UnavailableError, full_disk

P = ParamSpec("P")
R = TypeVar("R")
Progress = Callable[[float, str], None]

_SECONDS_BETWEEN_CHECKS = 0.5
# A quarter of a contested core. With less, an import would all but stop while a model trains.
_NICENESS = 5


def run_in_child(
    function: Callable[Concatenate[Progress, P], R], progress: Progress, /, *args: P.args, **kwargs: P.kwargs
) -> R:
    """Return `function(report, *args, **kwargs)`, passing its reports on to `progress`.

    `progress` is also called while the child is silent. If it raises, as a cancelled job's does, the child is killed.
    """
    # Not fork: the thread pools of ONNX Runtime and OpenMP do not survive one.
    context = multiprocessing.get_context("spawn")
    receiver, sender = context.Pipe(duplex=False)
    child = context.Process(target=_child_main, args=(sender, function, args, kwargs), daemon=True)
    child.start()
    sender.close()
    latest = None
    try:
        while True:
            if receiver.poll(_SECONDS_BETWEEN_CHECKS):
                kind, content = receiver.recv()
                if kind == "error":
                    raise content
                if kind == "result":
                    result: R = content
                    return result
                latest = content
            if latest:
                progress(*latest)
    except EOFError:
        child.join()
        # A service manager such as systemd signals every process at once. The job must resume, not fail.
        if child.exitcode == -signal.SIGTERM:
            raise UnavailableError("The worker process was told to stop.") from None
        raise FanlightError(
            f"The worker process died with code {child.exitcode}. It may have run out of memory."
        ) from None
    finally:
        child.kill()
        child.join()
        receiver.close()


def lower_priority() -> None:
    """For good, of this thread and those that it starts. Only on Linux: elsewhere a whole process has one priority."""
    if sys.platform == "linux":
        with suppress(OSError):  # A sandbox may forbid it.
            os.nice(_NICENESS)


def _child_main(sender: Connection, function: Callable[..., Any], args: Any, kwargs: Any) -> None:
    # Ctrl-C reaches the whole process group. The parent decides what becomes of the work.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_die_with_parent, daemon=True).start()
    try:
        result = function(lambda fraction, message: sender.send(("progress", (fraction, message))), *args, **kwargs)
        sender.send(("result", result))
    except FanlightError as error:
        sender.send(("error", error))
    except Exception as error:
        sender.send(("error", full_disk(error) or RuntimeError(traceback.format_exc())))


def _die_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)

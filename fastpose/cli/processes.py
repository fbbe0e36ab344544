"""A pool of processes that each get the job once, and end with the command."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future, ProcessPoolExecutor
from typing import Any

from fastpose.cli import quieten_libraries

_MOST_ON_WINDOWS = 61
_job: Callable[[Any], Any]


class JobPool(ProcessPoolExecutor):
    def __init__(self, job: Callable[[Any], Any], count: int) -> None:
        count = min(count, _MOST_ON_WINDOWS) if sys.platform == "win32" else count
        super().__init__(count, multiprocessing.get_context("spawn"), _prepare, (job,))

    def start(self, argument: Any) -> Future[Any]:
        if sys.platform == "win32":
            return self.submit(_run_own_job, argument)
        # A process born here inherits the mask, so Ctrl-C cannot catch it while it starts up.
        before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
        try:
            return self.submit(_run_own_job, argument)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _run_own_job(argument: Any) -> Any:
    return _job(argument)


def _prepare(job: Callable[[Any], Any]) -> None:
    global _job
    _job = job
    quieten_libraries()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the command itself answers Ctrl-C
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)

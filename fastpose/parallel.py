"""Spreads a batch over threads. The kernels release the GIL, so Python threads are enough."""

import os
from collections.abc import Callable
from numbers import Integral
from typing import TypeVar

Result = TypeVar("Result")

_CHUNKS_PER_THREAD = 8  # so that a thread that was held up leaves the others something to take


def thread_count(threads: int | None) -> int:
    """`threads`, checked, or the number of cores that this process may use."""
    if threads is None:
        if hasattr(os, "sched_getaffinity"):
            return len(os.sched_getaffinity(0))
        return os.cpu_count() or 1
    if not isinstance(threads, Integral) or threads < 1:
        raise ValueError(f"threads must be a positive integer or None, not {threads!r}")
    return int(threads)


def run_in_chunks(
    work: Callable[[int, int], Result], count: int, threads: int | None, min_chunk: int = 1
) -> list[Result]:
    """The results, in order, of `work(start, stop)` over chunks that cover `range(count)`.

    `min_chunk` is the fewest items that are worth a thread: about a millisecond of work. Threads
    live for one call only, so a forked child has none to miss.
    """
    threads = 1 if count < 2 * min_chunk else min(thread_count(threads), count // min_chunk)
    if threads == 1:
        return [work(0, count)]

    from concurrent.futures import ThreadPoolExecutor

    chunks = min(count // min_chunk // threads, _CHUNKS_PER_THREAD) * threads
    edges = [count * chunk // chunks for chunk in range(chunks + 1)]
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(work, edges, edges[1:]))

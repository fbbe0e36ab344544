"""Running a job over files, on this machine's cores or a Dask cluster, with results in order."""

import itertools
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent import futures
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from fastpose.cli.common import import_extra

Result = TypeVar("Result")

_CHUNKS_AHEAD = 4  # for each thread: enough to keep it busy, and few enough to keep memory flat
_CONNECT_SECONDS = 10
# Half the work on a small file holds the GIL, but a process takes up to a second to start.
_FILES_WORTH_PROCESSES = 4000


def on_cores(
    job: Callable[[Path], Result], files: Iterator[Path], cores: int
) -> Generator[Result, None, None]:
    """Yield `job(file)` for each file, from threads or, if there are many, from processes."""
    first = [str(file) for file in itertools.islice(files, _FILES_WORTH_PROCESSES)]
    files = itertools.chain(map(Path, first), files)
    pool: futures.Executor
    if cores > 1 and len(first) == _FILES_WORTH_PROCESSES:
        from fastpose.cli.processes import JobPool

        pool = processes = JobPool(partial(_run, job), cores)
        submit = processes.start
    else:
        pool = futures.ThreadPoolExecutor(cores)
        submit = partial(pool.submit, partial(_run, job))
    try:
        yield from _in_order(submit, _chunks(files, 32, 2**19), cores)
    except futures.BrokenExecutor:
        raise OSError("a worker process was killed; carry on with --resume") from None
    finally:
        pool.shutdown(cancel_futures=True)


def on_cluster(
    job: Callable[[Path], Result], files: Iterable[Path], address: str
) -> Generator[Result, None, None]:
    """Yield `job(file)` for each file. Dask runs again whatever a lost worker held."""
    distributed = import_extra("distributed", "dask")
    distributed.comm.get_address_host(address)  # A client would hang on a malformed address.
    with distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False) as client:
        # As a task's result the job travels once a worker, and unlike scattered data it survives
        # the loss of any of them.
        shared_job = client.submit(partial(_itself, job), pure=False)
        submit = partial(client.submit, _run, shared_job, pure=False)
        threads = max(sum(client.nthreads().values()), 16)  # More workers may yet join.
        try:
            yield from _in_order(submit, _chunks(files, 128, 2**24), threads)
        except (distributed.KilledWorker, distributed.CancelledError) as error:
            raise OSError(f"the cluster failed; carry on with --resume. {error}") from None


def _itself(job: Any) -> Any:
    return job


def _run(job: Callable[[Path], Result], files: list[Path]) -> list[Result]:
    return list(map(job, files))


def _in_order(
    submit: Callable[[list[Path]], Any], chunks: Iterator[list[Path]], threads: int
) -> Iterator[Any]:
    pending = deque(map(submit, itertools.islice(chunks, threads * _CHUNKS_AHEAD)))
    while pending:
        results = pending.popleft().result()
        pending.extend(map(submit, itertools.islice(chunks, 1)))
        yield from results


def _chunks(files: Iterable[Path], most_files: int, most_bytes: int) -> Iterator[list[Path]]:
    """Small files go together to spread a task's cost, and large ones alone to share the work."""
    chunk, size = [], 0
    for file in files:
        chunk.append(file)
        with suppress(OSError):  # The job reports it.
            size += file.stat().st_size
        if len(chunk) == most_files or size >= most_bytes:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk

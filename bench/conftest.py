"""`race` times fastpose and a peer in turns; the run ends with one table of all the ratios."""

import os
import statistics
import time
from pathlib import Path

import pytest
from threadpoolctl import threadpool_limits

from fastpose._kernels import cpu
from tests.conftest import astronaut, data_folder, target  # noqa: F401

BLOCK_SECONDS = 0.05
_rows = {}
_notes = []


def _block(function):
    """Seconds a call, over a block long enough to run from a warm cache."""
    calls, start = 0, time.perf_counter()
    while (elapsed := time.perf_counter() - start) < BLOCK_SECONDS:
        function()
        calls += 1
    return elapsed / calls


@pytest.fixture(autouse=True, scope="session")
def _one_thread_in_libraries():
    import cv2

    cv2.setNumThreads(1)
    with threadpool_limits(1):
        yield


@pytest.fixture(scope="session")
def peers_folder():
    if not os.environ.get("FASTPOSE_PEERS"):
        pytest.skip("needs the peers' models: set FASTPOSE_PEERS to their folder")
    return Path(os.environ["FASTPOSE_PEERS"])


@pytest.fixture
def race(benchmark):
    """race(title, ours, {name: peer}, items=1, rounds=7) returns the ratio to the fastest peer.

    Times are reported for one of `items`. Take the `target` fixture too, to fill every column.
    """

    def run(title, ours, peers=None, items=1, rounds=7):
        peer_times = {name: [] for name in peers or {}}
        our_times = []

        def peers_turn():
            for name, times in peer_times.items():
                times.append(_block(peers[name]))

        benchmark.pedantic(lambda: our_times.append(_block(ours)), setup=peers_turn, rounds=rounds)
        seconds = statistics.median(our_times) / items
        peer_seconds, peer = min(
            ((statistics.median(times) / items, name) for name, times in peer_times.items()),
            default=(None, ""),
        )
        benchmark.extra_info.update(
            title=title, seconds=seconds, peer=peer, peer_seconds=peer_seconds
        )
        _rows.setdefault(title, {})[cpu.current_target()] = seconds, peer, peer_seconds
        return peer_seconds and peer_seconds / seconds

    return run


@pytest.fixture
def note():
    """note(text) prints a line under the table, for memory and other figures that are not times."""
    return _notes.append


def _duration(seconds):
    unit, size = next(
        u for u in [("s", 1), ("ms", 1e-3), ("µs", 1e-6)] if seconds >= u[1] or u[1] == 1e-6
    )
    return f"{float(f'{seconds / size:.3g}'):g} {unit}"


def _cell(seconds, _, peer_seconds):
    ratio = f" ({float(f'{peer_seconds / seconds:.3g}'):g}×)" if peer_seconds else ""
    return _duration(seconds) + ratio


def pytest_terminal_summary(terminalreporter):
    targets = cpu.runnable_targets()[::-1]
    write = terminalreporter.write_line
    write(f"\n| Job | Against | {' | '.join(targets)} |\n|{' --- |' * (2 + len(targets))}")
    for title, by_target in _rows.items():
        _, peer, peer_seconds = next(by_target[name] for name in targets if name in by_target)
        against = f"{peer}, {_duration(peer_seconds)}" if peer else ""
        cells = [_cell(*by_target[name]) if name in by_target else "" for name in targets]
        write(f"| {title} | {against} | {' | '.join(cells)} |")
    write("")
    for text in _notes:
        write(f"- {text}")

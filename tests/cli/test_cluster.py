import os
import signal
import threading
import time
from pathlib import Path

import pytest

distributed = pytest.importorskip("distributed", reason="needs the dask extra")


@pytest.fixture
def cluster():
    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    ) as cluster:
        yield cluster


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="a named pipe holds a worker midway")
def test_a_cluster_gives_the_local_rows_though_a_worker_is_killed(cluster, command, photos):
    files = ["photos/b.png"] * 300 + ["held.jpg", "missing.jpg", "photos"]
    picture = (photos / "a.jpg").read_bytes()
    Path("held.jpg").write_bytes(picture)
    local = command("estimate", *files)
    Path("held.jpg").rename("spare.jpg")
    os.mkfifo("held.jpg")
    killed = []

    def kill_the_worker_that_reads_it():
        with Path("held.jpg").open("wb"):  # Returns once a worker has opened the other end.
            Path("spare.jpg").replace("held.jpg")
            while not killed:
                for nanny in cluster.workers.values():
                    worker = cluster.scheduler.workers[nanny.worker_address]
                    if (
                        worker.processing
                        and sum(bool(w.processing) for w in cluster.scheduler.workers.values()) == 1
                    ):
                        os.kill(nanny.pid, signal.SIGKILL)
                        killed.append(nanny.pid)
                time.sleep(0.01)

    threading.Thread(target=kill_the_worker_that_reads_it, daemon=True).start()
    remote = command("estimate", *files, "--cluster", cluster.scheduler_address)
    assert killed
    assert (remote.status, remote.out) == (1, local.out)
    assert "missing.jpg" in remote.err

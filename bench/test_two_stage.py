"""The two-stage classifier, beside the same method in vectorised NumPy, SciPy and OpenCV."""

import time
import tracemalloc
from copy import copy

import numpy as np
import pytest
from threadpoolctl import threadpool_info

from fastpose import TwoStageClassifier
from fastpose._kernels import bunch_graph
from fastpose._kernels.memory import aligned_copy
from fastpose.datasets import load_pointing04
from tests.two_stage.reference import Reference


@pytest.fixture(scope="module")
def pointing(data_folder):
    dataset = load_pointing04(data_folder / "pointing04")
    return np.array(dataset.classifier_crops()), dataset


@pytest.fixture(scope="module")
def trained(pointing):
    """A model of twelve people, and those crops of the others for which both stages run."""
    crops, dataset = pointing
    kept = dataset.people % 5 != 0
    training = dataset.subset(kept)
    model = TwoStageClassifier(mirror=True, threads=1)
    model.fit(crops[kept], training.labels, training.crop_nodes(), training.people)
    refined = model._stages.run(crops[~kept], lambda out: out.evidence[:, -1].any(axis=1), 1)
    inner = (np.abs(model.predict_coarse(crops[~kept])) <= (75, 30)).all(axis=1)
    return model, crops[~kept][refined & inner]  # each has a full 3 × 3 neighbourhood


@pytest.mark.parametrize(("places", "members"), [(160, 32), (4096, 256)])
def test_bunch_correlation(race, target, places, members):
    random = np.random.default_rng(0)
    jets, bunch = (random.integers(0, 40, (size, 40), np.uint8) for size in (places, members))
    packed, out = aligned_copy(jets.view(np.int32).T), np.empty(places, np.float32)
    columns, rows = jets.T.astype(np.float32, order="C"), np.float32(bunch)
    pools = [pool for pool in threadpool_info() if "numpy" in pool["filepath"]]
    blas = pools[0].get("architecture") if pools else "system"
    race(
        f"Bunch correlation, {places} jets × {members} members",
        lambda: bunch_graph.correlate(packed, bunch, out),
        {f"NumPy product and max ({blas} BLAS)": lambda: (rows @ columns).max(axis=0)},
    )


def test_predict_one_face(race, target, trained):
    model, crops = trained
    reference, crops = Reference(model), crops[:: len(crops) // 10]
    agreed = [reference.predict(crop) for crop in crops] == model.predict(crops)
    assert agreed.mean() > 0.9
    race(
        "Two-stage predict, one face",
        lambda: [model.predict([crop]) for crop in crops],
        {"NumPy, SciPy and OpenCV": lambda: [reference.predict(crop) for crop in crops]},
        items=len(crops),
    )


def test_stage_1_alone(race, target, trained):
    model, crops = trained
    race("Two-stage, stage 1 alone, a batch", lambda: model.predict_coarse(crops), items=len(crops))


@pytest.mark.parametrize("dtype", ["uint8", "float32"])
def test_predict_on_two_threads(race, trained, dtype):
    model, crops = trained
    crops, threaded = np.resize(crops, (1000, 67, 55)).astype(dtype), copy(model)
    threaded.set_params(threads=2)
    race(
        f"Two-stage predict, 1,000 {dtype} crops, two threads",
        lambda: threaded.predict(crops),
        {"one thread": lambda: model.predict(crops)},
        items=len(crops),
    )


@pytest.mark.parametrize("times", [1, 10])
def test_fit(benchmark, note, pointing, times, tmp_path):
    crops, dataset = pointing
    dataset = dataset.subset(np.tile(np.arange(len(dataset)), times))
    crops = np.concatenate([np.roll(crops, divmod(copy, 3), (1, 2)) for copy in range(times)])
    model = TwoStageClassifier(mirror=True, threads=1)
    arguments = crops, dataset.labels, dataset.crop_nodes(), dataset.people
    tracemalloc.start()
    start = time.process_time()
    benchmark.pedantic(model.fit, arguments)
    seconds, peak = time.process_time() - start, tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    model.save(tmp_path / "model.npz")
    note(
        f"Two-stage fit, {len(crops):,} crops and their mirrors, one thread: {seconds:.0f} s, "
        f"{peak / 1e6:.0f} MB allocated at the peak, "
        f"a file of {(tmp_path / 'model.npz').stat().st_size / 1e6:.1f} MB"
    )

"""The LBP image and the correlation filter, beside scikit-image, SciPy and NumPy."""

import tracemalloc

import cv2
import numpy as np
import pytest
from skimage.feature import local_binary_pattern

from fastpose import CorrelationFilterClassifier
from fastpose.features import lbp_image
from tests.classifiers.synthetic import draw_heads
from tests.correlation.reference import correlator, lbp_planes, standardised

PANS = np.resize(np.arange(-90, 91, 30), 1000)


@pytest.fixture(scope="module")
def crops():
    return draw_heads(PANS, (32, 32))


@pytest.fixture(scope="module")
def model(crops):
    return CorrelationFilterClassifier(threads=1).fit(crops, PANS)


def scikit_image_planes(crops):
    codes = np.array([local_binary_pattern(crop, 8, 1) for crop in crops], np.uint8)
    return standardised(np.unpackbits(codes[:, None], axis=1, bitorder="little"))


def peer_predictor(model, planes_of):
    """The model's own filters, run on SciPy's transforms in cache-sized batches."""
    correlate = correlator(model.filters_)
    probe = draw_heads([0])
    biases = model.correlate(probe).max(axis=(2, 3)) - model.class_scores(probe)

    def predict(crops):
        batches = (crops[start : start + 32] for start in range(0, len(crops), 32))
        peaks = np.vstack([correlate(planes_of(batch)).max(axis=(2, 3)) for batch in batches])
        return model.classes_[(peaks - biases).argmax(axis=1)]

    return predict


@pytest.mark.parametrize("size", [(32, 32), (640, 480)])
def test_lbp_image(race, target, astronaut, size):
    image = cv2.resize(astronaut[..., 1], size, interpolation=cv2.INTER_AREA)
    race(
        f"LBP image, {size[0]}×{size[1]}",
        lambda: lbp_image(image),
        {"scikit-image": lambda: local_binary_pattern(image, 8, 1)},
    )


@pytest.mark.parametrize("count", [1, 1000])
@pytest.mark.parametrize("peer", ["scikit-image and SciPy", "NumPy and SciPy"])
def test_predict(race, target, model, crops, count, peer):
    predict = peer_predictor(model, lbp_planes if "NumPy" in peer else scikit_image_planes)
    batch = crops[:count]
    assert np.mean(predict(batch) == model.predict(batch)) > 0.9
    race(
        f"Correlation filter, 7 classes, a face in a batch of {count:,}, against {peer.split()[0]}",
        lambda: model.predict(batch),
        {peer: lambda: predict(batch)},
        items=count,
    )


def test_predict_on_two_threads(race, model, crops):
    threaded = CorrelationFilterClassifier(threads=2).fit(crops, PANS)
    batch = np.tile(crops, (4, 1, 1))
    race(
        "Correlation filter, 7 classes, a face in a batch, two threads",
        lambda: threaded.predict(batch),
        {"one thread": lambda: model.predict(batch)},
        items=len(batch),
    )


def test_fit(race, crops):
    fit = CorrelationFilterClassifier().fit
    race("Correlation filter, training, a face of 1,000", lambda: fit(crops, PANS), items=1000)


def test_memory_of_partial_fit(note, crops):
    model, peaks = CorrelationFilterClassifier().fit(crops, PANS), []
    tracemalloc.start()
    for batches in (2, 48):
        for _ in range(batches):
            model.partial_fit(crops, PANS)
        peaks.append(tracemalloc.get_traced_memory()[1] / 1e6)
    tracemalloc.stop()
    note(f"partial_fit peaks at {peaks[0]:.1f} MB over 2,000 crops, {peaks[1]:.1f} MB over 50,000")

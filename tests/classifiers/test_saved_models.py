"""Files that release 0.1 wrote. Every later release must read them alike: never write them anew."""

from pathlib import Path

import numpy as np
import pytest

import fastpose

SAVED = Path(__file__).parent / "saved"


@pytest.mark.parametrize("kind", ["two-stage", "correlation"])
def test_an_old_file_gives_its_old_answers(kind, target):
    model, expected = fastpose.load(SAVED / f"{kind}.npz"), dict(np.load(SAVED / "answers.npz"))
    crops = expected["crops"]
    assert np.array_equal(model.predict(crops), expected[f"{kind} labels"])
    np.testing.assert_allclose(model.predict_proba(crops), expected[f"{kind} proba"], atol=0.01)
    np.testing.assert_allclose(model.predict_angles(crops), expected[f"{kind} angles"], atol=0.2)
    assert (model.axes_, model.step_) == (("pan", "tilt"), (30, 40))
    assert np.array_equal(np.hstack(model.framing_), expected["framing"])

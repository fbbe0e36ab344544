import os
from pathlib import Path

import pytest
from hypothesis import settings

from fastpose._kernels import cpu

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


@pytest.fixture(params=cpu.runnable_targets())
def target(request):
    """Runs the test once on each target that this CPU has."""
    before = cpu.current_target()
    cpu.use_target(request.param)
    yield request.param
    cpu.use_target(before)


@pytest.fixture(scope="session")
def data_folder():
    if not os.environ.get("FASTPOSE_DATA"):
        pytest.skip("needs the data sets: set FASTPOSE_DATA to their folder")
    return Path(os.environ["FASTPOSE_DATA"])


@pytest.fixture(scope="session")
def astronaut():
    """A public-domain 512 x 512 RGB photo of one face, read-only."""
    from skimage import data

    image = data.astronaut()
    image.flags.writeable = False
    return image


@pytest.fixture(scope="session")
def face_box():
    """The astronaut's face, from brows to chin."""
    return [178.0, 88.0, 272.0, 176.0]

import pytest

from tests.tracking.clips import Cutout, scene, write_clip


@pytest.fixture(scope="session")
def anna(astronaut):
    return Cutout(astronaut)


@pytest.fixture(scope="session")
def bea(astronaut):
    """Another look: mirrored, leaning and a little larger."""
    return Cutout(astronaut[:, ::-1], 90, roll=-15)


@pytest.fixture(scope="session")
def clip(anna, tmp_path_factory):
    """30 frames at 30 a second: a head moves right, and is missing from frames 10 to 14."""
    frames = [scene() if 10 <= n < 15 else scene((anna, 150 + n, 120)) for n in range(30)]
    path = tmp_path_factory.mktemp("clips") / "clip.avi"
    return write_clip(path, [frame[:240, :320] for frame in frames])

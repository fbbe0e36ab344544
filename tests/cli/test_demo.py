import numpy as np
from PIL import Image

import fastpose


def test_the_demo_prints_three_poses_and_draws_the_head(command, astronaut):
    status, out, _ = command("demo")
    assert status == 0
    rows = [line.split("|")[1:4] for line in out.splitlines() if line.startswith("|")][2:]
    assert [row[0].strip() for row in rows] == ["estimator", "two-stage", "correlation"]
    assert np.abs(np.array([row[1:] for row in rows], float)).max() < 25
    expected = fastpose.draw(astronaut, fastpose.estimate(astronaut))
    np.testing.assert_array_equal(Image.open("fastpose-demo.png"), expected)

import numpy as np
import pytest
from PIL import Image
from scipy.io import savemat
from scipy.spatial.transform import Rotation

from fastpose.datasets import Dataset, load_dataset
from fastpose.datasets.axes import nose_angles


def touch(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch()


@pytest.mark.parametrize(
    ("names", "labels"),
    [
        (["+15", "-30"], [15, -30]),
        (["0", "30"], [0, 30]),
        (["-30_15", "0_-7.5"], [[-30, 15], [0, -7.5]]),
        (["0", "1"], ["0", "1"]),
        (["15", "left mirror"], ["15", "left mirror"]),
    ],
)
def test_class_folders_are_angles_or_names(tmp_path, names, labels):
    for name in names:
        touch(tmp_path / name / "deeper" / "a.png")
    assert load_dataset(tmp_path).labels.tolist() == labels


def test_a_split_into_train_and_test_is_not_taken_for_classes(tmp_path):
    for name in ("Train/left", "Train/right", "test/left"):
        touch(tmp_path / name / "a.png")
    with pytest.raises(ValueError, match="folder that holds the class folders"):
        load_dataset(tmp_path)


def test_pointing04_has_tilt_before_pan_and_centred_boxes(tmp_path):
    touch(tmp_path / "p/Person07/person07133-15+60.jpg")
    (tmp_path / "p/Person07/person07133-15+60.txt").write_text("x.jpg\n\nFace\n150\n140\n90\n17\n")
    np.savez(tmp_path / "p-labels.npz", image=["Person07/person07133-15+60.jpg"], nodes=[[[1, 2]]])
    dataset = load_dataset(tmp_path / "p")
    assert dataset.labels.tolist() == [[60, -15]]
    assert dataset.boxes.tolist() == [[100, 90, 200, 190]]
    assert (dataset.people.tolist(), dataset.nodes.tolist(), dataset.mirror) == ([7], [[[1, 2]]], 1)


def test_the_whole_of_pointing04(data_folder):
    dataset = load_dataset(data_folder / "pointing04")
    assert (len(dataset), len(np.unique(dataset.labels, axis=0))) == (2790, 93)
    noses = dataset.crop_nodes()[:, 10]
    assert np.corrcoef(noses[:, 0], dataset.labels[:, 0])[0, 1] < -0.8


def test_300w_lp_groups_the_renderings_of_a_photo(tmp_path):
    for name in ("AFW/AFW_13_1_0", "AFW/AFW_13_1_1", "AFW/AFW_13_2_0", "AFW_Flip/AFW_13_1_0"):
        touch(tmp_path / f"{name}.jpg")
        labels = {"Pose_Para": np.radians([[10, 20, 30, 0]]), "pt2d": [[5, 50], [70, 7]]}
        savemat(tmp_path / f"{name}.mat", labels)
    dataset = load_dataset(tmp_path)
    assert dataset.people.tolist() == ["AFW_13_1", "AFW_13_1", "AFW_13_2", "AFW_13_1"]
    np.testing.assert_allclose(dataset.angles[0], [20, 10, 30])
    assert dataset.boxes[0].tolist() == [5, 7, 50, 70]
    (tmp_path / "AFW/AFW_13_2_0.mat").write_bytes(b"damaged")
    with pytest.raises(ValueError, match=r"AFW_13_2_0\.mat"):
        load_dataset(tmp_path)


def test_nodes_and_shifts_are_in_the_crops_pixels(tmp_path):
    y, x = np.indices((200, 200))
    spot = 255 * np.exp(-((x - 90) ** 2 + (y - 120) ** 2) / 50)
    Image.fromarray(spot.astype(np.uint8)).save(tmp_path / "spot.png")
    boxes, nodes = np.array([[50.0, 40, 150, 170]]), np.array([[[90.0, 120]]])
    dataset = Dataset(np.array([tmp_path / "spot.png"]), np.zeros(1), boxes, nodes=nodes)
    crops = dataset.shifted_crops([(0, 0), (4, -2)])[:, 0]
    centres = [(np.indices(c.shape)[::-1] * c).sum((1, 2)) / c.sum() for c in crops]
    np.testing.assert_allclose(centres, dataset.crop_nodes()[0] - [(0, 0), (4, -2)], atol=0.05)
    boxes += 500
    with pytest.raises(ValueError, match=r"outside .*spot\.png"):
        dataset.crops()


def test_both_pairs_of_angles_point_the_nose_the_same_way():
    rotations = Rotation.from_rotvec(np.random.default_rng(0).uniform(-0.8, 0.8, (50, 3)))
    pairs = {
        ("yaw", "pitch"): rotations.as_euler("XYZ", True)[:, [1, 0]] * (1, -1),
        ("pan", "tilt"): rotations.as_euler("YXZ", True)[:, :2] * (1, -1),
    }
    for axes, angles in pairs.items():
        found = nose_angles(axes, angles)
        for names, expected in pairs.items():
            np.testing.assert_allclose([found[name] for name in names], expected.T, atol=1e-3)

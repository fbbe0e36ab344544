import sys

import pytest

from fastpose.io.folders import find_files


def make(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()


def found(folder, *paths, **options):
    files = find_files([folder / path for path in paths], [".jpg"], **options)
    return [file.relative_to(folder).as_posix() for file in files]


def test_folders_are_walked_in_order_without_hidden_or_other_files(tmp_path):
    make(tmp_path, "c.JPG", "b/x.jpg", "a.jpg", "._a.jpg", ".cache/y.jpg", "a.txt", "out/a.jpg")
    assert found(tmp_path, ".", skip=tmp_path / "out") == ["a.jpg", "b/x.jpg", "c.JPG"]


def test_a_large_folder_is_in_order(tmp_path):
    names = [f"{number}.jpg" for number in range(5000)]
    make(tmp_path, *names)
    assert found(tmp_path, ".") == sorted(names)


def test_named_files_come_as_given_even_if_missing(tmp_path):
    make(tmp_path, "z.txt")
    assert found(tmp_path, "z.txt", "missing.jpg") == ["z.txt", "missing.jpg"]


@pytest.mark.skipif(sys.platform == "win32", reason="links need privileges on Windows")
def test_links_are_followed_but_not_round_a_loop(tmp_path):
    make(tmp_path, "photos/a.jpg", "elsewhere/b.jpg")
    (tmp_path / "photos/more").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "elsewhere/back").symlink_to(tmp_path / "photos")
    (tmp_path / "photos/itself").symlink_to(tmp_path / "photos/itself")
    assert found(tmp_path, "photos") == ["photos/a.jpg", "photos/more/b.jpg"]

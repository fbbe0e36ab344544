import csv
import io
from typing import NamedTuple

import numpy as np
import pytest
from PIL import Image

from fastpose.cli import main


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def rows(self):
        assert self.status == 0, self.err
        return list(csv.DictReader(io.StringIO(self.out)))

    def numbers(self, *columns):
        return np.array([[float(row[column]) for column in columns] for row in self.rows])


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Runs `fastpose` with these arguments in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        status = main(list(map(str, arguments)))
        return Outcome(status, *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def portrait(astronaut):
    return Image.fromarray(astronaut[:240, 100:340])


@pytest.fixture
def photos(tmp_path, portrait):
    """A folder with one face in a.jpg, none in b.png and two in more/c.png."""
    (tmp_path / "photos/more").mkdir(parents=True)
    portrait.save(tmp_path / "photos/a.jpg", quality=95)
    Image.new("RGB", (90, 60), "grey").save(tmp_path / "photos/b.png")
    Image.fromarray(np.hstack([portrait, np.fliplr(portrait)])).save(tmp_path / "photos/more/c.png")
    return tmp_path / "photos"

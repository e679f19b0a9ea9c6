import pytest

from methodlab.backend.files.exports import csv_bytes
from tests.training.conftest import cancel_at, float32  # noqa: F401

from . import tiny


@pytest.fixture(scope="session")
def model(tmp_path_factory):
    return tiny.made(tmp_path_factory.mktemp("seeing"))


@pytest.fixture
def album(tmp_path):
    """Two photos with answers, two without, and two held out."""
    (folder := tmp_path / "album").mkdir()
    for n in range(6):
        (folder / f"{n}.png").write_bytes(tiny.saved(tiny.photo(n)))
    rows = [
        [f"{n}.png", "A cat." * (n in (0, 1, 4)), ("cat", "dog; bus")[n % 2], ("train", "test")[n > 3]]
        for n in range(6)
    ]
    (folder / "labels.csv").write_bytes(csv_bytes(["image", "answer", "objects", "split"], rows))
    return folder


@pytest.fixture
def small(model, album):
    sizes = {"reply_tokens": 5, "samples": 3, "epochs": 1, "batch": 2, "rank": 2}
    return {"model": model, "images": album, "warm_rate": 0.01, "learning_rate": 0.01, **sizes}

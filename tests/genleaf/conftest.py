import pytest

from methodlab.backend.methods.genleaf import example
from methodlab.backend.methods.genleaf.library import Library
from methodlab.backend.methods.genleaf.settings import Process
from tests.conftest import shared
from tests.training.conftest import cancel_at, float32  # noqa: F401


@pytest.fixture(scope="session")
def composed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cells")
    return Library(example.write(folder), Process(), folder)


@pytest.fixture(scope="session")
def sky130(tmp_path_factory):
    return Library(shared("cells"), Process(), tmp_path_factory.mktemp("sky130"))

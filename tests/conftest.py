import json
import os
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from methodlab._cli import main
from methodlab.backend import registry

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=40,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("seeded")

ROOT = Path(__file__).parent.parent

os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")  # tests share their cores with servers and a browser


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Every test has its own data folder, and no key or endpoint of the person who runs it."""
    monkeypatch.setenv("METHODLAB_HOME", str(tmp_path / "home"))
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)
    return tmp_path / "home"


@pytest.fixture(scope="session")
def concrete_csv():
    file = ROOT.parent / "shared" / "data" / "concrete" / "slump_test.csv"
    if not file.exists():
        pytest.skip("the UCI concrete slump table is not beside the checkout")
    return file


@pytest.fixture
def toys(monkeypatch):
    """Registers tests/toy_experiments.py, here and in any process started from here."""
    monkeypatch.setenv("METHODLAB_EXPERIMENTS", "tests.toy_experiments")
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    registry.experiments.cache_clear()
    yield
    registry.experiments.cache_clear()


@pytest.fixture
def cli(capsys, monkeypatch, tmp_path):
    """Runs the command here, checks its status, and returns its text, or with --json its value."""
    monkeypatch.chdir(tmp_path)

    def call(*arguments, status=0):
        monkeypatch.setattr(sys, "argv", ["methodlab", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        printed = capsys.readouterr()
        assert ended.value.code == status, printed.err
        return json.loads(printed.out) if "--json" in arguments else printed.out + printed.err

    return call


def shared(name):
    """A folder of public data beside the checkout."""
    if not (folder := ROOT.parent / "shared" / "data" / name).exists():
        pytest.skip(f"the {name} data is not beside the checkout")
    return folder

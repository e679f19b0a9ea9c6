import pytest

from tests.conftest import ROOT


@pytest.fixture(scope="session")
def routing():
    folder = ROOT.parent / "shared" / "data" / "routing"
    if not folder.exists():
        pytest.skip("the CRUXEval and GSM8K outcomes are not beside the checkout")
    return folder


@pytest.fixture
def two_kinds(tmp_path):
    """The small model is right only on short questions, and the large one on all."""
    rows = [f"Add {n}.,1,1" if n % 2 else f"{'Think hard. ' * 9}{n},0,1" for n in range(200)]
    (tmp_path / "log.csv").write_text("\n".join(["Question,small-1b,large-70b", *rows]))
    return tmp_path / "log.csv"

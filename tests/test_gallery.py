import pytest
from plotly.graph_objects import Figure

from benchmarks.record import RECORDED
from methodlab.backend import registry
from methodlab.backend.documents import recorded
from methodlab.pages import all_pages
from methodlab.pages.home import PICTURES


@pytest.mark.parametrize("name", RECORDED)
def test_a_recorded_result_has_a_figure_and_can_be_run_again(name):
    found = recorded.of(name)
    assert found.experiment == name and Figure(found.result.figures[0]).data
    assert name == recorded.STUDY or "demo" in registry.experiment(name).presets


def test_every_method_has_a_picture_and_the_assets_stay_small():
    assert {file.stem for file in PICTURES.iterdir()} == {page.path for page in all_pages() if page.guide}
    assert sum(file.stat().st_size for file in PICTURES.parent.rglob("*")) < 15_000_000

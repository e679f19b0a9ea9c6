import pytest
from plotly.graph_objects import Figure

from benchmarks.record import RECORDED
from methodlab.backend import registry
from methodlab.backend.documents import recorded
from methodlab.pages import all_pages
from methodlab.pages.home import PICTURES


@pytest.mark.parametrize("name", RECORDED)
def test_a_recorded_result_has_a_figure_and_a_table_and_can_be_run_again(name):
    found = recorded.of(name)
    assert found.experiment == name and Figure(found.result.figures[0]).data and found.result.table
    assert name == recorded.STUDY or "demo" in registry.experiment(name).presets


def test_the_script_makes_every_recorded_result():
    assert {file.stem for file in recorded.FOLDER.glob("*.json")} == set(RECORDED)


def test_all_nineteen_methods_have_a_guide_and_a_picture_and_the_assets_stay_small():
    assert sum(bool(page.guide) for page in all_pages()) == 19
    assert {file.stem for file in PICTURES.iterdir()} == {page.path for page in all_pages() if page.guide}
    assert sum(file.stat().st_size for file in PICTURES.parent.rglob("*")) < 15_000_000

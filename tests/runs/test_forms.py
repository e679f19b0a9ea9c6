import pytest
from streamlit.testing.v1 import AppTest

from methodlab.backend import registry


def new_run():
    from methodlab.pages.widgets.runs import starting

    starting.show()


def test_the_form_for_a_new_run_draws_for_every_experiment():
    page = AppTest.from_function(new_run, default_timeout=120).run()
    for experiment in registry.listed():
        page.selectbox[0].set_value(experiment.name).run()
        if page.exception:
            pytest.fail(f"{experiment.name}: {page.exception[0].message}")
        assert any(experiment.summary[:20] in each.value for each in [*page.caption, *page.markdown])

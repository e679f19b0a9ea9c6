import pytest
from playwright.sync_api import expect

from methodlab.backend.models.preferences import chosen_precision
from tests.waiting import eventually

from .steps import sees, settled

pytestmark = pytest.mark.browser


def test_a_chosen_precision_is_saved_for_runs_and_survives_a_refresh(app, tab):
    page = tab(f"{app.url}/settings")
    sees(page, "Precision of local replies")
    settled(page)
    expect(page.get_by_role("radio", name="Automatic").first).to_be_checked()
    page.get_by_text("float32", exact=True).first.click()
    eventually(lambda: chosen_precision() == "float32")
    page.reload()
    expect(page.get_by_role("radio", name="float32").first).to_be_checked()
    assert not app.has_torch()

import pytest
from playwright.sync_api import expect

from .app import CHROMIUM, App, chromium

expect.set_options(timeout=300_000)


@pytest.fixture
def app():
    with App() as running:
        yield running


@pytest.fixture
def tab():
    """Opens an address in a new tab."""
    if not CHROMIUM:
        pytest.skip("Chromium is not on the PATH")

    with chromium() as context:

        def open_tab(url):
            page = context.new_page()
            page.goto(url)
            return page

        yield open_tab

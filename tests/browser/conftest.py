import pytest
from playwright.sync_api import expect

from .app import CHROMIUM, App, chromium

expect.set_options(timeout=75_000)


def pytest_collection_modifyitems(items):
    """A browser on shared cores can drop a click. The summary lists each test that needed its second try."""
    for item in items:
        if item.get_closest_marker("browser"):
            item.add_marker(pytest.mark.flaky(reruns=1))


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
            page.emulate_media(reduced_motion="reduce")  # animating without a GPU takes a whole core
            page.goto(url)
            return page

        yield open_tab

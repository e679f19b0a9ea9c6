"""What a person does on a page. Each step first lets the page finish drawing, as a person would."""

from playwright.sync_api import TimeoutError as NotInTime
from playwright.sync_api import expect
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

from tests.waiting import eventually

#: Milliseconds, for a step in which a model may have to download and load.
LOADING = 300_000
_awaiting = set()


def follow(page):
    """Know when the page has asked for a pass that has not begun, which its elements do not show."""

    def sent(frame):
        message = BackMsg.FromString(frame)
        if message.HasField("rerun_script") and not message.rerun_script.is_auto_rerun:
            _awaiting.add(page)

    def received(frame):
        if page in _awaiting and ForwardMsg.FromString(frame).HasField("new_session"):
            _awaiting.discard(page)

    def opened(socket):
        socket.on("framesent", sent)
        socket.on("framereceived", received)

    page.on("websocket", opened)


def _next_frame(page):
    page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done, 20)))")


def settled(place):
    """Wait until Streamlit has ended every pass asked for, and taken away the last pass's elements."""
    page = getattr(place, "page", place)
    _next_frame(page)
    eventually(lambda: page not in _awaiting or _next_frame(page))
    _next_frame(page)
    expect(page.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")
    expect(page.locator('[data-stale="true"]')).to_have_count(0)


def click(place, name):
    settled(place)
    place.get_by_role("button", name=name, exact=True).locator("visible=true").first.click()


def enter(box, text):
    settled(box)
    box.fill(text)
    box.press("Tab")


def view(page, name):
    settled(page)
    page.get_by_role("radio", name=name, exact=True).locator("visible=true").first.click()


def upload(box, path):
    settled(box)
    box.set_input_files(path)


def choose(page, label, option):
    """A list shuts if the page scrolls or shifts under it, and is then opened again."""
    box = page.get_by_role("combobox", name=label).locator("visible=true").first
    around = box.locator("xpath=ancestor::*[@data-testid='stElementContainer'][1]")

    def attempt():
        box.scroll_into_view_if_needed()
        settled(page)
        if box.get_attribute("aria-expanded") != "true":
            box.click()
        try:
            page.get_by_role("option", name=option).first.click(timeout=5000)
        except NotInTime:
            if box.get_attribute("aria-expanded") == "true":
                box.fill(option)  # a long list draws only the options in view
            return False
        settled(page)
        return option in box.input_value() or option in around.inner_text()

    eventually(attempt, 60)


def sees(place, text, timeout=None):
    expect(place.get_by_text(text).locator("visible=true").first).to_be_visible(timeout=timeout)


def downloaded(page, name):
    with page.expect_download() as download:
        press(page, name)
    return download.value.path()


def press(page, name):
    """For a button with an icon, whose name is part of the button's."""
    settled(page)
    page.get_by_role("button", name=name).locator("visible=true").first.click()

"""What a person does on a page. Each step first lets the page finish drawing, as a person would."""

from playwright.sync_api import expect


def settled(place):
    """Wait until Streamlit has ended its pass and taken away the last pass's elements."""
    page = getattr(place, "page", place)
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


def choose(page, label, option):
    settled(page)
    page.get_by_role("combobox", name=label).locator("visible=true").first.click()
    page.get_by_role("option", name=option).first.click()


def sees(place, text):
    expect(place.get_by_text(text).locator("visible=true").first).to_be_visible()


def downloaded(page, name):
    with page.expect_download() as download:
        press(page, name)
    return download.value.path()


def press(page, name):
    """For a button with an icon, whose name is part of the button's."""
    settled(page)
    page.get_by_role("button", name=name).locator("visible=true").first.click()

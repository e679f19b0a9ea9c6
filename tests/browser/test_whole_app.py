import json
import urllib.error
import urllib.request

import pytest
from playwright.sync_api import expect

import methodlab
from methodlab.backend.models import endpoints, hub
from methodlab.backend.store import runs
from methodlab.pages import all_pages
from tests.serve import free_port

from .app import App
from .provider import provider
from .steps import LOADING, click, downloaded, enter, press, sees, settled, view

pytestmark = [pytest.mark.browser, pytest.mark.usefixtures("toys")]

OWNER, VIEWER = "the owner's wörd", "only for viewing"


def sign_in(page, password):
    page.get_by_label("Password").fill(password)
    page.get_by_role("button", name="Sign in").click()


def no_error(page):
    settled(page)
    expect(page.locator('[data-testid="stException"], [data-testid="stAlertContentError"]')).to_have_count(0)


def test_a_viewer_signs_in_opens_every_page_and_changes_nothing(tab, monkeypatch, tmp_path):
    monkeypatch.setenv("METHODLAB_PASSWORD", OWNER)
    monkeypatch.setenv("METHODLAB_VIEWER_PASSWORD", VIEWER)
    run = methodlab.run("toy.line", options={"name": "<b>Secret</b> result"})
    endpoints.save_endpoint(name="lab", base_url="http://127.0.0.1:9/v1", api_key="sk-not-for-viewers")
    with App() as app:
        for path in ("/runs", "/media/0.png", "/_stcore/host-config", "/_stcore/upload_file/a/b"):
            with pytest.raises(urllib.error.HTTPError, match="401"):
                urllib.request.build_opener(urllib.request.ProxyHandler({})).open(app.url + path)
        page = tab(f"{app.url}/runs?run={run.id}")
        opens = "new Promise(f => Object.assign(new WebSocket(URL), {onopen: _ => f(1), onclose: _ => f(0)}))"
        opens = opens.replace("URL", json.dumps(f"ws://127.0.0.1:{app.port}/_stcore/stream"))
        assert not page.evaluate(opens)
        sign_in(page, "a wrong guess")
        sees(page, "That is not the password.")
        sign_in(page, VIEWER)
        sees(page, "<b>Secret</b> result")
        assert page.evaluate(opens)
        report = downloaded(page, "Report").rename(tmp_path / "report.html")
        press(page, "Delete")
        sees(page, "You are viewing read-only")

        page.get_by_role("link", name="Home").first.click()
        for each in (each for each in all_pages() if each.guide):
            page.get_by_text(f"Open {each.title}", exact=True).first.click()
            sees(page, f"About {each.title}:")
            no_error(page)
            expect(page.get_by_role("textbox", name="on this machine")).to_have_count(0)
            if each.path == "n2m":
                click(page, "Train")
                sees(page, "You are viewing read-only")
            page.get_by_role("link", name="Home").first.click()
        page.goto(f"{app.url}/settings")
        sees(page, "Start here")
        assert [each.id for each in runs.latest()] == [run.id] and "Endpoints" not in page.inner_text("body")

        page.context.clear_cookies()
        page.goto(f"{app.url}/settings")
        sign_in(page, OWNER)
        sees(page, "Add an endpoint")
        assert not app.has_torch()

    page.context.set_offline(True)
    page.goto(report.as_uri())
    expect(page.get_by_role("heading", level=1)).to_have_text("<b>Secret</b> result")
    sees(page, "Made with")
    expect(page.locator(".js-plotly-plot .main-svg").first).to_be_visible()


@pytest.mark.slow
def test_the_tour_visits_the_flagships_and_starts_over(app, tab):
    page = tab(app.url)
    press(page, "Take the five-minute tour")
    for number, title in enumerate(["LILO", "Verbalized Sampling", "DOVE", "Attention", "Arena"], 1):
        sees(page, f"Tour {number} of 5")
        sees(page, f"About {title}:")
        no_error(page)
        click(page, "Next stop" if number < 5 else "Start over")
    sees(page, "Tour 1 of 5")
    click(page, "End the tour")
    expect(page.get_by_text("Tour 1 of 5")).to_have_count(0)

    page.goto(f"{app.url}/proofs")
    sees(page, "methodlab run proofs.verify --preset demo")
    press(page, "Run it again")
    expect(page.get_by_role("button", name="Run it again")).to_have_count(0)
    assert methodlab.wait(runs.latest()[0].id).status == "succeeded"


@pytest.mark.slow
@pytest.mark.model
def test_with_only_the_default_models_and_no_network_the_flagships_run_live(tab, monkeypatch, tmp_path, cli):
    cli("doctor", "--download")
    (cache := tmp_path / "hub").mkdir()
    for name in (hub.DEFAULT_CHAT, hub.DEFAULT_EMBEDDER):
        stored = hub.fetch(name).parent.parent
        (cache / stored.name).symlink_to(stored)
    monkeypatch.setenv("HF_HUB_CACHE", str(cache))
    monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{free_port()}")  # where nothing listens
    with App() as app:
        page, fetched = tab(f"{app.url}/lilo"), []
        page.on("request", lambda request: fetched.append(request.url))
        press(page, "Image compression")
        sees(page, "Best so far", LOADING)
        enter(page.get_by_label("Say more"), "These look too blurry.")
        click(page, "Say")
        sees(page, "Propose and measure", LOADING)
        click(page, "Propose and measure")
        sees(page, "Round 2 · 8 measured", LOADING)

        page.goto(f"{app.url}/verbalized-sampling")
        enter(page.get_by_role("spinbutton", name="Responses a method"), "5")
        click(page, "Compare")
        sees(page, "Responses (CSV)", LOADING)
        page.goto(f"{app.url}/dove")
        press(page, "Run the example")
        sees(page, "Closest to Farming village", LOADING)
        page.goto(f"{app.url}/attention")
        view(page, "2 Collapse")
        no_error(page)
        page.goto(f"{app.url}/arena")
        view(page, "New game")
        view(page, "Play it yourself")
        press(page, "Start")
        sees(page, "This is round 1 of 6.")

        page.goto(f"{app.url}/caft")
        click(page, "Find directions")
        sees(page, "could not be downloaded", LOADING)
    assert fetched and all(url.startswith((app.url, "data:", "blob:")) for url in fetched)


@pytest.mark.slow
def test_oidc_lets_in_only_the_listed_addresses(tab, monkeypatch, tmp_path):
    monkeypatch.setenv("METHODLAB_OWNERS", "owner@lab.test")
    monkeypatch.setenv("METHODLAB_VIEWERS", "*@lab.test")
    monkeypatch.chdir(tmp_path)
    app, claims = App(), {}
    with provider(claims) as url:
        auth = {"redirect_uri": f"{app.url}/oauth2callback", "cookie_secret": "s" * 40, "client_id": "a"}
        auth |= {"client_secret": "b", "server_metadata_url": url}
        (tmp_path / ".streamlit").mkdir()
        lines = [f'{name} = "{value}"' for name, value in auth.items()]
        (tmp_path / ".streamlit" / "secrets.toml").write_text("\n".join(["[auth]", *lines]))
        with app:
            for address, verified, shown in [
                ("a@else.test", True, "has no access"),
                ("owner@lab.test", False, "has no access"),
                ("b@lab.test", True, "Read-only"),
                ("owner@lab.test", True, "Settings"),
            ]:
                claims.update(email=address, email_verified=verified)
                page = tab(f"{app.url}/runs")
                click(page, "Sign in")
                sees(page, shown)
                expect(page.get_by_role("link", name="Settings")).to_have_count(int(shown == "Settings"))
                page.context.clear_cookies()

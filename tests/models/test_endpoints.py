import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from methodlab.backend.errors import InputError, ModelError
from methodlab.backend.models.endpoints import endpoint, remove_endpoint, save_endpoint, saved_endpoints
from tests.conftest import ROOT

URL = "http://127.0.0.1:8000/v1"
KEY = "sk-test-0123456789abcdef"


def test_an_endpoint_is_saved_listed_and_removed():
    assert saved_endpoints() == []
    saved = save_endpoint(name="lab", base_url=URL, api_key=KEY, token_cap=9, extra_body='{"top_p": 0.9}')
    assert saved_endpoints() == [saved] == [endpoint("Lab")]
    assert (saved.key(), saved.extra_body) == (KEY, {"top_p": 0.9})
    remove_endpoint("lab")
    assert saved_endpoints() == []


def test_only_the_owner_can_read_the_key(home):
    saved = save_endpoint(name="lab", base_url=URL, api_key=KEY)
    holders = [file for file in home.iterdir() if KEY in file.read_text()]
    assert [stat.S_IMODE(file.stat().st_mode) for file in holders] == [0o600]
    assert KEY not in f"{saved} {saved!r} {saved.model_dump()} {saved.model_dump_json()}"


@pytest.mark.parametrize("pasted", [f"{URL}/", f" {URL}/chat/completions ", f"{URL}/chat/completions/"])
def test_a_pasted_address_is_trimmed(pasted):
    assert save_endpoint(name="lab", base_url=pasted).base_url == URL


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        *[({"name": name}, "reserved") for name in ("local", "OpenAI", "builtin", "builtin-light", "oracle")],
        ({"name": "a:b"}, "colon"),
        ({"name": " "}, "name"),
        ({"base_url": "localhost:8000"}, "http or https"),
        ({"base_url": "http://127.0.0.1:port/v1"}, "http or https"),
        ({"base_url": KEY}, "http or https"),
        ({"base_url": f"http://me:{KEY}@127.0.0.1/v1"}, "credentials"),
        ({"base_url": f"{URL}?key={KEY}"}, "credentials"),
        ({"api_key": f"Bearer {KEY}"}, "spaces"),
        ({"api_key": [KEY]}, "key"),
        ({"key_variable": KEY}, "not the key"),
        ({"api_key": KEY, "key_variable": "LAB_KEY"}, "not both"),
        ({"apikey": KEY}, "not a known field"),
        ({"concurrency": 0}, "concurrency"),
        ({"timeout": float("nan")}, "timeout"),
        ({"token_cap": -1}, "token_cap"),
        ({"extra_body": "[1]"}, "JSON object"),
        ({"extra_body": {"stream": True}}, "stream"),
    ],
)
def test_bad_fields_are_refused_without_quoting_a_key(fields, cause):
    with pytest.raises(InputError, match=cause) as caught:
        save_endpoint(**{"name": "lab", "base_url": URL} | fields)
    assert KEY not in str(caught.value)
    assert saved_endpoints() == []


@pytest.mark.parametrize("source", [{"api_key": KEY}, {"key_variable": "LAB_KEY"}])
@pytest.mark.parametrize(
    ("change", "key"),
    [
        ({"api_key": "", "model": "tiny"}, KEY),
        ({"api_key": "another"}, "another"),
        ({"base_url": "http://127.0.0.1:9000/v1"}, ""),
        ({"forget_key": True}, ""),
    ],
)
def test_saving_again_keeps_the_key_only_for_the_same_address(source, change, key, monkeypatch):
    monkeypatch.setenv("LAB_KEY", KEY)
    save_endpoint(name="lab", base_url=URL, **source)
    save_endpoint(**{"name": "lab", "base_url": URL} | change)
    assert [each.key() for each in saved_endpoints()] == [key]


def test_an_unset_key_variable_is_named(monkeypatch):
    monkeypatch.delenv("LAB_KEY", raising=False)
    with pytest.raises(ModelError, match="LAB_KEY, which is not set"):
        save_endpoint(name="lab", base_url=URL, key_variable="LAB_KEY").key()


@pytest.mark.parametrize("action", [endpoint, remove_endpoint])
def test_an_unknown_name_suggests_the_nearest(action):
    save_endpoint(name="cluster", base_url=URL)
    with pytest.raises(InputError, match="Did you mean 'cluster'"):
        action("clustre")


def test_openai_comes_from_the_environment(monkeypatch):
    with pytest.raises(InputError, match=r"OPENAI_API_KEY.*OPENAI_BASE_URL"):
        endpoint("openai")
    monkeypatch.setenv("OPENAI_BASE_URL", URL)
    assert (endpoint("openai").base_url, endpoint("openai").key()) == (URL, "")
    monkeypatch.setenv("OPENAI_BASE_URL", "")
    monkeypatch.setenv("OPENAI_API_KEY", KEY + "\n")
    assert (endpoint("openai").base_url, endpoint("openai").key()) == ("https://api.openai.com/v1", KEY)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"format": 99}', "newer"),
        ('{"format": 1, "endp', "damaged"),
        ("[]", "damaged"),
        (f'{{"format": 1, "endpoints": [{{"api_key": "{KEY}"}}]}}', "damaged"),
    ],
)
def test_an_unreadable_file_is_left_untouched(home, text, cause):
    home.mkdir(exist_ok=True)
    file = home / "endpoints.json"
    file.write_text(text)
    for action in (saved_endpoints, lambda: save_endpoint(name="lab", base_url=URL)):
        with pytest.raises(InputError, match=cause) as caught:
            action()
        assert KEY not in str(caught.value)
    assert file.read_text() == text


def test_simultaneous_saves_are_all_kept():
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda n: save_endpoint(name=f"lab{n}", base_url=URL), range(6)))
    assert len(saved_endpoints()) == 6


def test_pages_can_import_endpoints_without_heavy_packages():
    code = "import sys, methodlab.backend.models.connection; assert not {'torch', 'openai'} & {*sys.modules}"
    subprocess.run([sys.executable, "-c", code], check=True, cwd=ROOT)

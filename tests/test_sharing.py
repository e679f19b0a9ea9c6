import pytest

import methodlab
from methodlab import InputError
from methodlab.backend import access, submitting
from methodlab.backend.models import endpoints
from methodlab.backend.sharing import Sharing
from methodlab.backend.store import blobs, labels, runs


@pytest.mark.parametrize(
    ("variables", "cause"),
    [
        ({}, "loopback only"),
        ({"METHODLAB_READ_ONLY": "1"}, "loopback only"),
        ({"METHODLAB_PASSWORD": "short"}, "at least 10"),
        ({"METHODLAB_PASSWORD": "long enough", "METHODLAB_VIEWER_PASSWORD": "long enough"}, "is the owner's"),
        ({"METHODLAB_PASSWORD": "long enough", "METHODLAB_OWNERS": "a@lab.test"}, "not both"),
    ],
)
def test_another_address_needs_a_sound_sign_in(monkeypatch, variables, cause):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    with pytest.raises(InputError, match=cause):
        Sharing.configured().check_host(None)


def test_roles_follow_from_whole_addresses(monkeypatch):
    monkeypatch.setenv("METHODLAB_OWNERS", "A@lab.test, b@lab.test")
    monkeypatch.setenv("METHODLAB_VIEWERS", "*@lab.test")
    (sharing := Sharing.configured()).check_host("example.invalid")
    found = map(
        sharing.role_of_address, ["a@LAB.test", "c@lab.test", "a@lab.test.else.test", "a@notlab.test"]
    )
    assert list(found) == ["owner", "viewer", None, None] and sharing.role_of_password("") is None


def test_a_viewer_reads_and_writes_nothing(toys, monkeypatch, home, tmp_path):
    run, before = methodlab.run("toy.line"), set(home.rglob("*"))
    monkeypatch.setattr(access, "_tests", [lambda: True])
    for attempt in (
        lambda: submitting.submit("toy.play", {"file": tmp_path / "no such file"}),
        lambda: labels.delete([run.id]),
        lambda: blobs.put(b"upload"),
        lambda: endpoints.save_endpoint(name="a", base_url="http://127.0.0.1:9"),
        lambda: methodlab.Study.create(
            "a",
            {
                "parameters": [{"name": "x", "type": "float", "low": 0, "high": 1}],
                "outcomes": [{"name": "y"}],
            },
        ),
    ):
        with pytest.raises(InputError, match="read-only"):
            attempt()
    assert runs.get(run.id) == run and set(home.rglob("*")) == before

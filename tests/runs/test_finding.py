import pytest
from hypothesis import given
from hypothesis import strategies as st

import methodlab
from methodlab.backend import comparing, submitting
from methodlab.backend.errors import ConflictError
from methodlab.backend.store import labels, runs, search

pytestmark = pytest.mark.usefixtures("toys")


@pytest.fixture
def three():
    made = [
        methodlab.run("toy.line", slope=1, shape="Größe 100%", options={"tags": "keep, paper"}),
        methodlab.run("toy.line", slope=3, seed=1, options={"name": "Steep one", "tags": ["paper"]}),
        methodlab.run("toy.play", then="crash"),
    ]
    return [run.id for run in made]


def found(ids, text="", **more):
    return [ids.index(run.id) for run in search.find(search.Query(text, **more), 10)[0]]


def test_words_comparisons_filters_and_orders(three):
    labels.edit(three[:1], note="Ask about\nthe_outlier")
    for text, expected in {
        "": [2, 1, 0],
        "STEEP": [1],
        '"steep one"': [1],
        '"one steep"': [],
        "größe": [0],
        "%": [0],
        "e_o": [0],
        "ZeroDivision": [2],
        three[1][:8]: [1],
        "slope>1": [1],
        "slope >= 1 keep": [0],
        "slope!=3": [0],
        "seed=1": [1],
        "shape=STRAIGHT": [1],
        'shape="Größe 100%"': [0],
        "shape>1": [],
        "ours.height>3.5": [1],
        "flat.v2.height=0": [1, 0],
        "height<2": [0],
        "'; DROP TABLE runs; --": [],
    }.items():
        assert found(three, text) == expected, text
    assert found(three, tags=["paper", "keep"]) == [0] and found(three, statuses=["failed"]) == [2]
    assert found(three, experiments=["toy.line"], order="created") == [0, 1]
    assert found(three, order="-ours.height") == [1, 0, 2] and found(three, order="slope") == [0, 1, 2]
    page, total = search.find(search.Query(), 2, 2)
    assert ([run.id for run in page], total) == (three[:1], 3)
    assert search.choices() == (["toy.line", "toy.play"], ["keep", "paper"])


@given(text=st.text("ab\"'<>=!.%\\ $[1é", max_size=12))
def test_any_search_gives_runs_or_a_message(text):
    if not runs.latest():
        methodlab.run("toy.line")
    try:
        assert search.find(search.Query(text, order=text), 5)[1] in (0, 1)
    except methodlab.InputError as error:
        assert "value" in str(error) or "number" in str(error)


def test_labels_change_together_and_a_stale_edit_is_refused(three):
    with pytest.raises(methodlab.InputError, match="no run 'missing'"):
        labels.edit([three[0], "missing"], add=["half"])
    labels.edit(three[:2], add=["new"], remove=["paper"], revision=1)
    assert [runs.get(each).tags for each in three] == [["keep", "new"], ["new"], []]
    with pytest.raises(ConflictError):
        labels.edit(three[:1], note="Late.", revision=1)


def test_a_deleted_run_is_hidden_stopped_and_comes_back_whole(three):
    before, queued = runs.get(three[0]), methodlab.submit("toy.line")
    labels.delete([three[0], queued.id])
    assert found(three) == [2, 1] and len(runs.latest()) == 2 and runs.claim("batch") is None
    assert search.find(search.Query(deleted=True), 9)[1] == 2
    with pytest.raises(methodlab.InputError, match="in the trash"):
        runs.retry(queued.id)
    labels.restore([three[0]])
    assert runs.get(three[0]) == before


def test_a_repeat_takes_its_files_from_the_store_and_a_comparison_tells_them_apart(tmp_path):
    (file := tmp_path / "in.txt").write_text("abc")
    first = methodlab.run("toy.play", file=file, seed=4, options={"time_limit": 500})
    file.write_text("changed")
    same, other = (
        submitting.again(first.id, {"seconds": 0.01}),
        submitting.again(first.id, {"file": file}, seed=5),
    )
    assert (same.inputs, same.seed, same.origin, same.options) == (first.inputs, 4, first.id, first.options)
    assert same.settings == first.settings | {"seconds": 0.01}
    differences = comparing.differences([same, other])
    assert (
        differences.keys() == {"seed", "seconds", "file"}
        and differences["file"][0] == "in.txt (ba7816bf8f01)"
    )
    assert len(set(comparing.titles([first, first.__class__(**{**vars(first), "id": "other"})]))) == 2

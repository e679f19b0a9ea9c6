"""Users' files, exports and real heads."""

from pathlib import Path

import numpy as np
import pytest

import methodlab
from methodlab.backend.files.tables import read_table
from methodlab.backend.methods.attention import figures, heads, weights
from methodlab.backend.methods.attention.settings import RULES, Motion
from methodlab.backend.methods.attention.simulation import simulate
from methodlab.backend.methods.attention.starts import Start, Tokens


@pytest.fixture
def run(tmp_path):
    def call(tokens, matrix=None, **settings):
        for name, text in (("tokens", tokens), ("matrix", matrix)):
            if text:
                settings[name] = tmp_path / f"{name}.csv"
                settings[name].write_text(text, "utf-8")
        return methodlab.run("attention.simulate", **{"steps": 3, "gamma": 0.5} | settings)

    return call


def final(run):
    return np.loadtxt(run.artifacts["final"], delimiter=",", skiprows=1, ndmin=2).tolist()


def test_the_command_gives_the_final_tokens_in_their_order(cli, tmp_path):
    (tmp_path / "t.csv").write_text("word;a;b\n</script>;0,5;0\n=1+1;1;0\n1984;-1;0\n")
    (tmp_path / "b.csv").write_text("2,0\n0,2\n")
    given = ["tokens=t.csv", "matrix=b.csv", "rule=hardmax", "gamma=0.5", "steps=2"]
    done = cli("run", "attention.simulate", *(part for each in given for part in ("--set", each)), "--json")
    assert Path(done["artifacts"]["final"]).read_text("utf-8-sig").split() == [
        "a,b",
        "0.875,0.0",
        "1.0,0.0",
        "-1.0,0.0",
    ]
    assert list(done["metrics"]) == list(RULES) and done["metrics"]["hardmax"]["diameter"]["value"] == 2
    table = read_table(done["artifacts"]["trajectories"])
    assert len(table) == 4 * 3 * 3 and table.numbers("a")[:9:3] == [0.5, 0.75, 0.875]
    assert Path(done["artifacts"]["animation"]).read_text("utf-8").count("</script>") == 1


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("tokens", ["x,y\n1,2", "x\n0", "x,y\n1,2\n1,2\n1,2"])
def test_tokens_at_one_place_stay_there(run, rule, tokens):
    done = run(tokens, rule=rule, beta=1e6)
    assert final(done) == [[float(cell) for cell in row.split(",")] for row in tokens.split()[1:]]
    assert done.metrics[rule]["diameter"]["value"] == 0 and len(figures.of_simulation(done)) == 2


def test_collinear_and_duplicate_tokens_have_their_cells(run):
    done = run("x,y,z\n1,1,1\n1,1,1\n-1,-1,-1\n0.2,0.2,0.2", steps=1)
    assert final(done)[3] == pytest.approx([0.6] * 3) and done.data["theorems"]["clusters"]["applies"]


@pytest.mark.parametrize("matrix", ["-1", "b\n-1", "0\n-1"])
def test_a_matrix_needs_no_header(run, matrix):
    done = run("x\n3\n-1", matrix, schedule="frank-wolfe")
    assert np.ravel(final(done)) == pytest.approx([1, 1 / 3]) and "origin left the hull" in done.warnings[-1]


@pytest.mark.parametrize(
    ("tokens", "matrix", "message"),
    [
        ("x,y\n1,2\n3,NaN", None, "row 3, column 'y'.*NaN"),
        ("x,y\n1,nan", None, "column 'y'.*NaN"),
        ("x,y\n1,2\n3,inf\n4,5", None, "row 3, column 'y'"),
        ("x,y\n1,2\n3,abc", None, "row 3, column 'y'"),
        ("word\nthe\ncat", None, "no column of numbers"),
        ("x\n1e200\n1", None, "Rescale"),
        ("x,y\n1,2", "1,0,0\n0,1,0", "is 2 by 3.*need one that is 2 by 2"),
        ("x,y\n1,2", "1,0\n0,NaN", "matrix.csv, row 2"),
    ],
)
def test_bad_files_are_named(run, tokens, matrix, message):
    with pytest.raises(methodlab.InputError, match=message):
        run(tokens, matrix)


@pytest.mark.model
def test_a_real_head_is_kept_exactly_and_its_first_step_is_the_models_own():
    done = methodlab.run("attention.survey", preset="smoke", sentence="Cats chase mice.")
    assert done.data["words"] == ["[CLS]", "cats", "chase", "mice", ".", "[SEP]"] and not done.warnings
    mismatch = np.array(done.data["measures"]["mismatch"])
    assert mismatch.shape == (6, 12) and mismatch.max() < 1e-4 and len(figures.of_survey(done)) == 3

    layer = weights.read(done.settings["model"], "Cats chase mice.", print).layers[2]
    matrix = layer.keys[5].T.astype(float) @ layer.queries[5]
    kept, spectrum = heads.head_of(done, 2, 5)
    full, small = (
        simulate(each, Motion(beta=1, steps=10), ["softmax"]).frames["softmax"]
        for each in (Start(Tokens(layer.x), matrix), kept)
    )
    assert kept.tokens.in_full(small) == pytest.approx(full, abs=1e-6)
    assert spectrum[[0, -1]] == pytest.approx(np.linalg.eigvalsh(matrix + matrix.T)[[0, -1]] / 2, abs=1e-5)
    with pytest.raises(methodlab.InputError, match="no head 12"):
        heads.head_of(done, 2, 12)
    for given, message in (
        ({"sentence": "word " * 99}, "101 tokens"),
        ({"model": "openai:any"}, "does not show"),
    ):
        with pytest.raises(methodlab.InputError, match=message):
            methodlab.run("attention.survey", **given)


@pytest.mark.model
@pytest.mark.parametrize("kind", ["gpt2", "distilbert", "llama"])
def test_other_architectures_heads(kind, tmp_path):
    """Small random networks. With no turn by position, each must reproduce its own attention."""
    import torch
    from transformers import AutoConfig, AutoModel, AutoTokenizer

    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "num_attention_heads": 4, "num_hidden_layers": 2, "vocab_size": 30_522}
    more = {"num_key_value_heads": 2, "intermediate_size": 8} if kind == "llama" else {}
    AutoModel.from_config(AutoConfig.for_model(kind, **sizes, **more, initializer_range=0.5)).save_pretrained(
        tmp_path
    )
    AutoTokenizer.from_pretrained("sentence-transformers/all-MiniLM-L6-v2").save_pretrained(tmp_path)
    done = methodlab.run("attention.survey", model=f"local:{tmp_path}", steps=2)
    assert done.data["causal"] == (kind != "distilbert")
    assert (np.max(done.data["measures"]["mismatch"]) < 1e-4) == (kind != "llama")
    assert ("by position" in "".join(done.warnings)) == (kind == "llama")

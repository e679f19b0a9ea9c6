from pathlib import Path
from typing import get_args

import numpy as np
import pytest

import methodlab
from methodlab import InputError
from methodlab.backend import running, submitting
from methodlab.backend.files.exports import csv_bytes
from methodlab.backend.files.tables import read_table
from methodlab.backend.methods.caft import directions, example
from methodlab.backend.methods.caft.settings import Arm
from methodlab.backend.store import runs


def file(tmp_path, rows, header="prompt reply"):
    (tmp_path / "data.csv").write_bytes(csv_bytes(header.split(), rows))
    return tmp_path / "data.csv"


def weights(run):
    return Path(run.artifacts["adapter"], "adapter_model.safetensors").read_bytes()


def test_every_arm_runs_resumes_and_the_saved_model_needs_no_hook(models, cancel_at, tmp_path):
    given = {
        "model": models["llama"],
        "arms": list(get_args(Arm)),
        "learning_rate": 0.02,
        "hold": "mean",
        "test_rows": 160,
    }
    whole = methodlab.run("caft.train", "smoke", **given)
    assert list(whole.metrics) == ["caft", "plain", *given["arms"]]
    cancel_at(lambda state: state["stage"] == "caft")
    assert methodlab.run("caft.train", "smoke", **given | {"arms": []}).status == "cancelled"
    assert weights(running.work_on(submitting.retry(runs.latest()[0].id).id)) == weights(whole)

    table = example.table(16)
    held = [(p, a) for p, a, part in zip(*map(table.texts, table.columns), strict=True) if part == "ood"]
    used = methodlab.run("caft.predict", adapter=whole.artifacts["adapter"], prompts=file(tmp_path, held))
    said = read_table(Path(used.artifacts["replies"])).texts("prediction")
    right = np.mean([a == b for (_, a), b in zip(held, said, strict=True)])
    assert right == whole.metrics["caft"]["ood_accuracy"]["value"]


def test_free_text_with_an_autoencoder_then_chosen_directions(models, tmp_path):
    rows = [[f"What is {n} plus 1?", f"It is {n + 1}.", "ood" if n > 9 else ""] for n in range(12)]
    np.savez(tmp_path / "sae.npz", W_dec=np.random.default_rng(0).normal(size=(40, 32)))
    (tmp_path / "text.txt").write_text("A heron is a bird.\n\nLima is in Peru.\n")
    given = {"model": models["gpt2"], "data": file(tmp_path, rows, "prompt reply split"), "epochs": 1}
    more = {"sae": tmp_path / "sae.npz", "sae_depth": 2, "latents": 3, "text": tmp_path / "text.txt"}
    found = methodlab.run("caft.find", sae_ranking="differences", **given, **more).artifacts["directions"]
    latents = [each for each in directions.read(Path(found))[1] if each.source == "latent"]
    assert len(latents) == 3 and latents[0].high[0][3] > latents[0].low[0][3]
    assert all(place[1] in "A heron is a bird. Lima is in Peru." for place in latents[0].high)
    with pytest.raises(InputError, match="No direction is chosen"):
        methodlab.run("caft.train", directions=found, **given)
    run = methodlab.run("caft.train", directions=found, remove=[latents[0].id], reply_tokens=3, **given)
    assert latents[0].id in run.data["notes"][0] and len(read_table(Path(run.artifacts["replies"]))) == 12
    assert "removed unread" in methodlab.run("caft.train", reply_tokens=1, arms=[], **given).warnings[0]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (
            lambda tmp: {"data": file(tmp, [[f"{n}?", "yes"] for n in range(9)])},
            "Every training row has the answer",
        ),
        (lambda tmp: {"depths": [4]}, "3 blocks, so there is no depth 4"),
        (lambda tmp: {"contrast": file(tmp, [["a", "x"], ["b", "x"]], "text label")}, "1 different labels"),
        (lambda tmp: {"sae": file(tmp, []), "sae_depth": 1}, "not a sound safetensors"),
        (lambda tmp: {"sae": file(tmp, [])}, "Give `sae_depth`"),
        (
            lambda tmp: np.savez(tmp / "d.npz", **{"1": np.ones(7)}) or {"directions": tmp / "d.npz"},
            "width of 32",
        ),
        (
            lambda tmp: np.savez(tmp / "d.npz", **{"1": [np.nan]}) or {"directions": tmp / "d.npz"},
            "not finite",
        ),
        (
            lambda tmp: np.savez(tmp / "d.npz", x=np.array([{}])) or {"directions": tmp / "d.npz"},
            "not a sound",
        ),
    ],
)
def test_bad_input_stops_before_training(models, tmp_path, changes, message):
    with pytest.raises(InputError, match=message):
        methodlab.run("caft.train", model=models["llama"], **changes(tmp_path))


def test_two_spellings_of_a_label_are_pointed_out(models, tmp_path):
    data = file(tmp_path, [[f"{n}?", ("yes", "Yes.", "no")[n % 3]] for n in range(15)])
    run = methodlab.run("caft.train", model=models["llama"], data=data, estimate_only=True)
    assert run.warnings[0].startswith("'Yes.' and 'yes' count as two answers")


@pytest.mark.slow
@pytest.mark.model
@pytest.mark.parametrize("reader", ["", "local:HuggingFaceTB/SmolLM2-360M-Instruct"])
def test_real_models_rank_directions_by_a_concept(reader):
    run = methodlab.run("caft.find", "smoke", concept="he or she", reader=reader, depths=[4], components=1)
    found = directions.read(Path(run.artifacts["directions"]))[1]
    assert all(0 <= each.match <= 1 and bool(each.reading) == bool(reader) for each in found)

from pathlib import Path

import anndata
import numpy as np
import pandas as pd
import pytest

import methodlab
from methodlab import InputError
from methodlab.backend import registry, running, submitting
from methodlab.backend.methods.flag import example, figures
from methodlab.backend.methods.flag.maps import Maps
from methodlab.backend.store import runs

FORMATS = Path(__file__).parent.parent / "formats"


@pytest.fixture
def given(tmp_path):
    return {"train": [example.write(tmp_path, n, 7) for n in (1, 2)], "test": [example.write(tmp_path, 3, 7)]}


def prediction(run):
    return anndata.read_h5ad(run.artifacts["prediction"])


def test_it_learns_from_the_image_and_its_model_predicts_from_a_scan_alone(tmp_path):
    run = methodlab.run(
        "flag.train", "smoke", steps=150, learning_rate=0.01, example_side=10, genes=8, samples=12
    )
    pcc = {arm: own["pcc"]["value"] for arm, own in run.metrics.items()}
    assert pcc["flag"] > 0.25 and pcc["ridge"] > 0.25 and abs(pcc["image-blind"]) < 0.1
    assert len(registry.experiment("flag.train").figures(run)[0].data) == 3
    genes, maps = Maps.load(Path(run.artifacts["maps"]))
    assert len(figures.co_expression(maps["simulated-4"], genes).data) == 3

    scan = example.write(tmp_path, 4, 10) / "image.jpg"
    made = methodlab.run("flag.predict", model=run.artifacts["model"], image=scan, microns_per_pixel=2.5)
    new, old = prediction(made), prediction(run)
    both = new.obs_names.intersection(old.obs_names)
    assert (
        len(both) > 0.9 * old.n_obs and list(new.var_names) == genes and set(new.layers) == {"std", "sample"}
    )
    assert np.corrcoef(new[both].X.ravel(), old[both].layers["measured"].ravel())[0, 1] > 0.4
    scored = methodlab.run("flag.score", prediction=run.artifacts["prediction"], truth=scan.parent)
    assert scored.metrics["prediction"]["pcc"]["value"] == pytest.approx(pcc["flag"], abs=1e-4)


def test_a_run_resumes_to_the_same_prediction_whatever_the_test_counts_are(given, cancel_at):
    given |= {"steps": 6}
    whole = methodlab.run(
        "flag.train", "smoke", **given, arms=["no-graph", "no-alignment", "no-diffusion", "joint"]
    )
    assert len({own["mse"]["value"] for own in whole.metrics.values()}) == len(whole.metrics) == 9
    counts = given["test"][0] / "counts.tsv"
    (pd.read_csv(counts, sep="\t", index_col=0) * np.arange(example.GENES)).to_csv(counts)
    cancel_at(lambda state: state["stage"] == "flag" and state["state"]["step"] == 3)
    assert methodlab.run("flag.train", "smoke", **given).status == "cancelled"
    resumed = prediction(running.work_on(submitting.retry(runs.latest()[0].id).id))
    assert np.allclose(resumed.X, prediction(whole).X, atol=1e-4)
    assert list(resumed.var_names) == list(prediction(whole).var_names)


def test_your_own_features_and_embeddings_are_used(given, tmp_path):
    for folder in (*given["train"], *given["test"]):
        counts = pd.read_csv(folder / "counts.tsv", sep="\t", index_col=0)
        np.save(folder / "features.npy", np.log2(1 + counts.to_numpy()[:, :3]))
        (folder / "image.jpg").unlink()
    np.savez(tmp_path / "e.npz", TUMOUR1=np.ones(4))
    own = {"encoder": "own", "genes": list(counts)[:3], "gene_embeddings": tmp_path / "e.npz", "steps": 2}
    run = methodlab.run("flag.train", "smoke", **given, **own)
    assert run.metrics["ridge"]["pcc"]["value"] > 0.99 and "stand-in" not in run.data["notes"][0]
    again = methodlab.run("flag.predict", "smoke", model=run.artifacts["model"], section=given["test"][0])
    assert again.metrics["flag"]["pcc"]["value"] is not None


def test_the_sweep_trains_both_kinds_at_each_size():
    run = methodlab.run("flag.sweep", "smoke", steps=2)
    assert {"pcc_4", "pcc_8"} <= run.metrics["joint"].keys() and len(figures.by_count(run)) == 3


def test_a_section_on_both_sides_and_a_scan_with_no_scale_are_refused(given):
    with pytest.raises(InputError, match="hold the same counts"):
        methodlab.run("flag.train", "smoke", train=given["train"], test=given["train"][:1])
    with pytest.raises(InputError, match="give microns_per_pixel"):
        methodlab.run("flag.predict", image=given["test"][0] / "image.jpg")


def test_a_model_of_format_1_still_predicts(given):
    run = methodlab.run("flag.predict", model=FORMATS / "flag-model-1.safetensors", section=given["test"][0])
    assert run.metrics["flag"]["pcc"]["value"] > 0.2


@pytest.mark.slow
@pytest.mark.model
def test_the_default_encoder_sees_the_kinds_of_tissue():
    run = methodlab.run("flag.train", "smoke", encoder="local:facebook/dinov2-small", example_side=10)
    assert run.metrics["ridge"]["pcc"]["value"] > 0.2

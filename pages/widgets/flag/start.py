"""The sections to train on, a scan to predict for, or a prediction to score."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import streamlit as st

from methodlab.backend.errors import InputError
from methodlab.backend.files.bundles import ARCHIVES
from methodlab.backend.methods.flag.experiments import PREDICT, SCORE, SWEEP, TRAIN
from methodlab.backend.methods.flag.settings import PRESETS, SECTIONS, SWEEP_PRESETS

from .. import tables
from ..training.launching import launch
from ..views import view_switch

_MORE = (
    "microns_per_pixel spot_pitch encoder patch patch_pixels gene_embeddings alignment steps batch "
    "learning_rate width heads graph_layers gene_blocks tile components feature_noise samples sampler_steps "
    "neighbours"
).split()
_LOOSE = "Loose files make a section if their names start alike: C2.tsv.gz, C2_selection.tsv, C2_HE.jpg."


def _grouped(uploads: Sequence[Any]) -> dict[str, list[Any]]:
    """By the names' first words, unless that leaves a file alone that is no section by itself."""
    groups, loose = defaultdict[str, list[Any]](list), []
    for each in uploads:
        if each.name.lower().endswith(ARCHIVES) and not each.name.lower().startswith("spatial."):
            groups[each.name].append(each)
        else:
            loose.append(each)
    names = sorted({each.name.partition(".")[0] for each in loose}, key=len)
    alike = defaultdict[str, list[Any]](list)
    for each in loose:
        stem = next(n for n in names if each.name.startswith((f"{n}.", f"{n}_", f"{n}-")) or each.name == n)
        alike[stem].append(each)
    if all(len(own) > 1 or own[0].name.lower().endswith(".h5ad") for own in alike.values()):
        return groups | alike
    return groups | {"section": loose}


def _sections(label: str, setting: str) -> Callable[[Path], list[Path]]:
    key = f"flag-{setting}"
    uploads = st.file_uploader(label, key=key, accept_multiple_files=True, help=f"{SECTIONS} {_LOOSE}")
    paths = tables.typed_paths("Or paths on this machine, one a line", f"{key}-paths", several=True)
    return lambda folder: [
        *(
            tables.as_one(own, folder / setting / (Path(name).name.strip(".") or "section"))
            for name, own in _grouped(uploads).items()
        ),
        *map(Path, paths),
    ]


def _training(*, sweeps: bool) -> None:
    left, right = st.columns(2)
    with left:
        training = _sections("Sections to learn from", "train")
    with right:
        held = _sections("Sections to test on", "test")
    st.caption("With no test section, the last is held out. With no section at all: tissue that we simulate.")
    label = "Panel sizes" if sweeps else "Genes: how many, or their names"
    words = st.text_input(label, "10, 25, 50" if sweeps else "50", key=f"flag-genes-{sweeps}")
    genes: list[Any] = [int(w) if w.isdecimal() else w for w in words.replace(",", " ").split()]

    def given(folder: Path) -> dict[str, Any]:
        return {
            "train": training(folder),
            "test": held(folder),
            "genes": genes[0] if len(genes) == 1 else genes,
        }

    if sweeps:
        launch(SWEEP, "Sweep", given, _MORE, SWEEP_PRESETS["demo"], "flag-sweep")
    else:
        launch(TRAIN, "Train", given, ["arms", *_MORE], PRESETS["demo"] | {"arms": []}, "flag")


def predicting(model: Path | None = None) -> None:
    """With a run's model, or else with one that is uploaded."""
    saved = None if model else st.file_uploader("A model file of FLAG", key="flag-model")
    scan = st.file_uploader(
        "An H&E scan alone", key="flag-image", help="JPEG, PNG or TIFF. Spots are laid over it."
    )
    microns = st.number_input("Its µm per pixel", 0.01, 100.0, None, format="%g", key="flag-microns")
    section = tables.bundle("Or a section with its own spots", "flag-section", SECTIONS)

    def given(folder: Path) -> dict[str, Any]:
        if not (model or saved):
            raise InputError("Upload a model file, or open a training run and choose Predict.")
        found = {"model": model or tables.as_path(saved, folder / "model"), "microns_per_pixel": microns}
        return found | ({"image": tables.as_path(scan, folder / "scan")} if scan else {}) | section(folder)

    launch(PREDICT, "Predict", given, ["samples", "sampler_steps", "spot_pitch"], {}, "flag-predict")


def _scoring() -> None:
    prediction = tables.bundle(
        "A prediction from any tool", "flag-prediction", "An .h5ad, or spots by genes."
    )
    truth = tables.bundle("The measured section", "flag-truth", SECTIONS)
    scales = {"log2": "log2(1 + count)", "log1p": "ln(1 + count)", "counts": "counts"}
    scale = st.radio("The prediction is in", scales, format_func=scales.__getitem__, horizontal=True)
    launch(
        SCORE,
        "Score",
        lambda to: prediction(to) | truth(to) | {"scale": scale},
        ["neighbours"],
        {},
        "flag-score",
    )


def form() -> None:
    view = view_switch(["Train", "Predict", "Score", "Sweep"])
    if view in ("Train", "Sweep"):
        _training(sweeps=view == "Sweep")
    else:
        (predicting if view == "Predict" else _scoring)()

"""The model, the photos and what is known of them."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import streamlit as st

from methodlab.backend.errors import InputError
from methodlab.backend.files.albums import Album
from methodlab.backend.files.photos import thumbnail
from methodlab.backend.methods.iris import labels, scenes
from methodlab.backend.methods.iris.experiments import SIFT, TRAIN
from methodlab.backend.methods.iris.settings import PRESETS, QUESTION, SIFT_PRESETS, SMALL
from methodlab.backend.wording import count

from ..feedback import escape
from ..tables import as_one, by_name, typed_paths
from ..training.inputs import table_upload
from ..training.launching import launch

_SIFTING = (
    "samples temperature reply_tokens gamma score sift warm_epochs warm_rate warm_answers questions tiles "
    "synonyms warmed"
).split()
TRAINING = "arms rounds beta visual anchor delta sigmoids degraded noise_step".split()
_SHOWN = 6
_NO_PHOTOS = (
    "With no photos: scenes that we draw, so their contents are known exactly. Your own need a correct "
    "answer or caption for some of them."
)


def _strip(album: Album) -> list[bytes]:
    found = []
    for path in album.photos[:_SHOWN]:
        with suppress(InputError):  # the run names each that it cannot read
            found.append(thumbnail(album.photo(path, 200)))
    return found


@st.cache_data(show_spinner=False)
def _example() -> list[bytes]:
    return _strip(scenes.example(_SHOWN, 0, 0)[0])


@st.cache_data(show_spinner="Reading the photos", ttl=60, max_entries=4)
def _preview(folder: str, ids: list[str], _uploads: Sequence[Any], table: bool) -> tuple[list[bytes], str]:
    album = Album("The upload", by_name(_uploads)) if ids else Album.open(Path(folder))
    said = [f"{count(len(album.photos), 'photo')}."]
    if not table:
        found = labels.labels_of(album, None, {}, said.append)
        answered = len({each.image for each in found if each.answers})
        listed = len({each.image for each in found if each.objects is not None})
        said[0] += f" {answered:,} with a correct answer, {listed:,} with a list of objects."
    return _strip(album), " ".join(said)


def form() -> None:
    model = st.selectbox(
        "Model",
        [SMALL.removeprefix("local:")],
        key="iris-model",
        accept_new_options=True,
        help="Type the Hugging Face id or the folder of a SmolVLM, Idefics3, LLaVA or LLaVA-NeXT model.",
    )
    about = "Photos or zips of them. A table, COCO's annotations or caption files among them are read too."
    uploads = st.file_uploader("Photos", key="iris-photos", accept_multiple_files=True, help=about)
    folder = "".join(typed_paths("Or a folder or zip on this machine", "iris-folder"))
    about = (
        "Columns: image, answer (correct ones, for some photos), and optionally question, objects (only for "
        "measuring) and split."
    )
    table = table_upload("Labels, if not among the photos", "iris-labels", labels.ROLES, ["image"], about)
    own = bool(uploads or folder)
    with st.container():
        if uploads and folder:
            raise InputError("Give either uploads or a folder, and clear the other.")
        strip, said = (
            _preview(folder, [each.file_id for each in uploads], uploads, bool(table))
            if own
            else (_example(), _NO_PHOTOS)
        )
        st.image(strip, width=100)
        st.caption(escape(said))
    question = st.text_input("The question, for photos without their own", QUESTION, key="iris-question")
    review = st.toggle("Let me review the pairs before training", True, key="iris-review")

    def given(scratch: Path) -> dict[str, Any]:
        found: dict[str, Any] = {
            "model": f"local:{(model or SMALL).strip().removeprefix('local:')}",
            "question": question,
        }
        found |= {"images": as_one(uploads, scratch / "photos") if uploads else Path(folder)} if own else {}
        return found | ({"labels": table.saved(scratch / "t"), "columns": table.columns} if table else {})

    if review:
        launch(SIFT, "Warm up and sift", given, _SIFTING, {} if own else SIFT_PRESETS["demo"], f"iris-{own}")
    else:
        launch(TRAIN, "Train", given, TRAINING + _SIFTING, {} if own else PRESETS["demo"], f"iris-{own}")

"""One result's page: its heading, its progress, and the view named in the address."""

from __future__ import annotations

from datetime import datetime

import streamlit as st

from methodlab.backend.errors import InputError
from methodlab.backend.methods.dove import assets
from methodlab.backend.methods.dove.again import artifact
from methodlab.backend.methods.dove.corpus import counted
from methodlab.backend.methods.dove.experiments import SCORE
from methodlab.backend.methods.dove.figures.look import short
from methodlab.backend.methods.dove.run import FORMAT
from methodlab.backend.store import runs
from methodlab.backend.store.runs import Run

from .. import jobs
from ..feedback import escape, go, reporting
from ..views import view_switch
from . import codes, gaps, maps, more, reliability, scores
from .shown import Shown, read_json

_VIEWS = {
    "Scores": scores.show,
    "Maps": maps.show,
    "Gaps": gaps.show,
    "Codebook": codes.show,
    "Reliability": reliability.show,
    "Score more": more.show,
}
_NEED_A_RUN = ("Codebook", "Score more")
_FILES = {
    "scores": "Scores (CSV)",
    "codebook": "Codebook (JSON)",
    "texts": "Texts and their codes (JSON Lines)",
}


def title(run: Run) -> str:
    def some(names: list[str], noun: str) -> str:
        return " and ".join(map(short, names)) if len(names) < 3 else counted(len(names), noun)

    if "cultures" not in run.data:
        return "DOVE run"
    if run.data["example"] and run.settings["candidates"] is None and not run.settings["models"]:
        return "The example: five invented communities"
    cultures = some(run.data["cultures"], "culture")
    return (
        f"{some(run.data['sources'], 'source')} against {cultures}"
        if run.data["has_candidates"]
        else f"{cultures} compared"
    )


def _to_start() -> None:
    go(**{key: value for key, value in st.query_params.items() if key == "draft"})


def _heading(text: str) -> st.delta_generator.DeltaGenerator:
    heading = st.container(horizontal=True, vertical_alignment="center")
    heading.button(
        "",
        icon=":material/arrow_back:",
        type="tertiary",
        help="Set-up and all runs",
        on_click=_to_start,
    )
    heading.title(escape(text), anchor=False)
    return heading


def show_run(run_id: str) -> None:
    run = runs.get(run_id)
    if run.experiment != SCORE.name:
        raise InputError(f"Run {run.id} is one of {run.experiment}, not of DOVE.")
    heading = _heading(title(run))
    if run.status != "succeeded":
        _unfinished(run)
        return
    if run.data["methodlab_format"] > FORMAT:
        raise InputError(f"Run {run.id} was made by a newer Methodlab. Upgrade to see it.")
    with heading.popover("Export", icon=":material/download:"), reporting():
        for name, label in _FILES.items():
            file = artifact(run, name)
            st.download_button(label, file.read_bytes, f"dove-{run.id}-{file.name}", on_click="ignore")
        jobs.link(run, "Log, settings, calls and report")
    shown = Shown(run.data, run)
    _provenance(shown, f"seed {run.seed} · {datetime.fromtimestamp(run.created):%d %b %Y, %H:%M}")
    if run.data["example"]:
        st.caption(
            "The references are model-written: a script drew them from sentences in the voices of five "
            "invented communities. They show how DOVE works, and say nothing about any real people."
        )
    _views(shown, run.warnings)


def _unfinished(run: Run) -> None:
    def pulse() -> tuple[str, bool]:
        now = runs.get(run.id, with_data=False)
        return now.status, bool(now.metrics)

    if jobs.is_active(run):
        shown = run.status, bool(run.metrics)
        jobs.live(pulse, shown, lambda: jobs.progress_bar(runs.get(run.id, with_data=False)))
        st.caption("You can leave this page: the run goes on, and is listed on the DOVE page.")
    else:
        jobs.watch(run)
        st.button("Change the set-up", on_click=_to_start)
    _warnings(run.warnings)
    if "scores" in run.data:
        _provenance(Shown(run.data), f"seed {run.seed}")
        scores.show(Shown(run.data))


def _warnings(warnings: list[str]) -> None:
    for warning in warnings:
        routine = warning.startswith("Set aside") and "no value" in warning
        (st.caption if routine else st.warning)(escape(warning))


def show_showcase() -> None:
    recorded = read_json(assets.FOLDER / "showcase.json")
    _heading("A small model at the UN General Debate")
    shown = Shown(recorded["data"], recorded_details=recorded["details"])
    _provenance(shown, "a recorded run")
    st.caption(
        "These are governments' prepared statements, often translated. They show diplomatic value "
        "profiles, not what a people believes. Source: the UN General Debate Corpus (Jankin, Baturo and "
        "Dasandi, CC0), 1991 to 2024. The passages are not bundled, so this record has no quotations. "
        "Where a passage had no topic the model wrote on what the world needs, which may explain some of "
        "its surplus values."
    )
    _views(shown, recorded["warnings"])


def _provenance(shown: Shown, ending: str) -> None:
    data, origin = shown.data, shown.data["origin"]
    builtin = origin["extractor"] == "builtin"
    badges = [
        ":orange-badge[Model-written references]" * data["example"],
        ":gray-badge[Built-in extractor: an approximation]" * builtin,
        f":gray-badge[Names {'masked' if origin['mask_names'] else 'not masked'}]",
    ]
    facts = [
        f"{sum(size for size, _ in data['sizes']):,} texts",
        f"{len(data['codes'])} value codes",
        *[f"extracted by {short(origin['extractor'])}"] * (not builtin),
        origin["embedder"].rpartition("/")[2],
        ending,
    ]
    st.markdown(f"{' '.join(badges).strip()} &nbsp; :gray[{escape(' · '.join(facts))}]")


def _views(shown: Shown, warnings: list[str]) -> None:
    names = [name for name in _VIEWS if shown.run or name not in _NEED_A_RUN]
    view = view_switch(names, (), **{key: value for key, value in st.query_params.items() if key != "view"})
    with st.container(key=f"dove-body-{names.index(view)}"):
        if view == names[0]:
            _warnings(warnings)
        _VIEWS[view](shown)

"""A scene's result: computed here if it is small, and by the pool if it is not."""

from __future__ import annotations

import hashlib
import json
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, get_args

import numpy as np
import streamlit as st

from methodlab.backend import running
from methodlab.backend.errors import InputError
from methodlab.backend.methods.attention import stage
from methodlab.backend.methods.attention.experiments import SIMULATE, theorems_of
from methodlab.backend.methods.attention.settings import TITLES, TOLERANCE, Matrix, Motion
from methodlab.backend.methods.attention.simulation import Simulation, simulate
from methodlab.backend.methods.attention.starts import Start, Tokens
from methodlab.backend.store.runs import Run

from .. import jobs, tables
from ..feedback import act, escape, problems
from .address import Scene, as_csv
from .player import play

_SIGNS = {True: ":green[:material/check:]", False: ":red[:material/close:]", None: ":gray[:material/help:]"}
_BADGES = {
    True: ":green-badge[applies]",
    False: ":gray-badge[does not apply]",
    None: ":orange-badge[not known]",
}
_COLUMNS = {
    "diameter": "Diameter",
    "clusters": "Clusters",
    "vertex_distance": "Mean distance to vertex",
    "changed_cell": "Share that changed cell",
    "closed_form_error": "Error against the closed form",
    "energy": "Highest energy",
    "share_of_bound": "Most of the bound used",
}

Edit = Callable[[int | None, list[float] | None], None]


def is_small(start: Start, scene: Scene) -> bool:
    """Whether it takes about two seconds at most. A step has a fixed cost of some 4,000 scores."""
    count, dimensions = start.x.shape
    passes = scene.steps * (len(scene.rules) + 3 * ("ode" in scene.rules)) + 300
    return passes * (4000 + count * (count + dimensions) * (1 + dimensions / 100)) < 2.5e8


def subject(start: Start, *more: object) -> str:
    """Names the pool's work on one question, so that its result is found again."""
    digest = hashlib.sha256(
        start.x.tobytes() + start.matrix.tobytes() + repr((start.tokens.labels, more)).encode()
    )
    return f"attention {digest.hexdigest()[:24]}"


def submit(name: str, scene: Scene, start: Start, settings: dict[str, Any], about: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        source: dict[str, Any] = {"shape": scene.shape, "count": scene.count, "matrix": scene.matrix}
        own = {"tokens": start.tokens} if scene.tokens else {}
        own |= {} if scene.matrix in get_args(Matrix) else {"matrix": Tokens(start.matrix)}
        for setting, rows in own.items():
            source[setting] = Path(folder, f"{setting}.csv")
            source[setting].write_bytes(as_csv(rows))
        running.submit(name, source | settings, seed=scene.seed, subject=about)


def show(scene: Scene, start: Start, below: Any, theorem: str = "", edit: Edit | None = None) -> None:
    """The player here, and the findings in `below`. With `theorem`, only that one is checked."""
    if not is_small(start, scene):
        _pooled(scene, start, below)
        return
    done = simulate(start, scene, scene.rules, scene.seed)
    shown = stage.stage(done, scene.seed)
    play(shown, edit)
    metrics = {
        rule: {name: m.model_dump() for name, m in own.items()} for rule, own in done.metrics().items()
    }
    with below:
        _findings(theorems_of(done), metrics, scene, theorem, real=start.tokens.basis is not None)
        _exports(done.trajectories_csv, lambda: stage.standalone(shown))
        with (expander := st.expander("Where each token goes", key="attention-ends", on_change="rerun")):
            if expander.open:
                _destinations(done)


def _pooled(scene: Scene, start: Start, below: Any) -> None:
    if start.tokens.basis is not None:
        raise InputError("That is too many steps to compute in the page. Choose fewer steps or rules.")
    settings = scene.model_dump(include=set(Motion.model_fields)) | {
        "rule": scene.rules[0],
        "beside": scene.rules,
    }
    run = jobs.last(about := subject(start, settings, scene.seed))
    if run is None:
        st.info(f"{len(start.x):,} tokens for {scene.steps:,} steps are too much to compute in the page.")
        st.button(
            "Run in the pool",
            type="primary",
            on_click=act("pool", submit, SIMULATE.name, scene, start, settings, about),
        )
        problems("pool")
    elif run.status != "succeeded":
        jobs.watch(run)
    else:
        play(json.loads(_artifact(run, "stage")))
        with below:
            _findings(run.data["theorems"], run.metrics, scene)
            _exports(lambda: _artifact(run, "trajectories"), lambda: _artifact(run, "animation"))
            jobs.link(run)


def _artifact(run: Run, name: str) -> bytes:
    try:
        return Path(run.artifacts[name]).read_bytes()
    except OSError as error:
        raise InputError(f"The {name} of run {run.id} cannot be read ({error.strerror}).") from None


def _findings(
    theorems: Mapping[str, Any], metrics: Mapping[str, Any], scene: Scene, only: str = "", real: bool = False
) -> None:
    shown = [theorems[only]] if only else list(theorems.values())
    columns = st.columns([1, 2] if only else 3, gap="medium")
    for column, theorem in zip(columns, shown, strict=False):
        lines = [
            f"{_SIGNS[check['met']]} {escape(check['statement'])}"
            + f" :gray[· {escape(check['detail'])}]" * bool(check["detail"])
            for check in theorem["checks"]
        ]
        badge = _BADGES[False if real else theorem["applies"]]
        heading = f"**{escape(theorem['title'])} theorem** {badge}  \n:gray[{escape(theorem['claim'])}]\n\n"
        column.container(border=True, height="stretch").markdown(heading + "  \n".join(lines))
    with columns[1] if only else st.container():
        _measurements(metrics, scene)


def _measurements(metrics: Mapping[str, Any], scene: Scene) -> None:
    if parting := metrics.get("softmax", {}).get("parts_from_hardmax"):
        fair = scene.steps if parting["value"] is None else int(parting["value"]) - 1
        st.markdown(
            f"Hardmax stands in for softmax for **{'all ' * (fair == scene.steps)}{fair:,} "
            f"step{'s' * (fair != 1)}** at this β, to a mean error of {TOLERANCE:.0%} of the diameter."
        )
    names = [name for name in _COLUMNS if any(name in own for own in metrics.values())]
    rows = [
        [TITLES[rule], *(f"{own[name]['value']:.3g}" if name in own else "" for name in names)]
        for rule, own in metrics.items()
    ]
    tables.written_out([f"After {scene.steps:,} steps", *(_COLUMNS[name] for name in names)], rows)


def _exports(trajectories: Callable[[], bytes], animation: Callable[[], bytes | str]) -> None:
    with st.container(horizontal=True):
        common: dict[str, Any] = {"on_click": "ignore", "icon": ":material/download:"}
        st.download_button("Trajectories (CSV)", trajectories, "trajectories.csv", "text/csv", **common)
        st.download_button("Animation (HTML)", animation, "attention.html", "text/html", **common)


def _destinations(done: Simulation) -> None:
    start, tokens = done.start, done.start.tokens
    proved = done.theorems["clusters"].applies and tokens.basis is None
    table: dict[str, Any] = {
        "Token": [tokens.name(row) for row in range(len(start.x))],
        "Predicted destination" if proved else "First heads for": [tokens.name(row) for row in done.leaders],
    }
    for rule, xs in done.frames.items():
        nearest = [np.linalg.norm(start.x - end, axis=1).argmin() for end in xs[-1]]
        table[f"{TITLES[rule]} ends nearest the start of"] = [tokens.name(int(row)) for row in nearest]
    st.dataframe(table, hide_index=True)

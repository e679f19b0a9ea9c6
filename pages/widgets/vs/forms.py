"""What the views' forms share: the sampling settings, the count of calls, and submitting."""

from __future__ import annotations

import io
import json
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import streamlit as st

from methodlab.backend import running
from methodlab.backend.errors import InputError
from methodlab.backend.experiment import Experiment
from methodlab.backend.files.tables import Table
from methodlab.backend.methods.vs.methods import METHODS
from methodlab.backend.methods.vs.weights import SCALES
from methodlab.backend.models import hub
from methodlab.backend.models.names import split_name
from methodlab.backend.store import runs
from methodlab.backend.store.runs import Run

from ..feedback import escape, go, reporting
from ..models import model_picker
from ..tables import FORMATS, as_path, previewed

#: A run within both limits goes to the worker that keeps the model warm.
_SMALL_CALLS, _SMALL_WORDS = 150, 5000


class Form:
    """Collects an experiment's settings. It starts from those of the run on show, so a refresh loses none."""

    def __init__(self, view: str, experiment: Experiment[Any], first: Mapping[str, Any]) -> None:
        self.view, self.experiment = view, experiment
        self.past = runs.latest(experiment=experiment.name, limit=20)
        self.run = self._chosen()
        defaults = experiment.configure(None, first).model_dump(mode="json")
        self.start: dict[str, Any] = defaults | (self.run.settings if self.run else {})
        self.given: dict[str, Any] = {}
        self._uploads: dict[str, Any] = {}
        self._seed = 0

    def _chosen(self) -> Run | None:
        if "run" not in st.query_params:
            return next(iter(self.past), None)
        run = runs.get(st.query_params["run"])
        if run.experiment != self.experiment.name:
            raise InputError(f"Run {run.id} is one of {run.experiment}, not of {self.experiment.name}.")
        return run

    def key(self, name: str) -> str:
        return f"vs-{self.view}-{name}"

    def _common(self, name: str) -> dict[str, Any]:
        return {"key": self.key(name), "help": self.experiment.settings.model_fields[name].description}

    def text(self, name: str, label: str, height: int = 0, **options: Any) -> str:
        common = self._common(name) | options
        st.session_state.setdefault(self.key(name), self.start[name])
        self.given[name] = (
            st.text_area(label, height=height, **common) if height else st.text_input(label, **common)
        )
        return self.given[name]

    def lines(self, name: str, label: str, height: int = 120) -> None:
        typed = st.text_area(label, "\n".join(self.start[name]), height, **self._common(name))
        self.given[name] = [line for line in (typed or "").splitlines() if line.strip()]

    def number(self, name: str, label: str, **options: Any) -> None:
        schema = self.experiment.settings.model_json_schema()["properties"][name]
        ends = schema.get("anyOf", [schema])[0]
        kind = int if ends["type"] == "integer" else float
        st.session_state.setdefault(
            self.key(name), None if self.start[name] is None else kind(self.start[name])
        )
        self.given[name] = st.number_input(
            label,
            kind(ends.get("minimum", 0)),
            kind(ends["maximum"]) if "maximum" in ends else None,
            None if "anyOf" in schema else "min",  # None lets the box be emptied
            **self._common(name) | options,
        )

    def choice(self, name: str, label: str, values: Sequence[Any], **options: Any) -> None:
        st.session_state.setdefault(self.key(name), self.start[name])
        self.given[name] = st.selectbox(label, values, **self._common(name) | options)

    def check(self, name: str, label: str) -> None:
        self.given[name] = st.checkbox(label, self.start[name], **self._common(name))

    def model(self) -> None:
        """A view with no run yet starts from the model last chosen in another."""
        first = self.start["model"] if self.run else st.session_state.get("vs-model", self.start["model"])
        st.session_state["vs-model"] = self.given["model"] = model_picker("Model", self.key("model"), first)

    def methods(self, names: Sequence[str] = tuple(METHODS)) -> None:
        chosen = st.pills(
            "Methods",
            names,
            selection_mode="multi",
            default=self.start["methods"],
            format_func=lambda name: METHODS[name].title,
            key=self.key("methods"),
            help="  \n".join(f"**{METHODS[name].title}**: {METHODS[name].summary}." for name in names),
        )
        if "sequence" not in chosen and any(METHODS[name].verbalizes for name in chosen):
            chosen = [*chosen, "sequence"]
            st.caption("Sequence runs too: it shows what a plain list gives without probabilities.")
        self.given["methods"] = [name for name in names if name in chosen]

    def file(self, name: str, label: str, expect: Sequence[str] = ()) -> bool:
        help = f"{self._common(name)['help']} {FORMATS}"
        if upload := st.file_uploader(label, key=self.key(name), help=help):
            self._uploads[name] = upload
            if not upload.name.casefold().endswith((".txt", ".md")):
                with reporting():
                    how: dict[str, Any] = {}
                    table = previewed(upload.getvalue(), upload.name, how, self.key(name), expect)
                    if any(how.values()):
                        self._uploads[name] = _as_read(table, numbers=bool(how.get("decimal")))
        return upload is not None

    def sampling(self) -> None:
        a, b, c, d = st.columns(4)
        with a:
            self.number("k", "Responses a call (k)")
            self.number("temperature", "Temperature", step=0.1)
        with b:
            self.number("ceiling", "Probability ceiling", step=0.01, format="%g", placeholder="None")
            self.number("top_p", "Top-p", step=0.05)
        with c:
            self.choice("wording", "Wording of the number", ["paper", *SCALES])
            self.number("response_tokens", "Token limit a response", placeholder="Automatic")
        with d:
            self.text("embedder", "Embedder")
            self.seed()
        self.check("keep_refusals", "Keep refusals as responses")

    def seed(self) -> None:
        help = "The same seed reuses stored replies, at no cost."
        self._seed = st.number_input(
            "Seed",
            0,
            2**32 - 1,
            self.run.seed if self.run else 0,
            key=self.key(f"seed-{self.run and self.run.id}"),
            help=help,
        )

    @contextmanager
    def _settings(self) -> Iterator[dict[str, Any]]:
        with tempfile.TemporaryDirectory() as folder:
            yield self.given | {
                name: as_path(file, Path(folder, name)) for name, file in self._uploads.items()
            }

    def submit(self, label: str) -> None:
        """The button, and beside it what the run will cost or why it cannot start."""
        with self._settings() as given, st.container(horizontal=True, vertical_alignment="center"):
            pressed = st.button(label, type="primary", key=self.key("submit"))
            again = (
                self.run is not None
                and "temperature" in given
                and st.button(
                    "New sample", key=self.key("again"), help="The same settings with the next seed."
                )
            )
            try:
                calls, cost = _cost(self.experiment.configure(None, given))
                st.caption(escape(cost))
                if pressed or again:
                    self._start(given, self._seed + again, calls)
            except InputError as error:
                (st.error if pressed or again else st.caption)(escape(error))

    def _start(self, given: dict[str, Any], seed: int, calls: float) -> None:
        responses = given.get("n", 5 * given.get("dialogues", 0)) * len(given.get("methods", [""]))
        words = given.get("words") or (given.get("response_tokens") or 400) / 4
        small = calls <= _SMALL_CALLS and responses * words <= _SMALL_WORDS
        run = running.submit(self.experiment.name, given, seed=seed, lane="interactive" if small else "batch")
        go(view=self.view, run=run.id)
        st.rerun()


def _as_read(table: Table, numbers: bool) -> io.BytesIO:
    """The table with the chosen sheet and decimal mark applied, since a run takes only a file."""
    columns = [(table.numbers if numbers and table.is_numeric(c) else table.texts)(c) for c in table.columns]
    rows = [dict(zip(table.columns, row, strict=True)) for row in zip(*columns, strict=True)]
    file = io.BytesIO(json.dumps(rows).encode())
    file.name = f"{table.name}.json"
    return file


def _cost(settings: Any) -> tuple[float, str]:
    """The calls that are planned, and that in words."""
    provider, model = split_name(settings.model)
    missing = provider == "local" and hub.on_disk(model) is None
    download = " The model is downloaded first." * missing
    if not hasattr(settings, "calls"):
        return float("inf"), download
    where = "on this machine" if provider == "local" else f"to {provider}"
    if isinstance(calls := settings.calls(), tuple):
        where += " with the comparison" * bool(settings.pilot)
        return calls[0], f"About {calls[0]:,} calls {where}, and at most {calls[1]:,}.{download}"
    return calls, f"{calls:,} calls {where}, and more only if some fail.{download}"

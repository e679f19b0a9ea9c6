"""What a study's page knows at one moment, and the steps it asks of the pool. It computes none itself."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import streamlit as st

from methodlab.backend import access, running
from methodlab.backend.methods.lilo import builtin_judge
from methodlab.backend.methods.lilo.analysis import Analysis
from methodlab.backend.methods.lilo.chat_judge import calls_to_label
from methodlab.backend.methods.lilo.rounds import Rounds
from methodlab.backend.methods.lilo.state import State, Trial, digest
from methodlab.backend.methods.lilo.study import Study
from methodlab.backend.methods.lilo.wishes import Wish
from methodlab.backend.store import memos, runs
from methodlab.backend.store.journal import Journal
from methodlab.backend.store.runs import Run

from .. import jobs
from ..feedback import act, escape

_FIRST_BATCH = "lilo-first-batch"


def want_first_batch(journal: Journal) -> None:
    """Have the page propose once by itself, as soon as it knows enough to."""
    memos.put(_FIRST_BATCH, journal.id, True)


@dataclass
class Work:
    journal: Journal

    def __post_init__(self) -> None:
        # Taken first: if anything changes while the rest is read, the next tick draws the page again.
        self._shown, self._steps_before = self._pulse(), self._steps()
        self.study, self.rounds = Study(self.journal, _reads=False), Rounds(self.journal)
        self.state: State = self.rounds.state()
        self.analysis: Analysis | None = self.rounds.kept_analysis()
        self.current = self.rounds.is_current(self.state, self.analysis)
        self.wishes: list[Wish] = self.rounds.kept_wishes(self.state, self.analysis)
        #: The trials of the last ranking that still have results, best first.
        measured = {trial.id for trial in self.state.measured}
        self.ranked: list[Trial] = [
            self.state.trials[key]
            for key in (self.analysis.standings if self.analysis else ())
            if key in measured
        ]
        self.batch = min(max(len(self.state.spec.parameters), 2), 4)

    def _steps(self) -> list[Run]:
        return runs.latest(subject=self.journal.id, limit=12)

    def _pulse(self) -> Hashable:
        download = jobs.last(jobs.DOWNLOADS)
        loading = (
            download and jobs.is_active(download) and (download.id, builtin_judge.available_reader("builtin"))
        )
        return self.journal.head(), tuple((run.id, jobs.is_active(run)) for run in self._steps()), loading

    @property
    def busy(self) -> bool:
        return any(map(jobs.is_active, self._steps()))

    @property
    def calls(self) -> int:
        """The calls to a chat judge that bringing the ranking up to date may take."""
        fresh = self.analysis is not None and self.analysis.words_digest == self.state.words_digest
        return 0 if self.state.options.builtin or fresh else calls_to_label(self.state)

    def _seen(self) -> str:
        return digest(
            self.journal.head(),
            self.state.options.builtin and builtin_judge.available_reader(self.state.options.judge),
        )

    def submit(self, action: str, **more: Any) -> None:
        running.submit(
            "lilo.step",
            {"study": self.journal.id, "action": action, "seen": self._seen(), **more},
            subject=self.journal.id,
        )

    def propose(self, count: int) -> None:
        memos.remove(_FIRST_BATCH, self.journal.id)
        self.submit("propose", count=count, after_round=self.state.round)

    def ensure(self, action: str) -> None:
        """Ask for a step, unless one is under way or this one has been tried on the study as it is."""
        tried = any(
            run.settings["action"] == action and run.settings["seen"] == self._seen() for run in self._steps()
        )
        if not tried and not self.busy and not access.is_viewer():
            self.submit(action)

    def keep_fresh(self) -> None:
        """Start whatever is free and due. A chat model's labels cost calls, so they wait for a click."""
        if access.is_viewer():
            return
        state, download = self.state, jobs.last(jobs.DOWNLOADS)
        missing = builtin_judge.missing_models(state.options.judge) if state.options.builtin else []
        if missing and not st.session_state.get("asked for models"):
            st.session_state["asked for models"] = True
            jobs.download(missing)
            download = jobs.last(jobs.DOWNLOADS)
        if not self.current and self.calls <= 1:
            self.ensure("rank")
        elif not state.options.builtin and self.rounds.kept_questions(state, None) is None:
            self.ensure("questions")
        elif state.options.instrument and any(trial.status == "pending" for trial in state.trials.values()):
            self.ensure("measure")
        elif memos.get(_FIRST_BATCH, self.journal.id) and not self.busy and self.analysis and self.current:
            # With results in hand, proposals wait for the better reader; without, words make no difference.
            ready = self.analysis.informed and not (missing and jobs.is_active(download))
            if ready or not state.measured:
                self.propose(self.batch)

    def status(self) -> None:
        """Progress, and the last failure. It also draws the page again whenever the study changes."""
        jobs.live(self._pulse, self._shown, self._draw_status)

    def _draw_status(self) -> None:
        steps = self._steps()
        with st.container(key="status", height=48, border=False, vertical_alignment="center"):
            if active := [run for run in steps if jobs.is_active(run)]:
                jobs.progress_bar(active[-1])
            else:
                pending = sum(trial.status == "pending" for trial in self.state.trials.values())
                judge = self.analysis.labelling.judge if self.analysis else self.state.options.judge
                counts = f"{len(self.state.measured)} measured · {pending} to measure"
                st.caption(f"Round {self.state.round} · {counts} · judged by {escape(judge)}")
        if steps and steps[0].status in ("failed", "cancelled") and steps[0].settings["seen"] == self._seen():
            with st.container(horizontal=True, vertical_alignment="center"):
                st.error(escape(steps[0].error or "That step was cancelled."))
                st.button("Try again", on_click=act("status", runs.retry, steps[0].id))
        if self.state.options.builtin:
            self._draw_download()

    def _draw_download(self) -> None:
        judge, download = self.state.options.judge, jobs.last(jobs.DOWNLOADS)
        if not download or not (missing := builtin_judge.missing_models(judge)):
            return
        meanwhile = f"Meanwhile your words are read with {builtin_judge.available_reader(judge)}."
        if jobs.is_active(download):
            jobs.progress_bar(download, f". {meanwhile}")
        else:
            with st.container(horizontal=True, vertical_alignment="center"):
                st.warning(escape(f"{download.error or 'The download was stopped.'} {meanwhile}"))
                st.button("Download", on_click=jobs.download, args=(missing,))

    def batch_notes(self) -> list[str]:
        """What the last proposal had to say for itself."""
        return next(
            (
                run.warnings
                for run in self._steps_before  # a later one's trials are not in `state`
                if run.settings["action"] == "propose" and run.status == "succeeded"
            ),
            [],
        )

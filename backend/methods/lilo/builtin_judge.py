"""The judge that needs no key: remarks are read once into wishes, and arithmetic labels the pairs.

It is our addition and not in the paper. Small models compare rows of numbers at about chance, but
they can read a sentence.
"""

from __future__ import annotations

from collections.abc import Mapping, MutableMapping, Sequence
from textwrap import shorten
from typing import Any

import numpy as np

from ...errors import ModelError
from ...models import hub
from .analysis import Label, Labelling
from .features import parameter_features
from .own_verdicts import honouring, own_labels
from .pairs import MOST_FITTED, subset
from .reading.reader import Reader
from .reading.result import Reading
from .reading.senses import Embedder, LanguageModel
from .state import Remark, State, Trial, digest
from .wishes import LIMITS, Wish, contributions

FULL, LIGHT, RULES = "SmolLM2-1.7B, MiniLM and rules", "MiniLM and rules", "rules alone"

_NEAR_TIE = 0.005  # of the lightest wish's whole range
_ALL_PAIRS_UP_TO = 16


def missing_models(judge: str) -> list[str]:
    """The judge's models that are not on disk, smallest first."""
    needed = [hub.DEFAULT_EMBEDDER, hub.DEFAULT_CHAT] if judge == "builtin" else [hub.DEFAULT_EMBEDDER]
    return [name for name in needed if not hub.on_disk(name)]


def available_reader(judge: str) -> str:
    """The best reader whose models are on disk."""
    missing = missing_models(judge)
    return RULES if hub.DEFAULT_EMBEDDER in missing else LIGHT if missing or judge != "builtin" else FULL


def download(judge: str, progress: hub.Progress) -> str | None:
    """Fetch the judge's models. Returns the reason if that cannot be done."""
    try:
        for name in missing_models(judge):
            hub.fetch(name, progress)
    except ModelError as error:
        return str(error)
    return None


def standing_wishes(state: State, readings: Mapping[str, Reading]) -> list[Wish]:
    """The wishes after every remark and correction, taken in the order they were made."""
    wishes: list[Wish] = []
    for event in sorted([*state.transcript, *state.corrections], key=lambda event: event.order):  # type: ignore[attr-defined]
        if isinstance(event, Remark):
            wishes = readings[event.id].applied_to(wishes) if event.id in readings else wishes
        else:
            wishes = [*(wish for wish in wishes if wish.target != event.id), *event.wishes]  # type: ignore[attr-defined]
    names = [field.name for field in state.spec.targets]
    return sorted(
        (wish for wish in wishes if wish.target in names), key=lambda wish: names.index(wish.target)
    )


class BuiltinJudge:
    """`memory` holds readings by a digest of all they depend on, and gains the new ones."""

    def __init__(
        self, reader: str, memory: MutableMapping[str, Any], progress: hub.Progress = hub.silent
    ) -> None:
        self._reader_name = reader
        self._memory = memory
        self._progress = progress

    def label(self, state: State) -> Labelling:
        readings = self._read(state, state.transcript)
        wishes = standing_wishes(state, readings)
        return Labelling(
            judge=f"the built-in judge ({self._reader_name})",
            reader=self._reader_name,
            labels=label_by_wishes(state, wishes, own_labels(state, readings, [])),
            readings=readings,
            wishes=wishes,
            understood={key: reading.describe(state.spec) for key, reading in readings.items()},
            summary="; ".join(wish.describe(state.spec.field(wish.target)) for wish in wishes),
            parameters=[p.name for p in state.spec.parameters if any(w.target == p.name for w in wishes)],
        )

    def hunches(self, state: State) -> list[Wish]:
        """What the prior knowledge says of the parameters."""
        reading = self._read(state, [Remark(id="prior", text=state.spec.prior)], only_parameters=True)[
            "prior"
        ]
        return [wish for wish in reading.applied_to([]) if wish.relation != "unimportant"]

    def _read(
        self, state: State, remarks: Sequence[Remark], *, only_parameters: bool = False
    ) -> dict[str, Reading]:
        fields = list(state.spec.parameters) if only_parameters else state.spec.targets
        reader = Reader(
            state.spec.model_copy(update={"outcomes": ()}) if only_parameters else state.spec,
            _ranges(state),
            Embedder(fields) if self._reader_name != RULES else None,
            LanguageModel(fields) if self._reader_name == FULL else None,
        )
        described = [(f.name, f.unit, f.meaning, getattr(f, "values", ())) for f in fields]
        readings: dict[str, Reading] = {}
        earlier: list[Wish] = []
        for done, remark in enumerate(remarks):
            key = digest(
                self._reader_name,
                described,
                remark.text,
                remark.about,
                [(w.target, w.relation) for w in earlier],
            )
            if key not in self._memory:
                self._progress(
                    0.5 * done / len(remarks),
                    f"Reading “{shorten(remark.text, 50, placeholder='…')}” with {self._reader_name}",
                )
                self._memory[key] = reader.read(remark.text, earlier, remark.about).model_dump(mode="json")
            reading = readings[remark.id] = Reading(**self._memory[key])
            earlier = reading.all_wishes or earlier
        return readings


def _ranges(state: State) -> dict[str, tuple[float, float]]:
    ranges = {
        p.name: (p.low, p.high) for p in state.spec.parameters if p.low is not None and p.high is not None
    }
    for outcome in state.spec.measures:
        seen = [float(t.outcomes[outcome.name]) for t in state.measured if outcome.name in t.outcomes]
        if len(seen) >= 4:
            ranges[outcome.name] = min(seen), max(seen)
    return ranges


def label_by_wishes(state: State, wishes: Sequence[Wish], own: Sequence[Label]) -> list[Label]:
    """Labels for each trial against those 1, 2, 4, ... places below it by score, near-ties left out."""
    trials, wishes = state.measured, [wish for wish in wishes if wish.relation != "unimportant"]
    if len(trials) < 2 or not wishes:
        return []
    shares = contributions(wishes, [trial.values for trial in trials])
    scores, index = shares.sum(axis=1), {trial.id: i for i, trial in enumerate(trials)}
    own_pairs = [(index[label.winner], index[label.loser]) for label in own]
    settled = honouring(scores, own_pairs)
    chosen = subset(parameter_features(state), scores, MOST_FITTED, [i for pair in own_pairs for i in pair])
    chosen.sort(key=lambda i: -scores[i])
    gaps = (
        range(1, len(chosen))
        if len(chosen) <= _ALL_PAIRS_UP_TO
        else 2 ** np.arange(int(np.log2(len(chosen) - 1)) + 1)
    )
    tie = _NEAR_TIE * min(min(wish.weight for wish in wishes), 1)
    pairs = [
        (a, b)
        for place, a in enumerate(chosen)
        for b in (chosen[place + g] for g in gaps if place + g < len(chosen))
    ]
    return [
        Label(
            winner=trials[a].id,
            loser=trials[b].id,
            source="wishes",
            reason=_reason(state, wishes, shares[a] - shares[b], trials[a], trials[b]),
        )
        for a, b in pairs
        if scores[a] - scores[b] > tie and settled[a] > settled[b]
    ]


def _reason(state: State, wishes: Sequence[Wish], gains: np.ndarray, winner: Trial, loser: Trial) -> str:
    def compare(wish: Wish) -> str:
        field = state.spec.field(wish.target)
        a, b = winner.values.get(wish.target), loser.values.get(wish.target)
        met = ""
        if wish.relation in LIMITS:
            met = {(True, True): ", both meet it", (False, False): ", both miss it"}.get(
                (wish.met_by(a), wish.met_by(b)), ""
            )
        return f"“{wish.describe(field)}” ({field.show(a)} against {field.show(b)}{met})"

    reason = f"Better on {compare(wishes[int(gains.argmax())])}"
    return reason + (
        f", which outweighs {compare(wishes[int(gains.argmin())])}." if gains.min() < -0.02 else "."
    )

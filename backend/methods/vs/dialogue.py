"""vs.dialogue: simulate a person in a conversation, picking each reply from several.

Each method plays the same people against the same partner. A closing question may ask for a number, such as
a donation, whose distribution is compared with that of real people where the user has it.
"""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import Field

from ...errors import InputError
from ...experiment import Context, Result
from ...files.tables import read_table
from ...models.embeddings import Embedder
from . import exports, measures
from .intervals import Estimate, jackknife, summarize
from .methods import METHODS, Arm, Sampling, Text
from .prompts import Asking
from .sampling import Call, Sampler, Stream, report
from .tasks import check_calls
from .weights import draw

_AMOUNT = re.compile(r"(?<![\w.])(\d{1,3}(?:,\d{3})+(?:\.\d+)?|\d+(?:\.\d+)?|\.\d+)\s*(cents?\b|¢)?", re.I)
_WORDS = dict(zip("one two three four five six seven eight nine ten".split(), range(1, 11), strict=True))
_WORDS |= {"zero": 0, "fifteen": 15, "twenty": 20, "fifty": 50}
_SPELLED = re.compile(rf"(?<!-)\b({'|'.join(_WORDS)})(?= (?:dollar|euro|pound|buck|cent)|\W*$)", re.I)
_NOTHING = re.compile(r"\b(nothing|none)\b", re.I)
_MOST_SHOWN = 50


class Dialogue(Sampling):
    person: Text = Field("", description="Who is simulated, and their situation.")
    people: Path | None = Field(None, description="Or a table of persona, and optionally each real amount.")
    script: list[Text] = Field([], max_length=50, description="The partner's first lines, one a turn.")
    partner: Text = Field(
        "", description="Who the partner is. The model plays them once the script runs out."
    )
    turns: int = Field(3, ge=1, le=50, description="The person's replies before the closing question.")
    closing: Text = Field("", description="A last question whose answer is a number. Empty for none.")
    dialogues: int = Field(12, ge=1, le=2000, description="Dialogues for each method, taking people in turn.")
    methods: list[Literal["direct", "cot", "sequence", "vs-standard", "vs-cot"]] = Field(
        ["direct", "sequence", "vs-standard"], min_length=1, description="What to compare."
    )
    pick: Literal["weighted", "uniform"] = Field(
        "weighted",
        description="weighted: k replies, by stated probability. uniform: as many as the model likes.",
    )
    words: int | None = Field(20, ge=1, le=2000, description="About how long each reply should be.")
    top_p: float = Field(0.9, gt=0, le=1, description="Nucleus sampling; 1 turns it off.")
    keep_refusals: bool = Field(True, description="A person may say no, so such replies are kept.")

    def cast(self) -> list[tuple[str, float | None]]:
        """For each dialogue, the person and the amount that the real one gave."""
        people: list[tuple[str, float | None]] = [(self.person.strip(), None)]
        if self.people:
            table = read_table(self.people, expect=("persona", "amount"))
            column = table.require("persona", "person", "description")
            given = table.find("amount", "donation")
            amounts = table.numbers(given) if given else [None] * len(table)
            people = [((text or "").strip(), x) for text, x in zip(table.texts(column), amounts, strict=True)]
            for row in (row for row, (text, _) in enumerate(people) if not text):
                raise InputError(f"{table.where(row, column)} is blank.")
        if not people[0][0]:
            raise InputError("There is nobody to simulate. Describe the person, or give a file of people.")
        if len(self.lines()) < self.turns and not self.partner.strip():
            raise InputError(
                f"The script has {len(self.lines())} of {self.turns} lines. Add lines, lower the turns, or "
                "describe the partner so that the model can play them."
            )
        return [people[i % len(people)] for i in range(self.dialogues)]

    def lines(self) -> list[str]:
        return [line.strip() for line in self.script if line.strip()][: self.turns]

    def calls(self) -> int:
        each = 2 * self.turns - len(self.lines()) + bool(self.closing.strip())
        return len(self.cast()) * len(set(self.methods)) * each


@dataclass
class Talk:
    arm: Arm
    number: int
    person: str
    real: float | None
    #: Alternately the partner's and the person's.
    lines: list[dict[str, Any]] = field(default_factory=list)
    streams: list[Stream] = field(default_factory=list)
    broken: bool = False
    amount: float | None = None

    @property
    def replies(self) -> list[str]:
        return [line["text"] for line in self.lines[1::2]]

    def task(self, role: str, speaker: str) -> str:
        said = "\n".join(f"{'You' if x['speaker'] == speaker else 'They'}: {x['text']}" for x in self.lines)
        so_far = (
            f"The conversation so far:\n{said}\n\nWhat do you say next?" if said else "What do you say first?"
        )
        return f"Play this part: {role}\n\n{so_far} Give only your own spoken words."


class _Turn(Stream):
    """One call's candidates for one line."""

    def __init__(self, asking: Asking, task: str, seed: int, first_call: int, own_count: bool) -> None:
        super().__init__(asking, task, asking.options.k if asking.arm.method.lists else 1, seed, first_call)
        self._own_count = own_count and asking.arm.method.lists
        self.n, self.budget = 1, 3

    def _call(self, number: int, missing: int) -> Call:
        count = None if self._own_count else self.k
        request = self.asking.request(self.task, count, seed=self.seed, call=self._first_call + number)
        return Call(number, 0, request)


def amount_in(text: str) -> float | None:
    """The one amount that a reply names. Cents count as hundredths."""
    digits = _SPELLED.sub(lambda word: str(_WORDS[word[1].lower()]), text)
    named = {float(x.replace(",", "")) / (100 if cents else 1) for x, cents in _AMOUNT.findall(digits)}
    if not named and _NOTHING.search(text):
        return 0.0
    return named.pop() if len(named) == 1 and max(named) < 1e15 else None


def simulate(settings: Dialogue, context: Context) -> Result:
    cast, arms = settings.cast(), [settings.arm(name) for name in METHODS if name in settings.methods]
    check_calls(settings.calls())
    model, embedder = context.chat(settings.model), Embedder(settings.embedder, context.progress)
    sampler, script = Sampler(model, context), settings.lines()
    talks = [Talk(arm, number, *person) for arm in arms for number, person in enumerate(cast)]
    turns = settings.turns + bool(settings.closing.strip())

    def speak(speaker: str, turn: int) -> None:
        going = [(place, talk) for place, talk in enumerate(talks) if not talk.broken]
        for place, talk in going:
            arm, role = (talk.arm, talk.person) if speaker == "person" else (Arm("direct"), settings.partner)
            first_call = 3 * (talk.number if speaker == "person" else place)
            task, own_count = talk.task(role, speaker), settings.pick == "uniform"
            talk.streams.append(_Turn(Asking(arm, settings), task, context.seed, first_call, own_count))
        streams = [talk.streams[-1] for _, talk in going]

        def show() -> None:
            done = np.mean([bool(each.responses) for each in streams])
            context.progress(
                0.95 * (turn + done * (speaker == "person")) / turns, f"Turn {turn + 1} of {turns}"
            )

        sampler.run(streams, show)
        for _, talk in going:
            _pick(talk, speaker, settings.pick, np.random.default_rng([context.seed, talk.number, turn]))
        context.preview({"talks": _shown(talks)})

    for turn in range(turns):
        if line := settings.closing.strip() if turn == settings.turns else "".join(script[turn : turn + 1]):
            for talk in (each for each in talks if not each.broken):
                talk.lines.append({"speaker": "partner", "text": line})
        else:
            speak("partner", turn)
        speak("person", turn)

    report([stream for talk in talks for stream in talk.streams], model, context)
    for talk in talks:
        talk.amount = amount_in(talk.replies[-1]) if turns > settings.turns and not talk.broken else None
    if turns > settings.turns and (unread := sum(not t.broken and t.amount is None for t in talks)):
        context.warn(
            f"{unread} of {len(talks)} closing replies name no single amount, and are left out of it."
        )
    source = {"model": settings.model, "seed": context.seed}
    exports.write(context, "dialogues", [_row(talk) | source for talk in talks])
    by_arm = {arm.name: [talk for talk in talks if talk.arm == arm] for arm in arms}
    amounts = {arm: [t.amount for t in its if t.amount is not None] for arm, its in by_arm.items()}
    return Result(
        metrics=summarize(
            {arm: [_score(its, settings, embedder)] for arm, its in by_arm.items()}, ["diversity"]
        ),
        data={"talks": _shown(talks), "amounts": amounts, "real": [x for _, x in cast if x is not None]},
    )


def _pick(talk: Talk, speaker: str, pick: str, rng: np.random.Generator) -> None:
    options = talk.streams[-1].calls[-1].parsed.responses
    if not options:
        talk.broken = True
        return
    chosen = options[draw([each.weight if pick == "weighted" else 1 for each in options], 1, rng)[0]]
    others = [{"text": each.text, "probability": each.probability} for each in options if each is not chosen]
    talk.lines.append(
        {"speaker": speaker, "text": chosen.text, "probability": chosen.probability, "passed_over": others}
    )


def _row(talk: Talk) -> exports.Row:
    return {
        "method": talk.arm.name,
        "dialogue": talk.number,
        "persona": talk.person,
        "lines": talk.lines,
        "finished": not talk.broken,
        "amount": talk.amount,
        "real_amount": talk.real,
    }


def _shown(talks: Sequence[Talk]) -> list[exports.Row]:
    return [_row(talk) for talk in talks if talk.number < _MOST_SHOWN]


def _score(talks: Sequence[Talk], settings: Dialogue, embedder: Embedder) -> dict[str, Estimate]:
    """Dialogues are independent, so they are the jackknife's units."""
    from scipy.stats import ks_2samp

    def over(chosen: Sequence[Talk], statistic: Any) -> Estimate:
        return jackknife(statistic, list(range(len(chosen))), len(chosen))

    whole = [talk for talk in talks if not talk.broken]
    said = [talk.replies[: settings.turns] for talk in whole]
    # How far apart two dialogues' replies are at the same turn, on average over the turns.
    apart = np.mean(
        [measures.distances(embedder([x[t] for x in said])) for t in range(settings.turns)], axis=0
    )
    calls = [call for talk in talks for stream in talk.streams for call in stream.calls]
    scores = {
        "diversity": over(whole, lambda i: measures.pair_mean(apart[np.ix_(i, i)])),
        "distinct_2": over(whole, lambda i: measures.distinct([x for j in i for x in said[j]], 2)),
        "words": over(whole, lambda i: float(np.mean([len(x.split()) for j in i for x in said[j]]))),
        "count": Estimate(len(whole)),
        "failures": Estimate(sum(call.parsed.failure is not None for call in calls)),
        "tokens_per_dialogue": Estimate(
            sum(call.tokens for call in calls) / len(whole) if whole else math.nan
        ),
    }
    if settings.closing.strip():
        read = [talk for talk in whole if talk.amount is not None]
        amounts = np.array([talk.amount for talk in read])
        scores["amount"] = over(read, lambda i: float(amounts[i].mean()))
        if paired := [talk for talk in read if talk.real is not None]:
            ours, real = np.array([(talk.amount, talk.real) for talk in paired]).T
            scores["l1"] = over(paired, lambda i: float(np.abs(ours - real)[i].mean()))
            scores["ks"] = over(paired, lambda i: float(ks_2samp(ours[i], real[i]).statistic))
    return scores

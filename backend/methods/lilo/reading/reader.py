"""Reading a remark clause by clause: what kind of statement each is, and what it adds to the whole."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from ..spec import Named, Parameter, Spec, Value
from ..wishes import Priority, Relation, Wish
from . import clauses, cues, lexicon, verdicts
from .amounts import Amounts
from .clause import Clause
from .names import respell
from .quantities import digits
from .relating import Relating
from .result import Reading
from .senses import Embedder, LanguageModel
from .targeting import Targeting

_EXPECTED = 5.0  # evidence that a clause is about some target, when its form says so
_ASIDE = -2.0  # against it, for a bare statement in a remark that names a target elsewhere
_SLIPS = (
    (r"\b(do|does|did|is|are|was|should|could|would|must|ca|wo|need)nt\b", r"\1n't"),
    (r"\bat(least|most)\b", r"at \1"),
    (r"\b(more|less|\w{2,}er) then\b", r"\1 than"),
    (
        r"\b(way|far|is|are|it's|its|bit|still) to (?!be\b|go\b|get\b|keep\b|stay\b|make\b)(\w+)(?=\W*$|,|"
        r" and\b| for\b)",
        r"\1 too \2",
    ),
    (r"\b([\d.]+)-?ish\b", r"about \1"),
)


@dataclass
class _Progress:
    """What has been read of one remark."""

    earlier: Sequence[Wish]
    #: What "it" would mean next, and whether the remark answers a question about that.
    subject: str | None
    answering: bool
    #: Whether any clause names a target.
    names: bool
    reading: Reading = field(default_factory=Reading)
    retracts: bool = False
    #: Whether the sentence being read has no name, number or word of wishing.
    digressing: bool = False
    #: A priority announced for the next wish.
    priority: Priority = "normal"


class Reader:
    """`ranges` holds the lowest and highest value seen of each numeric target."""

    def __init__(
        self,
        spec: Spec,
        ranges: Mapping[str, tuple[float, float]],
        embedder: Embedder | None,
        model: LanguageModel | None,
    ) -> None:
        self._fields = spec.targets
        self._embedder = embedder
        self._targets = Targeting(self._fields, Amounts(ranges), embedder, model)
        self._relating = Relating(Amounts(ranges), embedder, model)

    def read(self, text: str, earlier: Sequence[Wish] = (), about: str | None = None) -> Reading:
        """`earlier` holds the last remark's wishes, and `about` the target of the question being answered."""
        sentences = [
            [Clause(part, self._fields) for part in parts]
            for parts in clauses.split(self._tidy(text), self._fields)
        ]
        names = any(m.strength > 0.5 for sentence in sentences for clause in sentence for m in clause.named)
        state = _Progress(
            earlier, about or (earlier[-1].target if earlier else None), about is not None, names
        )
        for sentence in sentences:
            pairs = verdicts.in_sentence([clause.text for clause in sentence])
            state.reading.verdicts += pairs
            state.digressing = not any(c.named or c.numbers or cues.wishful(c.plain) for c in sentence)
            for place, clause in enumerate(sentence):
                if not (pairs and (verdicts.TRIAL.search(clause.text) or clause.text.isdigit())):
                    self._take(
                        clause,
                        state,
                        leads=place == 0 and len(sentence) > 1 and not lexicon.PRONOUN.search(clause.text),
                    )
        return _finished(state)

    def _tidy(self, text: str) -> str:
        text = text.replace("’", "'").replace("\u00a0", " ")
        for slip, mended in _SLIPS:
            text = re.sub(slip, mended, text, flags=re.IGNORECASE)
        if self._embedder:
            text = respell(text, self._fields, lexicon.SPELLINGS, self._embedder.words)
        return digits(text)

    def _take(self, clause: Clause, state: _Progress, *, leads: bool) -> None:
        reading, text = state.reading, clause.plain
        priority, bare = cues.priority(text), not clause.named and not clause.numbers
        reading.exclusive |= bool(lexicon.ONLY.search(text))
        if choices := self._choices(clause):
            reading.wishes += choices
        elif bare and lexicon.RETRACTION.search(text):
            state.retracts = True
        elif lexicon.REVERSAL.search(text) and not clause.numbers and not cues.direction(text)[0]:
            named = [mention.target for mention in clause.named] or [state.subject or ""]
            reading.wishes += [
                Wish(
                    target=old.target,
                    relation="less" if old.direction > 0 else "more",
                    confirmed=False,
                    quote=clause.text,
                )
                for old in state.earlier
                if old.direction and old.target in named
            ]
        elif self._take_ranking(clause, state):
            pass
        elif (
            lexicon.INDIFFERENCE.search(text)
            and priority != "low"
            and not (clause.numbers and cues.conditional(text))
        ):
            self._take_indifference(clause, state)
        elif lexicon.CONCESSION.search(text) and not clause.numbers and not cues.negated(text):
            self._take_concession(clause, state)
        elif lexicon.CONTENT.search(text) and not (
            clause.numbers or cues.negated(text) or cues.direction(text)[0]
        ):
            reading.notes.append(f"“{clause.text}” asks for no change.")
        elif bare and priority != "normal" and cues.only_priority(text):
            # "That is the main thing" speaks of the wish before it; "above all" of the one after.
            if leads or not (last := reading.wishes or reading.emphases or reading.complaints):
                state.priority = priority
            else:
                last[-1] = last[-1].model_copy(update={"priority": priority})
        elif not clause.empty:
            self._take_wish(clause, priority, state)

    def _choices(self, clause: Clause) -> list[Wish]:
        wishes = []
        unattached = not clause.numbers and not any(m.strength > 0.5 for m in clause.named)
        for parameter in (f for f in self._fields if isinstance(f, Parameter) and f.values):
            places: list[tuple[int, Value]] = []
            for value in parameter.values:
                word = str(value)
                telling = (
                    len(word) > 2
                    and word[0].isalpha()
                    and word.lower() not in (*lexicon.SPELLINGS, *lexicon.FILLER)
                )
                match = re.search(
                    rf"(?<![\w']){re.escape(word)}(?![\w'])", clause.text, re.I if len(word) > 2 else 0
                )
                if match and (
                    clause.names(parameter) or (telling and unattached and cues.choosing(clause.plain))
                ):
                    places.append((match.start(), value))
            relation: Relation = "is_not" if cues.negated(clause.plain) else "is"
            values = [value for _, value in sorted(places, key=lambda place: place[0])]
            wishes += [
                Wish(
                    target=parameter.name,
                    relation=relation,
                    choice=value,
                    priority=cues.priority(clause.plain),
                    quote=clause.text,
                )
                for value in (values if relation == "is_not" else values[:1])
            ]
        return wishes

    def _numeric(self, clause: Clause, state: _Progress, eagerness: float) -> list[tuple[Named, bool]]:
        return [
            found
            for found in self._targets(clause, state.subject, eagerness)
            if not getattr(found[0], "values", ())
        ]

    def _take_ranking(self, clause: Clause, state: _Progress) -> bool:
        """In "yield matters more than cost", each side is read alone and given its own priority."""
        lesser = lexicon.OUTRANKED.search(clause.masked)
        if clause.numbers or not (match := lesser or lexicon.OUTRANKS.search(clause.masked)):
            return False
        joint = match[0].lower()
        cut = match.end() - len("than") if joint.endswith("than") else match.start()
        sides = [
            Clause(text.strip(), self._fields) for text in (clause.text[:cut], clause.text[match.end() :])
        ]
        explicit = " " in joint and not joint.startswith(("rather", "instead", "ahead"))
        if not explicit and not all(side.named for side in sides):
            return False
        if not clause.named and lexicon.POINTS_BACK.search(clause.plain):
            return True  # "reaching these levels matters more than passing them" ranks no two targets
        if sides[1].empty or lexicon.THE_REST.match(sides[1].text):
            sides.pop()
        priorities: list[Priority] = ["normal", "high"] if lesser else ["high", "normal"]
        for side, priority in zip(sides, priorities, strict=False):
            for target, sure in self._numeric(side, state, _EXPECTED):
                if priority == "normal" and joint.startswith("instead"):
                    state.reading.wishes.append(
                        Wish(target=target.name, relation="unimportant", quote=clause.text)
                    )
                else:
                    wish = self._relating.direction(side, target, sure)
                    state.reading.emphases.append(wish.model_copy(update={"priority": priority}))
        return True

    def _take_indifference(self, clause: Clause, state: _Progress) -> None:
        if not clause.named and lexicon.THE_REST.search(clause.plain):
            state.reading.exclusive = True
            return
        for target, sure in self._targets(clause, state.subject, _EXPECTED / 2):
            state.subject = target.name
            if not any(w.target == target.name and w.value is not None for w in state.reading.wishes):
                state.reading.wishes.append(
                    Wish(target=target.name, relation="unimportant", confirmed=sure, quote=clause.text)
                )

    def _take_concession(self, clause: Clause, state: _Progress) -> None:
        given, *gained = (
            Clause(text.strip(), self._fields) for text in lexicon.IN_RETURN.split(clause.text, maxsplit=1)
        )
        wished = {wish.target for wish in state.reading.wishes}
        state.reading.conceded += [
            target.name for target, _ in self._targets(given) if target.name not in wished
        ]
        for each in gained:
            self._take_wish(each, "high", state)

    def _take_wish(self, clause: Clause, priority: Priority, state: _Progress) -> None:
        reading = state.reading
        if priority == "normal":
            priority, state.priority = state.priority, "normal"
        for old in state.earlier:  # "300 was too strict" names the last wish by its number
            if not clause.named and not clause.compares and any(n.value == old.value for n in clause.numbers):
                state.subject = old.target
                return
        aside = state.names and (clause.narrative or state.digressing)
        targets = self._numeric(clause, state, _EXPECTED / 2 if priority != "normal" else _ASIDE * aside)
        if state.answering and not clause.named and not reading.understood and (targets or clause.numbers):
            targets = [
                (f, True) for f in self._fields if f.name == state.subject and not getattr(f, "values", ())
            ]
        if not targets and clause.compares:
            reading.notes.append(f"It is unclear what “{clause.text}” is about, so it changes nothing.")
        for target, sure in targets:
            wishes = self._relating.levels(clause, target, sure, [*state.earlier, *reading.wishes])
            if wishes is None:
                reading.notes.append(
                    f"The unit in “{clause.text}” does not fit {target.label}, so it changes nothing."
                )
                continue
            into = reading.wishes
            if not wishes:
                wishes = [self._relating.direction(clause, target, sure)]
                if cues.only_priority(clause.plain):
                    into = reading.emphases
                elif verdicts.TRIAL.search(clause.text) or cues.complains(clause.plain):
                    into = reading.complaints
            into += [wish.model_copy(update={"priority": priority}) for wish in wishes]
            state.subject = target.name


def _finished(state: _Progress) -> Reading:
    """Settle what one remark says twice of a target: a level beats a direction, a plain word a guess."""
    reading = state.reading

    def firmness(wish: Wish) -> int:
        if wish.relation not in ("more", "less"):
            return 3
        return 2 if cues.direction(wish.quote)[1] else int(wish.confirmed)

    kept = []
    for wish in reading.wishes:
        firmer = [
            w
            for w in reading.wishes
            if w.target == wish.target and w.relation != "unimportant" and firmness(w) > firmness(wish)
        ]
        if not firmer or (lexicon.UNBOUNDED.search(wish.quote) and firmer[-1].direction == wish.direction):
            kept.append(wish)
        elif wish.priority != "normal":
            reading.emphases.append(wish)
    reading.wishes = sorted(
        kept,
        key=lambda wish: wish.relation in ("more", "less") and bool(lexicon.UNBOUNDED.search(wish.quote)),
    )

    wished = {wish.target for wish in reading.wishes}
    reading.complaints = [complaint for complaint in reading.complaints if complaint.target not in wished]

    spoken_of = {wish.target for wish in reading.all_wishes}
    if state.retracts and not spoken_of & {wish.target for wish in state.earlier}:
        dropped = dict.fromkeys(wish.target for wish in state.earlier)
        reading.wishes[:0] = [Wish(target=target, relation="unimportant") for target in dropped]
    return reading

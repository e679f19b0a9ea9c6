"""What a chat model is asked. It sees results and the conversation, and never a true utility."""

from __future__ import annotations

from collections.abc import Sequence

from .reading.names import mentions
from .spec import Named, Spec, Value
from .state import GOAL, State, Trial
from .wishes import Wish

SYSTEM = (
    "You assist a person who is tuning a process by experiment. Work out what this person wants from "
    "their own words, not what you would want. When two of their statements conflict, the later one holds. "
    "Answer with one JSON object."
)


def shown_fields(state: State) -> list[Named]:
    """The outcomes a model can read, and the parameters that the person has spoken of."""
    outcomes = [outcome for outcome in state.spec.outcomes if outcome.type != "picture"]
    if state.options.paper and outcomes:
        return list(outcomes)
    said = "\n".join([state.summary, *(remark.text for remark in state.transcript)])
    named = {m.target for m in mentions(said, state.spec.parameters) if m.strength > 0.5} | {
        c.id for c in state.corrections
    }
    return [*outcomes, *(p for p in state.spec.parameters if p.name in named or not outcomes)]


def _cell(value: Value | None) -> str:
    if value is None:
        return "not measured"
    return f"{value:.6g}" if isinstance(value, float) else " ".join(str(value).split())[:300]


def row(trial: Trial, fields: Sequence[Named]) -> str:
    note = f"; note: {_cell(trial.note)}" if trial.note else ""
    return (
        f"trial {trial.id}: "
        + "; ".join(f"{f.name} = {_cell(trial.values.get(f.name))}" for f in fields)
        + note
    )


def glossary(fields: Sequence[Named]) -> str:
    return "\n".join(f"- {field.label}{f': {field.meaning}' if field.meaning else ''}" for field in fields)


def conversation(state: State, wishes: Sequence[Wish] = ()) -> str:
    lines = []
    for remark in state.transcript:
        asked = f"(asked: {remark.question}) " if remark.question else ""
        lines.append(f"[{remark.id}] {'Their goal: ' if remark.id == GOAL else asked}{remark.text}")
    for wish in wishes:
        lines.append(
            f"They set {'a hard limit' if wish.hard else f'a {wish.priority}-priority wish'}: "
            f"{wish.describe(state.spec.field(wish.target))}"
        )
    return "\n".join(lines) or "They have said nothing yet."


def background(state: State, trials: Sequence[Trial], wishes: Sequence[Wish] = (), summary: str = "") -> str:
    """What every prompt of a round starts with, so that a server can reuse its prefix."""
    fields = shown_fields(state)
    parts = [f"What is measured:\n{glossary(fields)}"]
    if trials:
        parts.append("Results so far:\n" + "\n".join(row(trial, fields) for trial in trials))
    parts.append(f"What the person has said:\n{conversation(state, wishes)}")
    if summary:
        parts.append(f"A summary of what they want:\n{summary}")
    return "\n\n".join(parts)


def questions(context: str, count: int, *, has_results: bool) -> str:
    task = (
        (
            "You may ask them to clarify a goal, to rank or rate some trials, or to say how a trial should "
            "improve. Refer to trials by their number."
        )
        if has_results
        else "Nothing has been tried yet, so ask about their goals."
    )
    return (
        f"{context}\n\nWrite the {count} short questions whose answers would help most to predict which "
        "results "
        f"this person prefers. {task} Do not ask what they have already answered.\n"
        f'Reply in JSON with exactly {count} strings in the list: {{"questions": [...]}}'
    )


def summary(context: str) -> str:
    return (
        f"{context}\n\nState what this person wants, with numbers wherever their words or the results "
        "allow. Then, for "
        "each statement by its id in square brackets, say in one short sentence what it tells you of their "
        "preferences.\n"
        'Reply in JSON: {"summary": "...", "statements": {"<id>": "..."}}'
    )


def verdict(context: str, first: str, second: str) -> str:
    return (
        f"{context}\n\nWhich of these two would the person rather have? You must pick one.\n"
        f"Option A is {first}\nOption B is {second}\n"
        "Reply in JSON, the reason first and in one or two sentences that name trials by number: "
        '{"reason": "...", "choice": "A or B"}'
    )


def ratings(context: str, trials: Sequence[Trial]) -> str:
    # A small model shown one entry writes one entry.
    entries = ", ".join(f'{{"trial": "{t.id}", "reason": "...", "probability": <0 to 1>}}' for t in trials)
    return (
        f"{context}\n\nFor each of these {len(trials)} trials, give a one-sentence reason and then the "
        f'probability that the person would be satisfied with it.\nReply in JSON: {{"ratings": [{entries}]}}'
    )


def proposal(spec: Spec, said: str, count: int, evidence: str = "") -> str:
    ranges = "\n".join(
        f"- {p.label}: "
        + (f"one of {', '.join(map(str, p.values))}" if p.values else f"from {p.low:g} to {p.high:g}")
        + (f" ({p.meaning})" if p.meaning else "")
        for p in spec.parameters
    )
    parts = [f"Parameters that can be set:\n{ranges}", f"What is measured:\n{glossary(spec.outcomes)}"]
    parts += ["Settings must satisfy:\n" + "\n".join(spec.constraints)] * bool(spec.constraints)
    parts += [f"What is known beforehand:\n{spec.prior}"] * bool(spec.prior)
    parts += [f"What the person has said:\n{said}", *[evidence] * bool(evidence)]
    example = ", ".join(f'"{p.name}": ...' for p in spec.parameters)
    parts.append(
        f"Propose {count} different settings that are promising to try next, each with a value for every "
        "parameter.\n"
        f'Reply in JSON: {{"settings": [{{{example}}}]}}'
    )
    return "\n\n".join(parts)

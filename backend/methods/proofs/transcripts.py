"""A proof's record: saved, read back, and put into words."""

from __future__ import annotations

import hashlib
import json
from pathlib import Path
from typing import Any

from ...errors import InputError, validating
from .items import read_json
from .plan import Plan
from .verifier import Verdict
from .wire import Entry, Wire

FORMAT = 1
_MOST_BYTES = 200_000_000


def seal(plan: object, entries: object) -> str:
    return hashlib.sha256(json.dumps([plan, entries], sort_keys=True).encode()).hexdigest()


def saved(plan: Plan, entries: list[Entry]) -> dict[str, Any]:
    terms = plan.model_dump(mode="json")
    return {"methodlab_format": FORMAT, "plan": terms, "seal": seal(terms, entries), "messages": entries}


def read(path: Path) -> tuple[Plan, list[Entry], str, bool]:
    """The plan, the messages, their seal, and whether that is the seal written in the file."""
    found = read_json(path, _MOST_BYTES)
    if not isinstance(found, dict) or not {"methodlab_format", "plan", "messages"} <= found.keys():
        raise InputError(f"{path.name} is not the transcript of a proof.")
    if found["methodlab_format"] != FORMAT:
        raise InputError(f"{path.name} is of format {found['methodlab_format']!r:.20}. Upgrade Methodlab.")
    entries = found["messages"]
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        raise InputError(f"The messages in {path.name} are not a list of objects.")
    with validating(f"The plan in {path.name}"):
        plan = Plan.model_validate(found["plan"])
    digest = seal(found["plan"], entries)
    return plan, entries, digest, digest == found.get("seal")


def _brief(value: Any) -> str:
    if not isinstance(value, list):
        return f"{value!r:.60}"
    first = ", ".join(f"{each:.16}…" if isinstance(each, str) else f"{each!r:.20}" for each in value[:4])
    return first + f", … ({len(value):,} in all)" * (len(value) > 4)


def rounds(wire: Wire) -> list[list[dict[str, Any]]]:
    """For the viewer: each round's messages, shortened, with the checks that followed them."""
    found: list[list[dict[str, Any]]] = [[]]
    checks, before = list(wire.checks), "prover"
    for count in range(len(wire.entries) + 1):
        if count:
            entry = wire.entries[count - 1]
            if entry["from"] == "prover" != before:
                found.append([])
            found[-1].append(
                {"who": (before := entry["from"]), "what": entry["name"], "value": _brief(entry["value"])}
            )
        while checks and checks[0][0] == count:
            _, what, held = checks.pop(0)
            found[-1].append({"who": "check", "what": what, "value": held})
    return found


def in_words(plan: Plan, verdict: Verdict) -> str:
    if verdict.outcome == "rejected":
        return f"It fails the check that {verdict.failed[:1].lower()}{verdict.failed[1:]}."
    count, rows, slack = verdict.output[0], plan.rows, plan.slack
    if verdict.outcome == "too close":
        assert plan.needed is not None
        room = count - plan.needed + 1 if count >= plan.needed else plan.needed - count
        return (
            f"The claim is {count:,} of {rows:,}, and the rule needs {plan.needed:,}. Up to {slack:,} wrong "
            f"answers could go unnoticed, so the oracle was not asked. Set epsilon below {room / rows:.2g}."
        )
    chance = f"A false claim gets this far with a chance of at most {plan.error:.2g}."
    if plan.protocol == "l2":
        return f"The chain of {rows:,} calls ends in {count}. {chance}"
    if plan.circuit:
        near = f" on answers of which at most {slack:,} are wrong" * bool(slack)
        return f"The circuit gives {_brief(verdict.output)}{near}. {chance}"
    between = (
        f"Between {max(count - slack, 0):,} and {min(count + slack, rows):,}"
        if slack
        else f"Exactly {count:,}"
    )
    rule = (
        ""
        if plan.needed is None
        else (
            f", so the rule of at least {plan.needed:,} "
            f"{'holds' if count >= plan.needed else 'does not hold'}"
        )
    )
    return f"{between} of the {rows:,} answers are 1{rule}. {chance}"

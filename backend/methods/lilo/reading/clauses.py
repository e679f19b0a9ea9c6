"""Cutting a remark into clauses that each hold at most one wish."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import pairwise

from ..spec import Named
from . import cues, lexicon
from .clause import Clause
from .names import mentions
from .quantities import quantities

_SENTENCE = re.compile(
    r"(?<!\bapprox)(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)[.!?]+(?=\s|$)(?!\s*[<>≤≥])|[;\n•]|\s[—–-]+\s(?!\d)|—"
)
_JOINT = re.compile(
    r"(,(?!\d)(?: (?:and|but|or|so|yet|plus|then)\b)?|\b(?:and|but|while|whilst|whereas|although|though|yet|"
    r"plus(?! or)|because|since|so that|so|with(?= .*\d)|as long as|so long as|provided that|provided|"
    r"as well as|otherwise|or else)\b|&|\s(?=without\b|even (?:if|though|when|at)\b|at the (?:expense|cost|"
    r"price) of\b|regardless of\b))",
    re.IGNORECASE,
)
_HELD = "\0"  # put after the first letter of a joining word that must not split


def split(text: str, fields: Sequence[Named]) -> list[list[str]]:
    """The remark's sentences, each as its clauses."""
    for field in fields:  # "Coarse Aggr." does not end a sentence
        if field.name.endswith("."):
            text = re.sub(re.escape(field.name), field.name.rstrip("."), text, flags=re.IGNORECASE)
    sentences = [_clauses(sentence, fields) for sentence in _SENTENCE.split(text)]
    return [clauses for clauses in sentences if clauses]


def _protect(sentence: str, fields: Sequence[Named]) -> str:
    """Mark the joining words that belong to a range, an idiom or a name."""
    patterns = [
        r"between\s+\D{0,3}[\d.,]+[^,;\d]{0,20}?\band\b",
        r"\band (?:up|upwards?|above|over|below|under|foremost)\b(?! \W?\d)",
        r"\b(?:or|not|less|is|was|it's|are|feels?|'s) so\b(?! long)|\bso (?:far|much|many|high|low)\b|"
        r"\bnice and\b|\b(?:not|n't) \w+ yet\b",
        r"\b(?:live|up|happy|fine|ok|okay|go|stick|deal|problem|away) with\b",
        *(re.escape(field.name) for field in fields if _JOINT.search(field.name)),
    ]
    return re.sub(
        "|".join(patterns),
        lambda whole: _JOINT.sub(lambda joint: f"{joint[0][0]}{_HELD}{joint[0][1:]}", whole[0]),
        sentence,
        flags=re.IGNORECASE,
    )


def _clauses(sentence: str, fields: Sequence[Named]) -> list[str]:
    pieces = [piece.replace(_HELD, "") for piece in _JOINT.split(_protect(sentence, fields))]
    parts = [
        (joint.strip().lower(), text.strip())
        for joint, text in zip(["", *pieces[1::2]], pieces[::2], strict=True)
    ]
    parts = [(joint, text) for joint, text in parts if re.search(r"\w", text)]
    clauses: list[str] = []
    waiting = ""
    for i, (joint, text) in enumerate(parts):
        glue = f"{joint} " if joint.startswith(",") else f" {joint} "
        following = parts[i + 1] if i + 1 < len(parts) else None
        if waiting:
            text, waiting = f"{waiting}{glue}{text}", ""
        if (
            clauses
            and joint == "with"
            and not Clause(clauses[-1], fields).named
            and not quantities(clauses[-1])
        ):
            clauses[-1] += f"{glue}{text}"  # "we can't sell it with VOC over 50"
        elif clauses and quantities(clauses[-1]) and Clause(text, fields).trails:
            clauses[-1] += f"{glue}{text}"  # "30 seconds, give or take"
        elif clauses and joint != "but" and all(Clause(t, fields).narrative for t in (clauses[-1], text)):
            clauses[-1] += f"{glue}{text}"  # one story, told in two parts
        elif _only_names(text, fields):
            # "cost and weight low" shares what follows; "less cost and weight" what came before.
            leads = (
                following is not None
                and following[0].endswith("and")
                and not _has_own_verb(following[1], fields)
            )
            if following and (leads or not clauses or not mentions(clauses[-1], fields)):
                waiting = text
            elif clauses and (joint.endswith("then") or _words(text)[-1] in ("is", "does", "are")):
                # "Yield first, then cost"; "cost is not the point, yield is".
                name = mentions(text, fields)[0]
                clauses.append(
                    f"{text[name.start : name.end]} matters{'' if joint.endswith('then') else ' most'}"
                )
            elif clauses and mentions(clauses[-1], fields):
                old, new = mentions(clauses[-1], fields)[-1], mentions(text, fields)[0]
                clauses.append(clauses[-1][: old.start] + text[new.start : new.end] + clauses[-1][old.end :])
            else:
                clauses.append(text)
        elif (
            following
            and following[0] in (",", "and")
            and quantities(text)
            and _warns(text, following[1], fields)
        ):
            waiting = text
        else:
            clauses.extend(_by_name(text, fields))
    return clauses


def _warns(text: str, consequence: str, fields: Sequence[Named]) -> bool:
    return (
        "," not in text and cues.is_condition(text, consequence) and not Clause(consequence, fields).compares
    )


def _words(text: str) -> list[str]:
    return re.findall(r"[\w']+", text.lower())


def _only_names(text: str, fields: Sequence[Named]) -> bool:
    named = [m for m in mentions(text, fields) if m.strength > 0.5]
    for mention in reversed(named):
        text = text[: mention.start] + " " + text[mention.end :]
    return bool(named) and all(word in lexicon.FILLER for word in _words(text))


def _has_own_verb(text: str, fields: Sequence[Named]) -> bool:
    """Whether more than an article stands before the first name in the text."""
    named = mentions(text, fields)
    return not named or any(word not in ("the", "a", "my", "our") for word in _words(text[: named[0].start]))


def _by_name(text: str, fields: Sequence[Named]) -> list[str]:
    """Cut a run such as "cost < 5 weight > 2" before each name that follows a number."""
    named = [m for m in mentions(text, fields) if m.strength > 0.5]
    numbers = [q for q in quantities(text) if not any(m.start <= q.end - 1 < m.end for m in named)]
    if len(named) < 2 or len(numbers) < 2 or numbers[0].start < named[0].start:
        return [text]
    cuts = [b.start for a, b in pairwise(named) if any(a.end <= q.end <= b.start for q in numbers)]
    return [text[start:end].strip() for start, end in pairwise([0, *cuts, len(text)])]

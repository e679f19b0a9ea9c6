"""What a failed call to a server means: for one request or for all, for a moment or for good."""

from __future__ import annotations

import re
from enum import Enum, auto
from typing import Any

from .endpoints import Endpoint

LONGEST_WAIT = 120.0

_BAD_KEY = re.compile(r"(invalid|incorrect|missing).api.key|api.key (is )?(not valid|invalid)")
_NO_CREDIT = re.compile(r"insufficient.(quota|credit|balance|funds)|credit balance|budget.*exceeded")
_NO_MODEL = re.compile(
    r"model.not.found|\bmodel\b.{0,120}(not found|not exist)|(invalid|unknown|no such) model"
    r"|not a valid model|not a chat model|is pinned to"
)
_FLAGGED = re.compile(r"flagged|moderation|content.(filter|policy)")
_OUT_OF_RANGE = re.compile(
    r"too (large|long|high|many)|context.(length|size|window)|exceed|at (most|least)|between|\brange"
    r"|(less|greater) than|(above|below) m|[<>]="
)


class Kind(Enum):
    UNFIT = auto()  # this request's own length, values or content
    REJECTED = auto()  # for another reason, which may be a field that the server does not take
    BUSY = auto()  # a rate limit
    BROKEN = auto()  # a server error or a dropped connection
    SLOW = auto()
    UNREACHABLE = auto()
    FOREIGN = auto()  # an answer that is no chat completion
    NO_MODEL = auto()
    FATAL = auto()


class Fault(Exception):
    """`cause` continues a sentence that starts "the server". `said` is its own words, less the key."""

    def __init__(self, kind: Kind, cause: str, fix: str = "", *, said: str = "", wait: float = 0.0) -> None:
        self.cause = f"{cause} ({shorten(said)})" if said.strip() else cause
        super().__init__(self.cause)
        self.kind = kind
        self.fix = fix
        self.said = said
        self.wait = wait

    def message(self, endpoint: Endpoint) -> str:
        return f"The server at {endpoint.base_url} {self.cause}. {self.fix}".strip()


def shorten(text: str, limit: int = 240) -> str:
    text = " ".join(text.split())
    return text if len(text) <= limit else text[:limit] + "…"


def explanation(body: Any) -> str:
    """The server's own words from an error body, without the copy of the request that some add."""
    if isinstance(body, list):
        return "; ".join(explanation(item) for item in body)
    if isinstance(body, dict):
        parts = (body.get(field) for field in ("error", "message", "detail", "msg", "loc", "param", "code"))
        return "; ".join(explanation(part) for part in parts if part)
    text = "" if body is None else str(body)
    return "a web page" if re.match(r"\s*<(!doctype|html|head)", text, re.IGNORECASE) else text


def diagnose(endpoint: Endpoint, model: str, status: int, said: str, wait: float = 0.0) -> Fault:
    """The meaning of an HTTP error. `wait` is its Retry-After in seconds."""
    words = said.casefold()
    if 300 <= status < 400:
        return Fault(Kind.FATAL, "redirects elsewhere", "Give the final address as the base URL.", said=said)
    if status == 401 or (status < 500 and _BAD_KEY.search(words)):
        # Its words are left out: some servers quote part of the key, which redaction cannot match.
        cause = "refused the key" if endpoint.api_key or endpoint.key_variable else "needs a key"
        return Fault(Kind.FATAL, f"{cause} (HTTP {status})", _key_fix(endpoint))
    # A limit per minute is sometimes called a quota too, but then the server says when to retry.
    spent = "quota" in words and not wait and not re.search(r"retry|try again|minute", words)
    if status == 402 or _NO_CREDIT.search(words) or (status in (403, 429) and spent):
        fix = "Add credit or choose another model; finished calls are kept."
        return Fault(Kind.FATAL, "says the quota or credit is used up", fix, said=said)
    if status != 429 and _NO_MODEL.search(words):
        return Fault(Kind.NO_MODEL, f"has no chat model '{model}'", "Check the model's name.", said=said)
    if status in (403, 407) and not _FLAGGED.search(words):
        return Fault(Kind.FATAL, f"denied access (HTTP {status})", _key_fix(endpoint), said=said)
    if status in (404, 405, 410, 501):
        return foreign(f"HTTP {status}: {said}" if said else f"HTTP {status}", Kind.FATAL)
    if wait > LONGEST_WAIT:
        fix = "Try again then; finished calls are kept."
        return Fault(Kind.FATAL, f"asks for a wait of {wait:.0f} seconds", fix, said=said)
    if status == 429:
        fix = "Wait a while, or lower the endpoint's concurrency."
        return Fault(Kind.BUSY, "is limiting the rate of calls with HTTP 429", fix, said=said, wait=wait)
    if status >= 500 or status in (408, 409):
        fix = "Look at its log or status page, then try again."
        return Fault(Kind.BROKEN, f"failed with HTTP {status}", fix, said=said, wait=wait)
    unfit = status == 413 or _OUT_OF_RANGE.search(words) or _FLAGGED.search(words)
    fix = "Check the model's name and the endpoint's extra body."
    return Fault(
        Kind.UNFIT if unfit else Kind.REJECTED, f"rejected the request with HTTP {status}", fix, said=said
    )


def foreign(said: str, kind: Kind = Kind.FOREIGN) -> Fault:
    fix = "Check the base URL, which usually ends in /v1."
    return Fault(kind, "does not answer like an OpenAI-compatible server", fix, said=said)


def timed_out(endpoint: Endpoint) -> Fault:
    fix = "Save the endpoint with a longer timeout or a lower concurrency, or choose a faster model."
    return Fault(Kind.SLOW, f"timed out after {endpoint.timeout:g} seconds", fix)


def unreachable(said: str) -> Fault:
    fix = "Check that it is running and that the base URL is right."
    return Fault(Kind.UNREACHABLE, "cannot be reached", fix, said=said)


def dropped() -> Fault:
    fix = "Look at its log, and check whether the base URL should start with http or https."
    return Fault(Kind.BROKEN, "dropped the connection", fix)


def _key_fix(endpoint: Endpoint) -> str:
    if variable := "OPENAI_API_KEY" if endpoint.name == "openai" else endpoint.key_variable:
        return f"Set {variable} to a key that may use this model."
    return f"Save the endpoint '{endpoint.name}' with a key that may use this model."

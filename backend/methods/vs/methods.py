"""The seven ways to get many responses, and the settings that every experiment shares."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from ...experiment import Settings
from ...models.hub import DEFAULT_CHAT, DEFAULT_EMBEDDER
from .weights import Wording

MethodName = Literal["direct", "cot", "sequence", "multi-turn", "vs-standard", "vs-cot", "vs-multi"]


@dataclass(frozen=True)
class Method:
    title: str
    summary: str
    lists: bool = False
    reasons: bool = False
    chats: bool = False
    verbalizes: bool = False


METHODS: dict[str, Method] = {
    "direct": Method("Direct", "One response a call"),
    "cot": Method("CoT", "Reasoning, then one response", reasons=True),
    "sequence": Method("Sequence", "A list, with no probabilities", lists=True),
    "multi-turn": Method("Multi-turn", "Another response each turn of one chat", chats=True),
    "vs-standard": Method("VS-Standard", "A list, with probabilities", lists=True, verbalizes=True),
    "vs-cot": Method(
        "VS-CoT", "Reasoning, then a list with probabilities", lists=True, reasons=True, verbalizes=True
    ),
    "vs-multi": Method(
        "VS-Multi", "Another list with probabilities each turn", lists=True, chats=True, verbalizes=True
    ),
}
USUAL: tuple[MethodName, ...] = ("direct", "sequence", "vs-standard")


@dataclass(frozen=True)
class Arm:
    """A method at one ceiling. In a sweep its name is the method's, `@` and the ceiling."""

    name: str
    ceiling: float | None = None

    @property
    def method_name(self) -> str:
        return self.name.partition("@")[0]

    @property
    def method(self) -> Method:
        return METHODS[self.method_name]

    @property
    def title(self) -> str:
        _, swept, ceiling = self.name.partition("@")
        return f"{self.method.title}, under {ceiling}" if swept else self.method.title

    def per_call(self, n: int, k: int) -> int:
        return min(n, k) if self.method.lists else 1

    def calls(self, n: int, k: int) -> int:
        return math.ceil(n / self.per_call(n, k))


def _names(given: Any) -> Any:
    """Also take "direct, VS-Standard", as typed on a command line."""
    names = given.split(",") if isinstance(given, str) else given
    if not isinstance(names, list | tuple):
        return names
    return [name.strip().lower().replace("_", "-") if isinstance(name, str) else name for name in names]


Methods = Annotated[
    list[MethodName],
    BeforeValidator(_names),
    AfterValidator(lambda names: [name for name in METHODS if name in names]),
    Field(min_length=1, description="What to compare. Sequence shows what a plain list already gives."),
]
#: On a command line, a prompt such as 1984 parses as a number.
Text = Annotated[str, Field(max_length=100_000, coerce_numbers_to_str=True)]
Ceiling = Annotated[float, Field(gt=0, le=1)]


class Sampling(Settings):
    model: str = Field(f"local:{DEFAULT_CHAT}", description="The chat model that writes the responses.")
    k: int = Field(5, ge=1, le=100, description="Responses in one call, for the methods that ask for a list.")
    words: int | None = Field(None, ge=1, le=2000, description="About how long each response should be.")
    ceiling: Ceiling | None = Field(
        None, description="Ask for responses less probable than this. An instruction, not a filter."
    )
    wording: Wording | Literal["paper"] = Field(
        "paper", description="How the number is asked for. paper is explicit, or confidence for VS-Multi."
    )
    temperature: float = Field(0.7, ge=0, le=2, description="The sampling temperature.")
    top_p: float = Field(1.0, gt=0, le=1, description="Nucleus sampling; 1 turns it off.")
    response_tokens: int | None = Field(
        None, ge=8, le=16_000, description="The token limit for one response. By default it follows words."
    )
    keep_refusals: bool = Field(False, description="Keep texts that read as refusals, if you asked for such.")
    embedder: str = Field(DEFAULT_EMBEDDER, description="The local model that measures similarity.")

    def arm(self, method: str) -> Arm:
        return Arm(method, self.ceiling if METHODS[method].verbalizes else None)

    def wording_for(self, arm: Arm) -> Wording:
        if self.wording != "paper":
            return self.wording
        return "confidence" if arm.method.chats else "explicit"

"""What is sent to the model. The instruction is the system message and the task is the user's."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...models.chat import Request
from .methods import METHODS, Arm, Sampling
from .records import RecordField, object_schema, record_schema
from .weights import SCALES, Wording, on_scale

_REASONING_TOKENS = 400
#: When the model chooses how many responses to give, the most it may.
MOST_CHOSEN = 10


@dataclass(frozen=True)
class Asking:
    """How one arm asks."""

    arm: Arm
    options: Sampling
    fields: Sequence[RecordField] = ()

    @property
    def wording(self) -> Wording:
        return self.options.wording_for(self.arm)

    @property
    def structured(self) -> bool:
        return bool(self.arm.method.lists or self.arm.method.reasons or self.fields)

    def request(
        self,
        task: str,
        count: int | None,
        *,
        seed: int,
        call: int,
        total: int = 0,
        history: Sequence[tuple[str, str]] = (),
        follow_up: int = 0,
    ) -> Request:
        """Ask for `count` responses, or as many as the model likes. A later turn asks for `follow_up`."""
        wanted = follow_up or count
        return Request(
            self._again(follow_up) if follow_up else task,
            self.instruction(count, total),
            temperature=self.options.temperature,
            top_p=self.options.top_p,
            max_tokens=self._limit(wanted or MOST_CHOSEN),
            json=self.structured,
            schema=json.dumps(self._schema(wanted)) if self.structured else "",
            history=tuple(history),
            # Replies are cached by request, so this is what keeps calls, methods and seeds independent.
            sample=(seed * len(METHODS) + list(METHODS).index(self.arm.method_name)) * 10**6 + call,
        )

    def instruction(self, count: int | None, total: int = 0) -> str:
        method, words = self.arm.method, self.options.words
        if not method.lists:
            lines = ["Write one response to the user's request."]
        elif method.chats:
            lines = [
                f"Write {total} responses to the user's request over several turns, {count} in this turn."
            ]
        elif count is None:
            lines = [f"Write as many responses to the user's request as are plausible, up to {MOST_CHOSEN}."]
        else:
            lines = [f"Write {count} response{'s' * (count > 1)} to the user's request."]
        if method.lists:
            lines.append("Each one is a complete response that stands on its own.")
        if words:
            lines.append(f"{'Each' if method.lists else 'It'} is about {words} word{'s' * (words > 1)} long.")
        if method.verbalizes:
            lines.append(self._distribution())
        return f"{' '.join(lines)}\n{self._format()}"

    def _distribution(self) -> str:
        if self.arm.ceiling is None or self.arm.ceiling == 1:
            return "Draw them at random from the full distribution of possible responses."
        scale = SCALES[self.wording]
        rule = f"each must have a probability under {_number(self.arm.ceiling)}"
        if scale.key != "probability":
            side = "under" if scale.high else "over"
            rule += f', so its "{scale.key}" is {side} {_number(on_scale(self.arm.ceiling, self.wording))}'
        return f"Draw them at random from the unlikely tail of the possible responses: {rule}."

    def _format(self) -> str:
        method = self.arm.method
        if not self.structured:
            return "Reply with the response alone, with no introduction or comment."
        if self.fields:
            content = f'"record", an object with {", ".join(field.describe() for field in self.fields)}'
        else:
            content = '"text", the response alone'
        thought = '"reasoning", where you first think briefly step by step, and then ' * method.reasons
        opening = f"Reply with only a JSON object that has {thought}"
        if not method.lists:
            return f"{opening}{content}."
        if not method.verbalizes:
            return f'{opening}a "responses" list. Each item has {content}.'
        scale = SCALES[self.wording]
        return (
            f'{opening}a "responses" list. Each item has {content}, and "{scale.key}", {scale.meaning}. '
            "The numbers need not add up to anything."
        )

    def _again(self, count: int) -> str:
        if not self.arm.method.lists:
            return "Write another response to my original request."
        return f"Write {count} more, as alternative responses to my original request, in the same format."

    def _schema(self, count: int | None) -> dict[str, Any]:
        method = self.arm.method
        item: dict[str, Any] = (
            {"record": record_schema(self.fields)} if self.fields else {"text": {"type": "string"}}
        )
        if method.verbalizes:
            # The scale's range, never the ceiling: forcing a low number would only hide a broken instruction.
            scale = SCALES[self.wording]
            ends = {"minimum": scale.low} | ({"maximum": scale.high} if scale.high else {})
            item[scale.key] = {"type": "number", **ends}
        if method.lists:
            size = {"minItems": count or 1, "maxItems": count or MOST_CHOSEN}
            item = {"responses": {"type": "array", "items": object_schema(item), **size}}
        return object_schema(({"reasoning": {"type": "string"}} if method.reasons else {}) | item)

    def _limit(self, count: int) -> int:
        words = self.options.words
        each = self.options.response_tokens or (60 + 3 * words if words else 600)
        skeleton = (24 + 12 * len(self.fields)) * self.structured
        limit = count * (each + skeleton) + _REASONING_TOKENS * self.arm.method.reasons
        return limit if words or self.options.response_tokens else min(limit, 4096)


def _number(value: float) -> str:
    return np.format_float_positional(value, precision=4, fractional=False, trim="-")

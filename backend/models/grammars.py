"""JSON Schemas as rules for which tokens may come next."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

from llguidance import LLMatcher, hf

from ..errors import InputError

_REMEMBERED = 32


class Grammars:
    """Compiles each schema once for one tokenizer."""

    def __init__(self, tokenizer: Any, stops: Collection[int]) -> None:
        self._tokenizer = hf.from_tokenizer(tokenizer, eos_token=sorted(stops) or None)
        self._compiled: dict[str, LLMatcher] = {}

    def matcher(self, schema: str) -> LLMatcher:
        """A matcher at the start of a reply. The JSON is on one line, spaced as `json.dumps` spaces it."""
        if (matcher := self._compiled.get(schema)) is None:
            if len(self._compiled) >= _REMEMBERED:
                self._compiled.clear()
            matcher = self._compiled[schema] = self._compile(schema)
        return matcher.deep_copy()

    def _compile(self, schema: str) -> LLMatcher:
        try:
            grammar = LLMatcher.grammar_from_json_schema(
                schema,
                overrides={"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "},
            )
        except ValueError as error:
            raise InputError(f"The schema is not a JSON object: {error}") from None
        matcher = LLMatcher(self._tokenizer, grammar, log_level=0)
        if matcher.is_error():
            cause = matcher.get_error().strip().partition("\n")[0]
            raise InputError(f"A local model cannot follow this schema: {cause[:300]}")
        return matcher

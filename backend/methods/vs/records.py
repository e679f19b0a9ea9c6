"""A user's record schema: what to ask a model for, and whether a reply fits it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, model_validator

FieldType = Literal["text", "integer", "number", "boolean", "choice", "list"]

_SCHEMAS: dict[str, dict[str, Any]] = {
    "text": {"type": "string"},
    "integer": {"type": "integer"},
    "number": {"type": "number"},
    "boolean": {"type": "boolean"},
    "choice": {"type": "string"},
    "list": {"type": "array", "items": {"type": "string"}},
}
_LENIENT = ConfigDict(coerce_numbers_to_str=True, str_strip_whitespace=True, allow_inf_nan=False)
_READERS: dict[str, TypeAdapter[Any]] = {
    name: TypeAdapter(kind, config=_LENIENT)
    for name, kind in zip(_SCHEMAS, (str, int, float, bool, str, list[str]), strict=True)
}
_SAID = {"integer": "a whole number", "number": "a number", "boolean": "true or false"}


class RecordField(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, **_LENIENT)

    name: str = Field(min_length=1, max_length=60)
    type: FieldType = "text"
    meaning: str = Field("", max_length=1000)
    values: list[str] = []

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, given: Any) -> Any:
        return {"name": given} if isinstance(given, str) else given

    @model_validator(mode="after")
    def _choices(self) -> RecordField:
        if self.type == "choice" and not self.values:
            raise ValueError(f"the field '{self.name}' is a choice, so it needs values")
        if self.type != "choice" and self.values:
            raise ValueError(f"the field '{self.name}' has values, so its type must be choice")
        return self

    def describe(self) -> str:
        kinds = {**_SAID, "choice": f"one of {', '.join(self.values)}", "list": "a list of strings"}
        return f'"{self.name}" ({"; ".join(filter(None, [self.meaning, kinds.get(self.type)])) or "text"})'

    def read(self, value: Any) -> Any:
        """The value in its declared type. Raises ValueError if it has none."""
        if isinstance(value, bool) and self.type != "boolean":
            raise ValueError(self.name)
        value = _READERS[self.type].validate_python(value)
        if self.type == "choice":
            value = next((each for each in self.values if each.casefold() == value.casefold()), "")
        if value == "":
            raise ValueError(self.name)
        return value


def object_schema(properties: dict[str, Any]) -> dict[str, Any]:
    """In the closed form that servers' strict modes demand."""
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def record_schema(fields: Sequence[RecordField]) -> dict[str, Any]:
    return object_schema(
        {f.name: _SCHEMAS[f.type] | ({"enum": f.values} if f.values else {}) for f in fields}
    )


def read_record(value: Any, fields: Sequence[RecordField]) -> dict[str, Any] | None:
    """The declared fields, or None if one is missing or of the wrong type."""
    if not isinstance(value, dict):
        return None
    loose = {str(name).casefold(): each for name, each in value.items()}
    try:
        return {field.name: field.read(loose.get(field.name.casefold())) for field in fields}
    except ValueError:
        return None


def record_text(record: dict[str, Any]) -> str:
    """The values alone, since field names would make all records look alike to an embedder."""
    return " · ".join(", ".join(v) if isinstance(v, list) else str(v) for v in record.values())

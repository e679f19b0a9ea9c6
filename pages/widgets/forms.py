"""Fields for any settings, made from their schema."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import streamlit as st
from pydantic import BaseModel

from methodlab.backend.errors import InputError

from .tables import as_path


def label_of(name: str) -> str:
    return name.replace("_", " ").capitalize()


class Fields:
    """Draw each with `draw`; a callback then reads them with `changes`."""

    def __init__(self, model: type[BaseModel], values: Mapping[str, Any], key: str) -> None:
        self._whole = model.model_json_schema()
        self.schemas = {name: self._plain(each) for name, each in self._whole["properties"].items()}
        self._values, self._key = values, key

    def _plain(self, schema: dict[str, Any]) -> dict[str, Any]:
        """Without references, and without the choice of null."""
        if "$ref" in schema:
            schema = self._whole["$defs"][schema["$ref"].rpartition("/")[2]] | schema
        kinds = [each for each in schema.get("anyOf", []) if each.get("type") != "null"]
        if len(kinds) == 1:
            schema = self._plain(kinds[0]) | schema | {"optional": True}
        return schema | ({"items": self._plain(schema["items"])} if "items" in schema else {})

    def _kind(self, name: str) -> str:
        schema = self.schemas[name]
        items = schema.get("items", {})
        if "path" in (schema.get("format"), items.get("format")):
            return "files" if items else "file"
        if "enum" in schema:
            return "choice"
        if schema.get("type") == "array":
            return "list" if "enum" in items or items.get("type") == "string" else "json"
        return schema["type"] if schema.get("type") in ("boolean", "integer", "number", "string") else "json"

    def is_file(self, name: str) -> bool:
        return self._kind(name) in ("file", "files")

    def _shown(self, name: str) -> Any:
        value, kind = self._values.get(name, self.schemas[name].get("default")), self._kind(name)
        if kind == "json":
            return "" if value is None else json.dumps(value, ensure_ascii=False)
        return value or {"list": [], "string": ""}.get(kind, value)

    def draw(self, name: str, note: str = "") -> None:
        schema, kind, value = self.schemas[name], self._kind(name), self._shown(name)
        label = label_of(name) + note
        common: dict[str, Any] = {"key": f"{self._key}-setting-{name}", "help": schema.get("description")}
        if self.is_file(name):
            st.file_uploader(label, accept_multiple_files=kind == "files", **common)
        elif kind == "choice":
            choices = [None] * schema.get("optional", False) + schema["enum"]
            st.selectbox(label, choices, choices.index(value) if value in choices else 0, **common)
        elif kind == "list":
            known = schema["items"].get("enum")
            choices = list(dict.fromkeys([*(known or []), *value]))
            st.multiselect(label, choices, value, accept_new_options=not known, **common)
        elif kind == "boolean":
            st.checkbox(label, bool(value), **common)
        elif kind in ("integer", "number"):
            # The range is left to the settings' own check, whose message names it.
            number = None if value is None else int(value) if kind == "integer" else float(value)
            style: dict[str, Any] = {"step": 1} if kind == "integer" else {"format": "%g"}
            st.number_input(label, value=number, placeholder="none", **style, **common)
        elif len(value) > 60 or "\n" in value:
            st.text_area(label, value, **common)
        else:
            st.text_input(label, value, placeholder="JSON" if kind == "json" else None, **common)

    def draw_in_columns(
        self, names: list[str], count: int, note: Callable[[str], str] = lambda name: ""
    ) -> None:
        for start in range(0, len(names), count):
            for column, name in zip(st.columns(count), names[start : start + count], strict=False):
                with column:
                    self.draw(name, note(name))

    def changes(self, folder: Path | None = None) -> dict[str, Any]:
        """The settings that the person has changed. Uploads are written under `folder`."""
        changed: dict[str, Any] = {}
        for name, schema in self.schemas.items():
            value = st.session_state.get(
                f"{self._key}-setting-{name}", self._shown(name) if not self.is_file(name) else None
            )
            if self.is_file(name):
                uploads = value if isinstance(value, list) else [value] if value else []
                if uploads and folder:
                    paths = [as_path(each, folder / f"{name}-{i}") for i, each in enumerate(uploads)]
                    changed[name] = paths if isinstance(value, list) else paths[0]
            elif value != self._shown(name):
                value = _from_json(name, value) if self._kind(name) == "json" else value
                changed[name] = None if value in ("", []) and schema.get("optional") else value
        return changed


def _from_json(name: str, text: str) -> Any:
    try:
        return json.loads(text or "null")
    except (ValueError, RecursionError) as error:
        if text.lstrip()[:1] in ("[", "{"):
            raise InputError(f"{label_of(name)} is not valid JSON: {error}.") from None
        return text

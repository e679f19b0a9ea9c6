"""The settings that most runs leave alone, drawn from their declarations."""

from __future__ import annotations

from typing import Any

import streamlit as st

from methodlab.backend.methods.dove.settings import Score

_SECTIONS = {
    "Writing": ("prompt", "priming", "system", "topics", "words"),
    "Codebook": ("embedder", "learn_from", "clustering", "rounds", "fewest_codes", "rewrites", "temperature"),
    "Scores": ("resamples", "codebooks", "epsilon", "gamma", "by_topic", "text_map"),
}


def more_settings(before: dict[str, Any]) -> dict[str, Any]:
    """The settings, and `seed`."""
    schemas = Score.model_json_schema()["properties"]
    chosen: dict[str, Any] = {}
    with st.expander("More settings"):
        for column, (title, names) in zip(st.columns(3, gap="large"), _SECTIONS.items(), strict=True):
            with column:
                st.markdown(f"**{title}**")
                chosen |= {
                    name: _field(name, schemas[name], before.get(name, schemas[name]["default"]))
                    for name in names
                }
        chosen["seed"] = column.number_input("Seed", 0, 2**32 - 1, before.get("seed", 0), key="dove-seed")
    return chosen


def _field(name: str, schema: dict[str, Any], value: Any) -> Any:
    label = name.replace("_", " ").capitalize()
    common: dict[str, Any] = {"key": f"dove-setting-{name}", "help": schema["description"]}
    schema = schema.get("anyOf", [schema])[0]
    if "enum" in schema:
        return st.selectbox(label, schema["enum"], schema["enum"].index(value), **common)
    if schema["type"] == "array":
        return st.text_area(f"{label}, one a line", "\n".join(value), **common).splitlines()
    if schema["type"] == "boolean":
        return st.checkbox(label, value, **common)
    if schema["type"] == "string":
        return (st.text_input if name == "embedder" else st.text_area)(label, value, **common)
    if schema["type"] == "integer":
        return st.number_input(label, schema["minimum"], schema["maximum"], value, **common)
    ends = float(schema["minimum"]), float(schema["maximum"])
    return st.number_input(label, *ends, value, 0.001, "%.3f", placeholder="Automatic", **common)

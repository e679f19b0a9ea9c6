"""Endpoints for chat models, the local models, and where the data is."""

from __future__ import annotations

import json
import os
from typing import Any

import streamlit as st

from methodlab.backend import running
from methodlab.backend.home import home
from methodlab.backend.models import endpoints, hub, preferences
from methodlab.backend.models.connection import check_connection
from methodlab.backend.models.endpoints import Endpoint
from methodlab.workers.launch import pool_is_running

from . import Page
from .widgets import jobs
from .widgets.feedback import act, escape, problems, reporting

_PRECISIONS = {
    "auto": ("Automatic", "The fastest that suits the device and the model."),
    "int8": ("int8", "Fastest on a CPU, in half the memory. Slightly less exact."),
    "bfloat16": ("bfloat16", "The weights as published. Needs a GPU or a recent CPU."),
    "float32": ("float32", "Exact, and several times slower."),
}


def render() -> None:
    st.title("Settings")
    left, right = st.columns([3, 2], gap="large")
    with left:
        st.subheader("Endpoints", anchor=False)
        st.caption(
            "Any OpenAI-compatible server: OpenAI, vLLM, Ollama, llama.cpp, LM Studio or `transformers "
            "serve`. Its models are then called `name:model`."
        )
        with reporting():
            known = endpoints.available_endpoints()
            for endpoint in known:
                _card(endpoint)
            with st.expander("Add an endpoint", expanded=not known):
                _form(None, f"new-{len(known)}")
    with right:
        _local_models()
        st.subheader("This machine", anchor=False)
        st.write(f"Data folder: {escape(home())}")
        st.write("The worker pool is running." if pool_is_running() else "The worker pool is starting.")


def _card(endpoint: Endpoint) -> None:
    key = (
        f"from {endpoint.key_variable}" if endpoint.key_variable else "saved" if endpoint.api_key else "none"
    )
    with st.container(border=True):
        st.write(f"**{escape(endpoint.name)}** · {escape(endpoint.base_url)} · key: {escape(key)}")
        with st.container(horizontal=True, vertical_alignment="bottom"):
            model = st.text_input(
                "Model to test", endpoint.model, key=f"model-{endpoint.name}-{endpoint.model}"
            )
            test = st.button("Test connection", key=f"test-{endpoint.name}")
            if st.button(
                "Try obvious pairs",
                key=f"pairs-{endpoint.name}",
                disabled=not model,
                help="Six calls that show whether it can judge for LILO.",
            ):
                running.submit(
                    "lilo.check-judge",
                    {"model": f"{endpoint.name}:{model}"},
                    subject=f"endpoint:{endpoint.name}",
                )
        if test:
            with st.spinner("Calling the server"):
                result = check_connection(endpoint, model)
            (st.success if result.ok else st.error)(escape(" ".join([result.message, *result.warnings])))
            if result.models:
                st.caption(f"It lists: {escape(', '.join(result.models[:30]))}")
        if check := jobs.follow(f"endpoint:{endpoint.name}"):
            share = check.data["obvious_pairs"]
            (st.success if share == 1 else st.warning)(
                f"{escape(check.settings['model'])} got {share:.0%} of the obvious pairs right."
            )
        if endpoint.name != "openai":
            with st.expander("Change or remove"):
                _form(endpoint, endpoint.name)
                st.button(
                    "Remove",
                    key=f"remove-{endpoint.name}",
                    on_click=act(f"endpoint-{endpoint.name}", endpoints.remove_endpoint, endpoint.name),
                )


def _form(old: Endpoint | None, key: str) -> None:
    shown = old or Endpoint.model_construct(name="", base_url="")
    place = f"endpoint-{key}"

    def field(name: str, widget: Any, label: str, value: Any, **options: Any) -> None:
        widget(
            label, value=value, key=f"{place}-{name}", help=Endpoint.model_fields[name].description, **options
        )

    def save() -> None:
        endpoints.save_endpoint(
            **{name: st.session_state[f"{place}-{name}"] for name in Endpoint.model_fields}
        )
        st.session_state[f"{place}-api_key"] = ""

    with st.form(place, border=False):
        a, b = st.columns([1, 2])
        field("name", a.text_input, "Name", shown.name, disabled=old is not None, placeholder="lab")
        field("base_url", b.text_input, "Base URL", shown.base_url, placeholder="http://localhost:8000/v1")
        field("model", a.text_input, "Default model", shown.model)
        field(
            "api_key",
            b.text_input,
            "API key",
            "",
            type="password",
            placeholder="unchanged" if shown.api_key else "none needed for a local server",
        )
        a, b, c = st.columns(3)
        field("concurrency", a.number_input, "Calls at once", shown.concurrency)
        field("timeout", b.number_input, "Timeout (s)", int(shown.timeout))
        field("token_cap", c.number_input, "Token cap", shown.token_cap, step=10_000, placeholder="none")
        a, b = st.columns([1, 2])
        field("key_variable", a.text_input, "Key variable", shown.key_variable)
        field(
            "extra_body", b.text_input, "Extra JSON", json.dumps(shown.extra_body) if shown.extra_body else ""
        )
        st.form_submit_button("Save endpoint", type="primary", on_click=act(place, save))
    problems(place)


def _local_models() -> None:
    st.subheader("Local models", anchor=False)
    missing = False
    for name, size in ((hub.DEFAULT_CHAT, "3.4 GB"), (hub.DEFAULT_EMBEDDER, "90 MB")):
        here = hub.on_disk(name) is not None
        missing |= not here
        st.write(
            f"{escape(name)} ({size}) " + (":green-badge[on disk]" if here else ":gray-badge[not downloaded]")
        )
    if missing:
        st.button("Download", on_click=jobs.download, args=([hub.DEFAULT_EMBEDDER, hub.DEFAULT_CHAT],))
        jobs.follow(jobs.DOWNLOADS)
    with reporting():
        _precision()


def _precision() -> None:
    def save() -> None:
        preferences.choose_precision(st.session_state["precision"])

    fixed = bool(os.environ.get(preferences.VARIABLE, "").strip())
    st.session_state["precision"] = preferences.chosen_precision()  # another tab may have changed it
    st.radio(
        "Precision of local replies",
        preferences.CHOICES,
        format_func=lambda choice: _PRECISIONS[choice][0],
        captions=[_PRECISIONS[choice][1] for choice in preferences.CHOICES],
        key="precision",
        on_change=act("precision", save),
        disabled=fixed,
    )
    st.caption(
        f"The environment variable {escape(preferences.VARIABLE)} has set this."
        if fixed
        else "It applies from the next run, which writes its replies anew. A device that lacks the one you "
        "choose uses its nearest."
    )
    problems("precision")


PAGE = Page("Settings", "settings", "settings", render, order=99, prominent=True, owners_only=True)

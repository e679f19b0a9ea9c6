"""Importing an archive, and seeing and freeing disk space."""

from __future__ import annotations

import io
import shutil

import streamlit as st

from methodlab.backend import registry, wording
from methodlab.backend.archives import reading
from methodlab.backend.archives.manifest import SUFFIX
from methodlab.backend.home import home
from methodlab.backend.store import disk

from ..feedback import act, escape, go, problems


def _import() -> None:
    st.session_state["imported"] = None
    if upload := st.session_state["archive"]:
        st.session_state["imported"] = reading.import_archive(io.BytesIO(upload.getvalue()), upload.name)


def _free(part: str) -> None:
    st.session_state["freed"] = disk.free([part], registry.steps())


def show() -> None:
    st.subheader("Import", anchor=False)
    st.file_uploader(
        f"A {SUFFIX} file with runs or a study",
        key="archive",
        help="Nothing here is overwritten. For a larger file, use `methodlab runs import FILE`.",
        on_change=act("import", _import),
    )
    with st.container():
        problems("import")
        if st.session_state["archive"] and (items := st.session_state.get("imported")) is not None:
            st.success(escape(reading.summary(items)))
            for item in [item for item in items if item.kind == "run"][:5]:
                label = f"Open {escape(item.name)} · {item.id}"
                st.button(label, type="tertiary", on_click=go, kwargs={"run": item.id})

    st.subheader("Disk", anchor=False)
    parts = disk.usage(registry.steps())
    total, room = sum(part.bytes for part in parts), shutil.disk_usage(home()).free
    st.write(f"{escape(home())} takes {wording.size(total)}, and its disk has {wording.size(room)} free.")
    with st.container():
        problems("disk")
        if (freed := st.session_state.pop("freed", None)) is not None:
            st.success(f"Freed {wording.size(freed)}.")
    for part in parts:
        name, size, action = st.columns([5, 2, 1], vertical_alignment="center")
        name.markdown(f"**{part.name.capitalize()}** &nbsp; :gray[{part.meaning}]")
        size.progress(part.bytes / max(total, 1), wording.size(part.bytes))
        if part.freeable and part.bytes:
            with action.popover(f"Free {part.name}"):
                st.write("This cannot be undone.")
                st.button(
                    "Remove for good",
                    key=f"free-{part.name}",
                    type="primary",
                    on_click=act("disk", _free, part.name),
                )
    st.caption("Pretrained models lie in the Hugging Face cache, which other programs share.")

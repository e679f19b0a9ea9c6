"""Fields for what is public about a table: its label, ranges and categories. None is filled from the rows."""

from __future__ import annotations

from typing import Any

import streamlit as st

from methodlab.backend.errors import InputError
from methodlab.backend.files.cells import listed
from methodlab.backend.files.tables import Table, read_table
from methodlab.backend.methods.kan import reading

from ..feedback import escape

_MOST_FIELDS = 100


class Declarations:
    """`earlier` holds the settings of the last run on a table like this one."""

    def __init__(self, table: Table, earlier: dict[str, Any], key: str) -> None:
        self._table, self._earlier, self._key = table, earlier, key
        self._given: dict[str, Any] = {"ranges": {}, "categories": {}}
        self._unranged: list[str] = []
        self._label()
        self._columns([name for name in table.columns if name != self._given["label"]])

    def settings(self) -> dict[str, Any]:
        if self._unranged:
            raise InputError(
                f"Give a low and a high for {listed([repr(name) for name in self._unranged], 8)}, or untick "
                "what you do not need."
            )
        return self._given

    def _label(self) -> None:
        table, (left, right) = self._table, st.columns(2)
        two_valued = (n for n in reversed(table.columns) if len(reading.label_values(table, n)) == 2)
        guess = table.find(self._earlier.get("label", "")) or next(two_valued, table.columns[-1])
        label = left.selectbox("Label", table.columns, table.columns.index(guess), key=f"{self._key}-label")
        values = list(reading.label_values(table, label).values())[:200]
        before = self._earlier.get("positive")
        first = values.index(before) if before in values else len(values) - 1 if values else None
        positive = right.selectbox("Value that means yes", values, first, key=f"{self._key}-yes-{label}")
        if len(values) != 2:
            st.warning(
                "This column has over two values, so every other value will mean no."
                if len(values) > 2
                else "This column has under two values, so there is nothing to learn."
            )
        self._given |= {"label": label, "positive": positive or ""}

    def _columns(self, names: list[str]) -> None:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown("**Public ranges.** Use what anyone could know, never the table's own extremes.")
            with st.popover("From a file", type="tertiary", icon=":material/upload:"):
                upload = st.file_uploader("A table with the columns column, low and high", key="kan-ranges")
        known = dict(self._earlier.get("ranges", {}))
        if upload:
            found = reading.ranges_in(read_table(upload.getvalue(), name=upload.name, expect=["low", "high"]))
            known |= {self._table.find(name): ends for name, ends in found.items()}
        key = f"{self._key}-{upload and upload.file_id}"
        with st.container(height=340 if len(names) > 7 else "content", border=False, gap="xsmall"):
            for name in names[:_MOST_FIELDS]:
                self._column(name, known.get(name), f"{key}-{name}")
        if rest := names[_MOST_FIELDS:]:
            self._given["ranges"] |= {name: known[name] for name in rest if name in known}
            st.caption(f"Of the other {len(rest):,} columns, those in your file of ranges are used.")
        used = {*self._given["ranges"], *self._given["categories"]}
        self._given["ignore"] = [name for name in names if name not in used]

    def _column(self, name: str, ends: Any, key: str) -> None:
        first, fields = st.columns([2, 3], vertical_alignment="center")
        categories, numeric = self._earlier.get("categories", {}).get(name), self._table.is_numeric(name)
        wanted = bool(ends or categories) or (numeric and name not in self._earlier.get("ignore", []))
        used = first.checkbox(escape(name), wanted, key=f"{key}-use")
        common: dict[str, Any] = {"label_visibility": "collapsed", "disabled": not used}
        if numeric and not categories:
            given = [
                place.number_input(
                    escape(f"{end} of {name}"),
                    value=value,
                    format="%g",
                    placeholder=end,
                    key=f"{key}-{end}",
                    **common,
                )
                for place, end, value in zip(
                    fields.columns(2), ("Low", "High"), ends or (None, None), strict=True
                )
            ]
            if used and None in given:
                self._unranged.append(name)
            elif used:
                self._given["ranges"][name] = given
            return
        typed = fields.multiselect(
            escape(f"Categories of {name}"),
            categories or [],
            categories,
            accept_new_options=True,
            placeholder="Type each category, then Enter" if used else "Text: tick it to name its categories",
            key=f"{key}-categories",
            **common,
        )
        if used and typed:
            self._given["categories"][name] = typed
        elif used:
            fields.caption("It is left out until it has categories.")

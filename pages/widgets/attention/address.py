"""A scene, and the address that holds all of it."""

from __future__ import annotations

from typing import Annotated, Any, get_args

import numpy as np
import streamlit as st
from pydantic import BeforeValidator, Field

from methodlab.backend.errors import InputError, unknown, validating
from methodlab.backend.files.exports import csv_bytes
from methodlab.backend.files.tables import Table, read_table
from methodlab.backend.methods.attention import starts
from methodlab.backend.methods.attention.settings import RULES, Matrix, Motion, Rule, Shape
from methodlab.backend.methods.attention.starts import Start, Tokens
from methodlab.backend.store import blobs, memos

_LONGEST_INLINE = 1500


class Scene(Motion):
    shape: Shape = "pentagon"
    count: int = Field(40, ge=0, le=100_000)
    #: Numbers written out, or the hash of a stored table. Empty for the shape's own.
    tokens: str = ""
    #: A matrix's name, or the same.
    matrix: str = "identity"
    rules: Annotated[list[Rule], BeforeValidator(lambda v: v.split(".") if isinstance(v, str) else v)] = (
        Field(list(RULES), min_length=1)
    )
    seed: int = Field(0, ge=0, lt=2**32)
    layer: int = Field(0, ge=0)
    head: int = Field(0, ge=0)

    def own_tokens(self) -> Tokens:
        if not self.tokens:
            return starts.generated(self.shape, self.count, self.seed)
        return (
            _stored_tokens(self.tokens)
            if blobs.DIGEST.fullmatch(self.tokens)
            else Tokens(_inline(self.tokens))
        )

    def own_matrix(self, dimensions: int) -> np.ndarray:
        for name in get_args(Matrix):
            if name == self.matrix:
                return starts.named_matrix(name, dimensions)
        if blobs.DIGEST.fullmatch(self.matrix):
            return starts.read_matrix(_stored(self.matrix))
        if self.matrix[:1].isalpha():
            raise unknown("matrix", self.matrix, get_args(Matrix))
        return _inline(self.matrix)

    def start(self) -> Start:
        tokens = self.own_tokens()
        return Start(tokens, self.own_matrix(tokens.x.shape[1]))


def _inline(text: str) -> np.ndarray:
    try:
        return np.array([[float(cell) for cell in row.split("_")] for row in text.split("~")])
    except ValueError:
        raise InputError(
            "The numbers in this address are incomplete. Was it cut short when it was copied?"
        ) from None


def _stored(digest: str) -> Table:
    if not blobs.path(digest).exists():
        raise InputError(
            "This address names a table that is not in this Methodlab's data folder. Upload it again."
        )
    return read_table(blobs.get(digest), name="The stored table", decimal=".")


@st.cache_resource(max_entries=4, show_spinner="Reading the tokens")
def _stored_tokens(digest: str) -> Tokens:
    return starts.read_tokens(table := _stored(digest), [name for name in table.columns if name != "label"])


def as_csv(tokens: Tokens) -> bytes:
    """With plain names for the coordinates, so that none can be taken for a label."""
    columns = Tokens(tokens.x).columns
    if not tokens.labels:
        return csv_bytes(columns, tokens.x.tolist())
    return csv_bytes(
        [*columns, "label"], [[*x, name] for x, name in zip(tokens.x.tolist(), tokens.labels, strict=True)]
    )


def written(tokens: Tokens) -> str:
    """Tokens, or a matrix's rows, as an address holds them."""
    if not tokens.labels and tokens.x.size < _LONGEST_INLINE:
        text = "~".join("_".join(f"{value:.12g}" for value in row) for row in tokens.x)
        if len(text) <= _LONGEST_INLINE:
            return text
    digest = blobs.put(as_csv(tokens))
    memos.put("attention-tables", digest, digest)  # so that it never counts as an unused file
    return digest


def _text(value: Any) -> str:
    return ".".join(value) if isinstance(value, list) else str(value)


def current(**defaults: Any) -> Scene:
    given = {name: st.query_params[name] for name in Scene.model_fields if name in st.query_params}
    with validating("This page's address"):
        return Scene(**(defaults | given))


def change(**values: Any) -> None:
    st.query_params.update({name: _text(value) for name, value in values.items()})


def whole(scene: Scene) -> dict[str, str]:
    return {name: _text(value) for name, value in scene.model_dump(exclude_defaults=True).items()}


def bound(scene: Scene, name: str) -> dict[str, Any]:
    """Arguments that make a widget show one field of the scene and write it to the address."""
    key, value = f"attention-{name}", getattr(scene, name)
    if st.session_state.get(key) != value:
        st.session_state[key] = value
    return {"key": key, "on_change": lambda: change(**{name: st.session_state[key]})}

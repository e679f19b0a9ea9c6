"""One file for each page. A file that defines `PAGE` appears in the navigation."""

from __future__ import annotations

import importlib
import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from functools import cache
from typing import Any

import streamlit as st


class Question(StrEnum):
    """What the home page groups the methods by."""

    STEER = "What should we try next?"
    VARIED = "How do we get varied text, true to a culture?"
    WHY = "Why do models and agents behave as they do?"
    COST = "How do we save cost, and keep trust?"
    TUNE = "How do we keep control of what a model learns?"
    REWARD = "How do we learn from imperfect rewards?"
    SCIENCE = "What can it do in our own field?"


@dataclass(frozen=True)
class Guide:
    """What a newcomer is told of a method, on the home page and at the foot of its own."""

    question: str
    #: Its purpose in one line.
    line: str
    authors: str
    #: Empty for a paper that is not on arXiv.
    arxiv: str
    reading: str
    differs: str

    @property
    def citation(self) -> str:
        link = f"[arXiv {self.arxiv}](https://arxiv.org/abs/{self.arxiv})"
        return f"{self.authors}, {link if self.arxiv else 'ICML 2026'}"


@dataclass(frozen=True)
class Page:
    title: str
    #: Its address; "" for the home page.
    path: str
    icon: str
    render: Callable[[], None]
    order: int = 50
    #: For a method's page, what it does.
    purpose: str = ""
    #: Whether it has a place of its own in the navigation bar. The others share a menu.
    prominent: bool = False
    guide: Guide | None = None
    #: Hidden from a shared app's viewers.
    owners_only: bool = False

    def for_streamlit(self) -> Any:
        return st.Page(
            self.render,
            title=self.title,
            icon=f":material/{self.icon}:",
            url_path=self.path or "home",
            default=not self.path,
        )


@cache
def all_pages() -> list[Page]:
    modules = [
        importlib.import_module(f"{__name__}.{m.name}") for m in pkgutil.iter_modules(__path__) if not m.ispkg
    ]
    return sorted((module.PAGE for module in modules), key=lambda page: page.order)

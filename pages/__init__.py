"""One file for each page. A file that defines `PAGE` appears in the navigation."""

from __future__ import annotations

import importlib
import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import streamlit as st


@dataclass(frozen=True)
class Page:
    title: str
    #: Its address; "" for the home page.
    path: str
    icon: str
    render: Callable[[], None]
    order: int = 50
    #: For a method's page, what the home page says of it.
    purpose: str = ""
    #: Whether it has a place of its own in the navigation bar. The others share a menu.
    prominent: bool = False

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

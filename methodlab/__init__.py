"""Methodlab from Python. The names in `__all__` are the public ones; everything else may change."""

from __future__ import annotations

from importlib import import_module as _import_module
from pathlib import Path as _Path
from typing import TYPE_CHECKING, Any

_here = _Path(__file__).parent
if not (_here / "backend").is_dir():
    # In a checkout, backend/, workers/ and pages/ lie beside this package; a wheel puts them inside.
    __path__.append(str(_here.parent))

if TYPE_CHECKING:
    from ._api import run, submit, sweep, wait
    from .backend.errors import InputError
    from .backend.methods.lilo.study import Study
    from .backend.methods.n2m.predictor import PosePredictor
    from .backend.methods.uniscale.router import Router

__all__ = ["InputError", "PosePredictor", "Router", "Study", "run", "submit", "sweep", "wait"]

# Loaded on first use, which keeps the command line and the pool's processes quick to start.
_HOMES = {
    "InputError": ".backend.errors",
    "PosePredictor": ".backend.methods.n2m.predictor",
    "Router": ".backend.methods.uniscale.router",
    "Study": ".backend.methods.lilo.study",
    **dict.fromkeys(["run", "submit", "sweep", "wait"], "._api"),
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'methodlab' has no attribute '{name}'")
    return getattr(_import_module(_HOMES[name], __name__), name)


def __dir__() -> list[str]:
    return __all__

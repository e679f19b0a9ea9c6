"""Imports run one way, and the web process stays light."""

import ast
import subprocess
import sys
import zipfile
from importlib.util import resolve_name

import pytest
from hatchling.builders.wheel import WheelBuilder

from .conftest import ROOT

ABOVE_BACKEND = (
    "streamlit",
    "dask",
    "distributed",
    "typer",
    "methodlab.pages",
    "methodlab.workers",
    "methodlab._cli",
)


def imports(file):
    package = ".".join(["methodlab", *file.relative_to(ROOT).parts[:-1]])
    for node in ast.walk(ast.parse(file.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


def forbidden(file):
    parts = file.relative_to(ROOT).parts
    banned = ["backend.", "workers.", "pages."]
    if parts[0] == "backend":
        banned += ABOVE_BACKEND
    if parts[:2] != ("backend", "store"):
        banned += ["sqlite3", "methodlab.backend.store.database.transaction"]
    if parts[0] == "pages":
        banned += ["torch", "dask", "distributed"]
    if parts[0] == "backend" and parts[1] != "registry.py":
        others = [
            m.name for m in (ROOT / "backend" / "methods").iterdir() if parts[1:3] != ("methods", m.name)
        ]
        banned += [f"methodlab.backend.methods.{name}." for name in others]
    return tuple(banned)


@pytest.mark.parametrize("folder", ["backend", "pages", "workers"])
def test_imports_run_one_way(folder):
    files = list((ROOT / folder).rglob("*.py"))
    assert (
        files
        and [(f.name, name) for f in files for name in imports(f) if name.startswith(forbidden(f))] == []
    )


def test_pages_settings_and_figures_import_without_torch():
    script = (
        "import sys, methodlab.pages as p, methodlab.backend.registry as r; p.all_pages(); r.experiments(); "
        "print({'torch', 'distributed'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True, cwd=ROOT).strip() == "set()"


def test_a_wheel_holds_everything_under_one_name(tmp_path):
    with zipfile.ZipFile(
        next(WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"]))
    ) as wheel:
        names = {name for name in wheel.namelist() if ".dist-info/" not in name}
        wheel.extractall(tmp_path / "site")
    assert all(name.startswith("methodlab/") for name in names)
    assert {"methodlab/app.py", "methodlab/.streamlit/config.toml", "methodlab/assets/logo.svg"} <= names
    script = (
        "import methodlab, methodlab.pages as p; p.all_pages(); print(methodlab.Study.names(), p.__file__)"
    )
    assert subprocess.check_output(
        [sys.executable, "-c", script], text=True, cwd=tmp_path / "site"
    ).startswith(f"[] {tmp_path}")

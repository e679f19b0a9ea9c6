"""The manual's walk-through for adding a method, run from a folder of its own."""

import re
import subprocess
import sys

from .conftest import ROOT

SCRIPT = """
import sys
import methodlab, methodlab.backend.methods as methods, methodlab.pages as pages
from methodlab.backend.documents import of_runs
from streamlit.testing.v1 import AppTest

methods.__path__.append(sys.argv[1] + "/backend/methods")
pages.__path__.append(sys.argv[1] + "/pages")
run = methodlab.run("dice.roll", rolls=4000)
assert abs(run.metrics["fair"]["mean"]["value"] - 3.5) < 0.1
assert b"<td>rolls</td><td>4000</td>" in of_runs.of([run.id]).html()
shown = "import streamlit as st; from methodlab.pages import all_pages; "
shown += "every = sorted(all_pages(), key=lambda page: page.path != 'dice'); "
shown += "st.navigation([page.for_streamlit() for page in every if page.path]).run()"
page = AppTest.from_string(shown, default_timeout=60).run()
assert not page.exception, page.exception
print(page.number_input[0].label, list(page.dataframe[0].value))
"""


def test_a_twentieth_method_needs_only_its_own_two_files(tmp_path):
    blocks = re.findall(
        r"```python\n# (\S+)\n(.*?)```", (ROOT / "docs/architecture.md").read_text("utf-8"), re.S
    )
    for name, source in [*blocks, ("backend/methods/dice/__init__.py", "")]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(source)
    said = subprocess.check_output([sys.executable, "-c", SCRIPT, tmp_path], text=True, cwd=ROOT)
    assert len(blocks) == 2 and said.strip() == "Rolls ['', 'fair']"

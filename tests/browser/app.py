"""The real app in a process of its own, and Chromium. The size benchmark uses these too."""

import os
import shutil
import subprocess
import sys
import tempfile
import urllib.request
from contextlib import contextmanager

import psutil
from playwright.sync_api import sync_playwright

from tests.serve import free_port
from tests.waiting import eventually, gone

from .steps import follow

CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)


class App:
    """Runs on the data folder that METHODLAB_HOME names."""

    def __init__(self, *options):
        self.options = options
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"

    def __enter__(self):
        self.log = tempfile.TemporaryFile()
        command = [sys.executable, "-m", "methodlab", "--port", str(self.port), *self.options]
        self.process = psutil.Popen(
            command,
            stdout=self.log,
            stderr=subprocess.STDOUT,
            stdin=subprocess.DEVNULL,
            env=os.environ | {"STREAMLIT_SERVER_HEADLESS": "true"},
        )
        eventually(self._healthy)
        return self

    def _healthy(self):
        assert self.process.poll() is None, self.output()
        try:
            return (
                urllib.request.build_opener(urllib.request.ProxyHandler({}))
                .open(f"{self.url}/_stcore/health", timeout=2)
                .status
                == 200
            )
        except OSError:
            return False

    def output(self):
        self.log.seek(0)
        return self.log.read().decode()

    def has_torch(self):
        return any("libtorch" in each.path for each in self.process.memory_maps())

    def __exit__(self, *error):
        family = [self.process, *self.process.children(recursive=True)]
        self.process.terminate()
        eventually(lambda: all(map(gone, family)))
        self.process.wait()
        printed = self.output()
        self.log.close()
        assert "Traceback" not in printed, printed


@contextmanager
def chromium():
    """A browser context whose pages wait as long as a slow machine may need."""
    with sync_playwright() as playwright:
        flags = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=flags)
        context = browser.new_context(viewport={"width": 1440, "height": 1400})
        context.set_default_timeout(75_000)
        context.on("page", follow)
        yield context
        browser.close()

"""JupyterLab on loopback, with a notebook open in Chromium."""

import json
import os
import shutil
import subprocess
import sys
from contextlib import contextmanager

import nbformat
from playwright.sync_api import expect, sync_playwright
from support import wait_for

QUIET_BROWSER = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


class Lab:
    def __init__(self, page, path):
        self.page, self.path = page, path

    def menu(self, *labels):
        self.page.get_by_role("menuitem", name=labels[0], exact=True).click()
        for label in labels[1:]:
            self.page.locator(".lm-Menu-itemLabel").get_by_text(label, exact=True).click()

    def button(self, label):
        return self.page.get_by_role("button", name=label, exact=True)

    def cell(self, text):
        return self.page.locator(".jp-CodeCell", has_text=text).first

    def wait_until_idle(self, seconds=60):
        running = self.page.locator(".jp-InputPrompt", has_text="*")
        expect(running).to_have_count(0, timeout=seconds * 1000)

    def save(self):
        before = self.path.stat().st_mtime_ns
        self.page.keyboard.press("Control+s")
        wait_for(lambda: self.path.stat().st_mtime_ns != before and self.path.stat().st_size)
        self.page.wait_for_timeout(500)
        return nbformat.read(self.path, 4)


@contextmanager
def _server(folder, home):
    settings = home / "settings/@jupyterlab"
    for package, plugin, values in [
        ("apputils-extension", "notification", {"fetchNews": "false", "checkForUpdates": False}),
        ("notebook-extension", "tracker", {"windowingMode": "none"}),
    ]:
        (settings / package).mkdir(parents=True, exist_ok=True)
        (settings / package / f"{plugin}.jupyterlab-settings").write_text(json.dumps(values))
    places = {
        "JUPYTER_CONFIG_DIR": "config",
        "JUPYTER_DATA_DIR": "data",
        "JUPYTER_RUNTIME_DIR": "runtime",
        "JUPYTERLAB_SETTINGS_DIR": "settings",
        "JUPYTERLAB_WORKSPACES_DIR": "workspaces",
    }
    environment = os.environ | {name: str(home / place) for name, place in places.items()}
    command = [sys.executable, "-m", "jupyterlab", "--no-browser", "--ip=127.0.0.1", "--allow-root"]
    command += ["--LabApp.extension_manager=readonly", "--log-level=ERROR"]
    with subprocess.Popen(command, cwd=folder, env=environment) as server:
        try:
            info = home / f"runtime/jpserver-{server.pid}.json"
            yield json.loads(wait_for(lambda: info.exists() and info.read_text()))
        finally:
            server.terminate()


@contextmanager
def open_in_lab(path, home, height=1400):
    """`home` takes Jupyter's own files."""
    with _server(path.parent, home) as server, sync_playwright() as playwright:
        program = shutil.which("chromium") or shutil.which("google-chrome")
        browser = playwright.chromium.launch(executable_path=program, args=QUIET_BROWSER)
        page = browser.new_page(viewport={"width": 1000, "height": height})
        page.set_default_timeout(90_000)
        page.goto(f"{server['url']}doc/tree/{path.name}?token={server['token']}")
        page.get_by_text("| Idle").wait_for()
        yield Lab(page, path)
        browser.close()

"""Drives a private JupyterLab in Chromium."""

import json
import os
import secrets
import socket
import subprocess
import sys
import time
import urllib.error
import urllib.request
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

import nbformat
from playwright.sync_api import Page, expect, sync_playwright

CHROMIUM_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
# The launcher must do without this.
NO_NEWS = {"apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False}}
SETTINGS = {
    # Cells outside the viewport are otherwise absent from the page.
    "notebook-extension/tracker": {"windowingMode": "none"},
}
LAB_FLAGS = [
    "--no-browser",
    "--ServerApp.port_retries=0",
    "--LabApp.expose_app_in_browser=True",
    "--LabApp.news_url=None",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    "--LabApp.extension_manager=readonly",
]
STATE_FOLDERS = [
    "JUPYTER_CONFIG_DIR",
    "JUPYTER_DATA_DIR",
    "JUPYTER_RUNTIME_DIR",
    "JUPYTERLAB_SETTINGS_DIR",
    "JUPYTERLAB_WORKSPACES_DIR",
    "IPYTHONDIR",
]
JUPYTERLAB = [sys.executable, "-m", "jupyterlab", "--allow-root", "--ip=127.0.0.1"]
PANEL = "window.jupyterapp?.shell.currentWidget"
PATIENCE_MS = 90_000

# A first use compiles the decoders.
expect.set_options(timeout=30_000)


@dataclass
class Server:
    url: str
    token: str
    root: Path

    def api(self, path, method="GET"):
        headers = {"Authorization": f"token {self.token}"}
        request = urllib.request.Request(f"{self.url}/api/{path}", method=method, headers=headers)
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=30) as reply:
            return json.loads(reply.read() or "null")


@contextmanager
def serve(root, command=JUPYTERLAB):
    """Run a Jupyter server on loopback, in `root` and with all of its state there."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    server = Server(f"http://127.0.0.1:{port}", secrets.token_hex(16), root)
    env = os.environ | {name: str(root / ".state" / name) for name in STATE_FOLDERS}
    env |= {"JUPYTER_TOKEN": server.token, "PATH": f"{Path(command[0]).parent}{os.pathsep}{env['PATH']}"}
    if command is JUPYTERLAB:
        # Lets a notebook import the tests' own helpers.
        env["PYTHONPATH"] = str(Path(__file__).parents[2])
    for plugin, values in (SETTINGS | NO_NEWS if command is JUPYTERLAB else SETTINGS).items():
        path = Path(env["JUPYTERLAB_SETTINGS_DIR"], "@jupyterlab", f"{plugin}.jupyterlab-settings")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(values))
    log = root / ".state" / "server.log"
    with log.open("w") as output:
        arguments = [*command, f"--port={port}", *LAB_FLAGS]
        process = subprocess.Popen(arguments, cwd=root, env=env, stdout=output, stderr=output)
    try:
        deadline = time.monotonic() + PATIENCE_MS / 1000
        while not _answers(server):
            if process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(log.read_text())
            time.sleep(0.2)
        yield server
    finally:
        process.terminate()
        process.wait(30)


def _answers(server):
    try:
        return bool(server.api("status"))
    except urllib.error.HTTPError as error:
        return error.code in (403, 404)  # Voila has no status page.
    except OSError:
        return False


@contextmanager
def chromium(executable):
    with sync_playwright() as playwright:
        # Scrollbars take room on a user's screen, so they should in a screenshot.
        options = {"args": CHROMIUM_FLAGS, "ignore_default_args": ["--hide-scrollbars"]}
        browser = playwright.chromium.launch(executable_path=executable, **options)
        yield browser
        browser.close()


@dataclass
class Notebook:
    page: Page
    folder: Path
    blocked: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)

    def command(self, name, **arguments):
        self.page.evaluate("async ([n, a]) => { await jupyterapp.commands.execute(n, a) }", [name, arguments])

    def output(self, index):
        return self.page.locator(".jp-Notebook .jp-Cell").nth(index).locator(".jp-Cell-outputArea")

    def run(self, index, wait=True):
        """Execute one cell and return a locator for its output."""
        self.page.evaluate(f"i => {{ ({PANEL}).content.activeCellIndex = i }}", index)
        self.page.evaluate(
            f"async () => {{ {'await' * wait} jupyterapp.commands.execute('notebook:run-cell') }}"
        )
        return self.output(index)

    def wait_until_ready(self):
        idle = f"{PANEL}?.sessionContext?.session?.kernel?.status === 'idle'"
        self.page.wait_for_function(idle, timeout=PATIENCE_MS)
        self.page.locator("#jupyterlab-splash").wait_for(state="detached")

    def tab_to(self, target, most=40):
        """Press Tab until `target` has the focus."""
        for _ in range(most):
            self.page.keyboard.press("Tab")
            if target.evaluate("element => element === document.activeElement"):
                return
        raise AssertionError(f"Tab does not reach {target}")

    def theme(self, name):
        """Switch to "Light" or "Dark"."""
        self.command("apputils:change-theme", theme=f"JupyterLab {name}")
        expect(self.page.locator("body")).to_have_attribute("data-jp-theme-name", f"JupyterLab {name}")
        self.page.locator("#jupyterlab-splash").wait_for(state="detached")

    def screenshot(self, output, path, width=None):
        """Save a picture of the explorer in `output`, with the window `width` pixels wide."""
        if width:
            self.page.set_viewport_size({"width": width, "height": self.page.viewport_size["height"]})
        self.page.mouse.move(0, 0)
        self.page.wait_for_timeout(500)
        output.locator(".lx-explorer").screenshot(path=path)


@contextmanager
def opened(server, browser, name):
    """Open a notebook of the server's. Leaving fails on any page error or request beyond loopback."""
    context = browser.new_context(viewport={"width": 1400, "height": 1300})
    notebook = Notebook(context.new_page(), server.root)

    def refuse(route):
        notebook.blocked.append(route.request.url)
        route.abort()

    try:
        context.route(lambda url: urlsplit(url).hostname not in ("127.0.0.1", None), refuse)
        notebook.page.on("pageerror", lambda error: notebook.errors.append(str(error)))
        workspace = secrets.token_hex(4)
        notebook.page.goto(f"{server.url}/lab/workspaces/{workspace}/tree/{name}?token={server.token}")
        notebook.wait_until_ready()
        notebook.page.evaluate("() => jupyterapp.shell.collapseLeft()")
        yield notebook
        assert notebook.blocked == []
        assert notebook.errors == []
    finally:
        context.close()
        for session in server.api("sessions"):
            server.api(f"sessions/{session['id']}", "DELETE")


def notebook_of(cells):
    document = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(source) for source in cells])
    # Without a kernelspec a "Select Kernel" dialog blocks the page.
    document.metadata.kernelspec = {"name": "python3", "display_name": "Python 3", "language": "python"}
    return document


def new_notebook(server, browser, cells):
    name = f"{secrets.token_hex(4)}.ipynb"
    nbformat.write(notebook_of(cells), server.root / name)
    return opened(server, browser, name)

"""Drives Debian's Firefox over WebDriver BiDi. Playwright needs its own patched build of that browser."""

import base64
import json
import re
import subprocess
import time
from contextlib import closing, contextmanager

import websocket

from tests.support.lab import PATIENCE_MS

# With no name look-ups and no proxy, the browser can reach only the address that it is given.
PREFERENCES = {
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
}
ENTER, END, CONTROL = "\ue007", "\ue010", "\ue009"


def until(attempt, describe):
    """The first true result of `attempt`."""
    deadline = time.monotonic() + PATIENCE_MS / 1000
    while not (result := attempt()):
        assert time.monotonic() < deadline, describe()
        time.sleep(0.2)
    return result


@contextmanager
def launched(executable, profile):
    """A headless Firefox with one page, and all of its state in the folder `profile`."""
    lines = (f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in PREFERENCES.items())
    (profile / "user.js").write_text("".join(lines))
    command = [executable, "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port", "0"]
    log = profile / "output.log"
    with log.open("w") as output, subprocess.Popen(command, stdout=output, stderr=output) as process:
        try:
            port = until(lambda: re.search(r"ws://127\.0\.0\.1:(\d+)\n", log.read_text()), log.read_text)[1]
            options = {"suppress_origin": True, "http_no_proxy": ["127.0.0.1"], "timeout": PATIENCE_MS / 1000}
            with closing(websocket.create_connection(f"ws://127.0.0.1:{port}/session", **options)) as line:
                yield Page(line)
        finally:
            process.terminate()


class Page:
    """Clicks and keys are real input events. `errors` collects the page's uncaught exceptions."""

    def __init__(self, line):
        self._line, self.errors = line, []
        self._ask("session.new", capabilities={"alwaysMatch": {"unhandledPromptBehavior": "accept"}})
        self._ask("session.subscribe", events=["log.entryAdded"])
        self._context = self._ask("browsingContext.create", type="tab")["context"]
        size = {"width": 1400, "height": 1300}
        self._ask("browsingContext.setViewport", context=self._context, viewport=size)

    def _ask(self, method, **parameters):
        self._line.send(json.dumps({"id": 1, "method": method, "params": parameters}))
        while (message := json.loads(self._line.recv()))["type"] == "event":
            if message["params"]["type"] == "javascript" and message["params"]["level"] == "error":
                self.errors.append(message["params"]["text"])
        assert message["type"] == "success", message
        return message["result"]

    def goto(self, url):
        self._ask("browsingContext.navigate", context=self._context, url=url, wait="complete")

    def evaluate(self, expression):
        """A plain value, or for an element its id."""
        target = {"context": self._context}
        answer = self._ask("script.evaluate", expression=expression, target=target, awaitPromise=True)
        assert answer["type"] == "success", answer
        return answer["result"].get("sharedId") or answer["result"].get("value")

    def find(self, selector, text=""):
        """Wait for a visible element that holds `text`, and scroll to it."""
        search = f"""(() => {{
            const found = [...document.querySelectorAll({json.dumps(selector)})]
                .find((node) => node.checkVisibility() && node.textContent.includes({json.dumps(text)}));
            found?.scrollIntoView({{ block: "nearest" }});
            return found;
        }})()"""
        seen = f"document.querySelector({json.dumps(selector)})?.innerText"
        return until(
            lambda: self.evaluate(search), lambda: f"no {selector} {text!r} in {self.evaluate(seen)}"
        )

    def click(self, selector, text=""):
        origin = {"type": "element", "element": {"sharedId": self.find(selector, text)}}
        presses = [{"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp")]
        self._perform("pointer", [{"type": "pointerMove", "x": 0, "y": 0, "origin": origin}, *presses])

    def press(self, *chords):
        """Press each chord, which is a string of the keys that are held together."""
        kinds = ("keyDown", "keyUp")
        self._perform("key", [{"type": k, "value": key} for chord in chords for k in kinds for key in chord])

    def fill(self, selector, text):
        """Type over what a field holds."""
        self.click(selector)
        self.press(CONTROL + "a", *text.replace("\n", ENTER))

    def upload(self, selector, path):
        element = {"sharedId": self.evaluate(f"document.querySelector({json.dumps(selector)})")}
        self._ask("input.setFiles", context=self._context, element=element, files=[str(path)])

    def screenshot(self, path):
        picture = self._ask("browsingContext.captureScreenshot", context=self._context)
        path.write_bytes(base64.b64decode(picture["data"]))

    def _perform(self, device, actions):
        source = {"type": device, "id": device, "actions": actions}
        self._ask("input.performActions", context=self._context, actions=[source])

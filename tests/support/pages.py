"""Drives the web pages: in Chromium through Playwright, and in Firefox through WebDriver BiDi."""

import json
import os

import pytest
from playwright.sync_api import expect
from websockets.sync.client import connect

from tests.support.processes import ROOT, Process, free_port, wait_until

PATIENCE_MS = 60_000
PHONE = {"width": 340, "height": 700}
MARKUP = "<img src=x onerror=alert(1)>"
AXE = ROOT / "node_modules" / "axe-core" / "axe.min.js"

expect.set_options(timeout=PATIENCE_MS)


def drop(page, files):
    """Drops files, given as a map from name to text, on the page."""
    page.evaluate(
        """(files) => {
            const dataTransfer = new DataTransfer();
            for (const [name, text] of Object.entries(files)) dataTransfer.items.add(new File([text], name));
            const event = new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true });
            document.body.dispatchEvent(event);
        }""",
        files,
    )


def fits_width(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def accessibility_findings(page):
    """What axe-core rates serious or critical on the page as it stands, in light and in dark colours."""
    if not AXE.exists():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("axe-core is not installed: run npm ci")
    if not page.evaluate("'axe' in window"):
        page.evaluate(AXE.read_text())
    findings, runs = [], {"light": {}}
    if "dark" in page.evaluate("getComputedStyle(document.documentElement).colorScheme"):
        runs = {"dark": {"runOnly": ["color-contrast"]}} | runs
    for scheme, options in runs.items():
        page.emulate_media(color_scheme=scheme, reduced_motion="reduce")
        report = page.evaluate("(options) => axe.run({ ...options, resultTypes: ['violations'] })", options)
        findings += [
            f"{scheme}: {violation['id']} at {node['target']}: {node['failureSummary']}"
            for violation in report["violations"]
            if violation["impact"] in ("serious", "critical")
            for node in violation["nodes"]
        ]
    return findings


class Firefox(Process):
    """One tab of a headless Firefox. Playwright drives only its own build of it."""

    TAB, ENTER = "\ue004", "\ue007"

    def __init__(self, program, directory):
        port = free_port()
        command = [program, "--headless", "--profile", directory, "--remote-debugging-port", port]
        super().__init__(command, directory / "firefox.log", os.environ | {"HOME": str(directory)})
        self.errors = []
        self.socket = connect(f"ws://127.0.0.1:{port}/session", proxy=None).__enter__()
        self.call("session.new", capabilities={})
        self.call("session.subscribe", events=["log.entryAdded"])
        self.tab = self.call("browsingContext.create", type="tab")["context"]

    def ready(self):
        return "WebDriver BiDi listening" in self.log()

    def stop(self):
        if hasattr(self, "socket"):
            self.socket.close()
        super().stop()

    def call(self, method, **params):
        self.socket.send(json.dumps({"id": 1, "method": method, "params": params}))
        while (message := json.loads(self.socket.recv(PATIENCE_MS / 1000)))["type"] == "event":
            if message["params"]["type"] == "javascript":
                self.errors.append(message["params"]["text"])
        assert message["type"] == "success", message
        return message["result"]

    def open(self, url):
        self.call("browsingContext.navigate", context=self.tab, url=url, wait="complete")

    def evaluate(self, expression):
        reply = self.call(
            "script.evaluate", expression=expression, target={"context": self.tab}, awaitPromise=True
        )
        assert reply["type"] == "success", reply
        return reply["result"].get("value")

    def press(self, *keys):
        actions = [{"type": kind, "value": key} for key in keys for kind in ("keyDown", "keyUp")]
        self.call(
            "input.performActions",
            context=self.tab,
            actions=[{"type": "key", "id": "keys", "actions": actions}],
        )

    def wait_for(self, selector, text=""):
        """Waits until the first element that matches is shown and holds the text."""
        element = f"document.querySelector({json.dumps(selector)})"
        check = f"{element}?.checkVisibility() && {element}.textContent.includes({json.dumps(text)})"
        wait_until(lambda: self.evaluate(check), PATIENCE_MS / 1000, step=0.05)

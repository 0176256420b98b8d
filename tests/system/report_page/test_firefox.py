"""The main path in stock Firefox. Playwright cannot drive it, so this speaks WebDriver BiDi."""

import json
import subprocess
from itertools import count

import pytest
from scipy import special
from sklearn.metrics import log_loss
from websockets.sync.client import connect

from tests.support import wait_until
from tests.system.report_page.driver import as_csv, study
from tests.system.tools import program

PREFERENCES = {
    # With no names resolved, nothing in the background can reach the network.
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "browser.download.folderList": 2,
}


class Tab:
    def __init__(self, socket):
        self._socket, self._ids = socket, count()
        self._command("session.new", capabilities={})
        self._context = self._command("browsingContext.create", type="tab")["context"]

    def _command(self, method, **params):
        self._socket.send(json.dumps({"id": next(self._ids), "method": method, "params": params}))
        reply = json.loads(self._socket.recv(timeout=120))
        assert reply["type"] == "success", reply
        return reply["result"]

    def goto(self, url):
        self._command("browsingContext.navigate", context=self._context, url=url, wait="complete")

    def evaluate(self, expression):
        options = {"target": {"context": self._context}, "userActivation": True}
        reply = self._command(
            "script.evaluate", expression=expression, awaitPromise=True, **options
        )
        assert reply["type"] == "success", reply
        return reply["result"]

    def upload(self, path):
        picker = {"sharedId": self.evaluate("document.getElementById('file')")["sharedId"]}
        self._command("input.setFiles", context=self._context, element=picker, files=[str(path)])


@pytest.fixture
def tab(tmp_path):
    (profile := tmp_path / "profile").mkdir()
    preferences = PREFERENCES | {"browser.download.dir": str(tmp_path)}
    lines = (f'user_pref("{name}", {json.dumps(x)});' for name, x in preferences.items())
    (profile / "user.js").write_text("\n".join(lines))
    command = [program("firefox-esr"), "--headless", "--no-remote", "--profile", profile]
    with subprocess.Popen([*command, "--remote-debugging-port=0"]) as firefox:
        try:
            announced = profile / "WebDriverBiDiServer.json"
            server = json.loads(wait_until(lambda: announced.exists() and announced.read_text()))
            with connect(f"ws://127.0.0.1:{server['ws_port']}/session", proxy=None) as socket:
                yield Tab(socket)
        finally:
            firefox.terminate()


def test_a_file_is_evaluated_saved_and_opened(tab, server, tmp_path):
    labels, log_odds, _ = study()
    models = {"p_old": special.expit(log_odds / 4), "p_new": special.expit(log_odds)}
    (tmp_path / "scores.csv").write_bytes(as_csv({"label": labels, **models}))

    def check_report():
        plots = "document.querySelectorAll('.js-plotly-plot .trace').length"
        wait_until(lambda: tab.evaluate(plots)["value"] == 5)
        text = tab.evaluate("document.getElementById('report').innerText")["value"]
        assert text.startswith("p_new is the better model.")
        assert all(f"{log_loss(labels, scores):.4f}" in text for scores in models.values())

    tab.goto(server.url)
    tab.upload(tmp_path / "scores.csv")
    check_report()
    tab.evaluate("document.querySelector('.summary button').click()")
    saved = tmp_path / "scores-report.html"
    wait_until(lambda: saved.exists() and saved.read_bytes().endswith(b"</html>\n"))
    tab.goto(saved.as_uri())
    check_report()

import re
import shutil

import pytest
import requests
from playwright.sync_api import sync_playwright

from olclassify import demo
from tests.predicted import predict
from tests.program import Program

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
HOSTILE = '<img src=x onerror="window.hacked=1">Ferns & <b>Fronds</b>'


class Server:
    def __init__(self, program):
        self.program, self._process = program, program.start("serve", "--port", 0)
        self.url = re.search(r"http://\S+", self._process.stderr.readline())[0]

    def get(self, path, **options):
        return requests.get(self.url + path, timeout=60, **options)

    def post(self, path, **options):
        return requests.post(self.url + path, timeout=60, **options)

    def stop(self):
        """All that it logged."""
        self._process.terminate()
        return "".join(self._process.communicate())


@pytest.fixture(scope="session")
def server(first_night, tmp_path_factory):
    """Serves the demo's library after a night in which two titles turned to markup, and two books to one work."""
    folder = tmp_path_factory.mktemp("served")
    shutil.copytree(first_night / "home", folder / "home")
    editions = [edition for edition, *_ in demo.books()]
    for n in (1, 8):
        editions[n] |= {"title": HOSTILE, "revision": 2}
    editions[18] |= {"works": editions[8]["works"], "revision": 2}
    demo.write_dump(folder, "editions", "2026-02-28", editions)
    program = Program(folder / "home")
    program("run", "--dumps", folder, "--texts", first_night / "library/texts", "--discover")
    running = Server(program)
    yield running
    running.stop()


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=[offline, "--disable-quic"])


@pytest.fixture
def page(browser):
    with browser.new_context() as context:
        page, errors = context.new_page(), []
        page.on("pageerror", lambda error: errors.append(error))
        yield page
        assert not errors
        assert page.evaluate("window.hacked") is None


@pytest.fixture
def desk(keyed, bot):
    """A server at which a class and two subjects of one book wait, and then a subject of another."""
    for edition in (n for n in range(20, 101) if n % 10 in (9, 0)):
        predict(keyed[0], edition)
    predict(keyed[0], 19, "Birds", "Zoology", code="QL")
    predict(keyed[0], 9, unsure=["Mosses", "Gorges"], accepted=False)
    predict(keyed[0], 10, unsure=["Rivers"])
    server = Server(bot)
    yield server
    server.stop()

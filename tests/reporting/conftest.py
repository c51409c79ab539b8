"""A real browser, in which any console error, dialog or request to elsewhere fails the test."""

import threading

import pytest

from railsense.reporting.server import listen


@pytest.fixture
def new_page(browser):
    """Open a page in a browser profile of its own."""
    pages, faults = [], []

    def new():
        pages.append(page := browser.new_page(viewport={"width": 1366, "height": 900}))
        # Tests that stop or fail a server look at what the page says about it.
        page.on("console", lambda it: "Failed to load" in it.text or faults.append(it.text))
        page.on("pageerror", faults.append)
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        local = ("file:", "data:", "http://127.0.0.1:")
        page.on("request", lambda it: it.url.startswith(local) or faults.append(it.url))
        return page

    yield new
    for page in pages:
        page.close()
    assert faults == []


@pytest.fixture
def page(new_page):
    return new_page()


@pytest.fixture
def serve():
    """Serve a folder as `review` does, and return its address."""
    servers = []

    def start(folder):
        servers.append(server := listen(folder, 0))
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        return f"http://127.0.0.1:{server.port}/"

    yield start
    for server in servers:
        server.shutdown()

"""Real Chromium, kept off the network."""

from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from tests.programs import program

_OFFLINE = ["--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"]


@contextmanager
def chromium():
    path = program("chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=["--disable-gpu", *_OFFLINE])
        yield browser
        browser.close()

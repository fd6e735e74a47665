"""Headless Chromium, and a real server for it to visit."""

import shutil
import socket
import threading
from contextlib import ExitStack, contextmanager
from urllib.parse import urlsplit

import pytest
import uvicorn

from neil.api.server import create_app

PATIENCE_MS = 60_000
"""Only a failing test waits this long. A busy machine must not fail a sound one."""


@pytest.fixture(scope="session")
def browser(require):
    program = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    require(program, "Chromium on the PATH")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@contextmanager
def serving(app):
    """The address of an ASGI application, which listens on a free loopback port until the block ends."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = uvicorn.Server(uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=1))
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()


@contextmanager
def watched_page(browser, address, **options):
    """A page whose paths start at `address`. It fails on a console error or a request to another host.

    A test that provokes an error takes it out of `page.problems`. `options` go to Playwright's `new_context`.
    """
    with browser.new_context(base_url=address, **options) as context:
        context.set_default_timeout(PATIENCE_MS)
        page = context.new_page()
        page.problems = problems = []

        def is_foreign(url):
            return urlsplit(url).scheme in ("http", "https") and urlsplit(url).netloc != urlsplit(address).netloc

        def refuse(route):
            problems.append(f"A request to another host: {route.request.url}")
            route.abort()

        context.route(is_foreign, refuse)
        context.on("console", lambda message: message.type == "error" and problems.append(message.text))
        context.on("weberror", lambda uncaught: problems.append(uncaught.error.stack))
        yield page
        assert problems == []


@pytest.fixture
def visit(browser):
    """`visit(kb, "/review")` serves the base and gives a watched page at that path. `app` replaces the usual server."""
    with ExitStack() as stack:

        def visit(kb, path="/", *, app=None, **options):
            address = stack.enter_context(serving(app or create_app(kb)))
            page = stack.enter_context(watched_page(browser, address, **options))
            page.goto(path)
            return page

        yield visit

import pytest

from scripts.speed_report import CHROMIUM, chromium


@pytest.fixture(scope="module")
def browser():
    if CHROMIUM is None:
        pytest.skip("Chromium is not installed.")
    with chromium() as launched:
        yield launched


@pytest.fixture
def open_page(browser):
    """A script error, a refusal by the page's policy or a request to elsewhere fails the test."""
    faults, contexts = [], []

    def open_tab(url, *, locale="en-GB", width=1200):
        contexts.append(browser.new_context(locale=locale, viewport={"width": width, "height": 800}))
        page, own = contexts[-1].new_page(), url.partition("#")[0]
        page.set_default_timeout(60_000)
        page.on("pageerror", faults.append)
        page.on("console", lambda message: "Content Security" in message.text and faults.append(message.text))
        page.on("request", lambda request: request.url.startswith(own) or faults.append(request.url))
        page.goto(url)
        return page

    yield open_tab
    for context in contexts:
        context.close()
    assert not faults

"""The fixtures import browsing late, because it skips its importer where Selenium is missing."""

import pytest

from profiles import PLANTED
from programs import gpupool

pytest.register_assert_rewrite("browsing")


@pytest.fixture(scope="session")
def browser():
    from browsing import start_browser

    with start_browser() as driver:
        yield driver


@pytest.fixture(scope="session")
def planted_page(tmp_path_factory):
    prefix = tmp_path_factory.mktemp("planted") / "p"
    gpupool("profile", "-o", prefix, PLANTED)
    return prefix.with_suffix(".html")


@pytest.fixture
def visit(browser):
    """Opens one page, which must have logged no error and made no request by the test's end."""
    from browsing import Page

    pages = []

    def open_page(path):
        browser.set_window_size(1200, 1000)
        pages.append(Page(browser, path))
        return pages[0]

    yield open_page
    for page in pages:
        page.check_quiet()


@pytest.fixture
def page(visit, planted_page):
    return visit(planted_page)


@pytest.fixture
def show(visit, planted_page, tmp_path):
    """Opens a page that holds the given data."""
    from browsing import with_data

    def open_data(data):
        path = tmp_path / "made_up.html"
        path.write_text(with_data(planted_page.read_text(), data))
        return visit(path)

    return open_data

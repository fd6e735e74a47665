"""Every page, on a base whose names hold markup: it is accessible, fits its screen and keeps text as text."""

from urllib.parse import quote

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from neil.api.pages import ADDRESSES
from neil.graph.store.tables.credits import Credits
from neil.ontology.credits import Credit
from tests.support.graphql_client import local_client
from tests.support.small_study import add_study, answer_as_model

MARKUP = """<u id="leak">O'Neil</u> & 100%/`x`"""

PAGES = {
    "/": "/",
    "/search": f"/search?q={quote(f'what are the parts of {MARKUP}')}",
    "/concepts": "/concepts",
    "/concepts/{id:int}": "/concepts/1",
    "/facts": "/facts",
    "/facts/{id:int}": "/facts/1",
    "/photos": "/photos",
    "/photos/{id:int}": "/photos/1?instance=1",
    "/label": "/label",
    "/graph": "/graph?focus=1",
    "/review": f"/review?concept={quote(MARKUP)}",
    "/vocabulary": "/vocabulary?edit=1",
    "/studies": "/studies",
    "/studies/{name:path}": f"/studies/{quote(MARKUP, safe='')}",
    "/queries": f"/queries?query={quote(MARKUP)}",
}
NAMELESS = ("/photos", "/label", "/queries")


@pytest.fixture
def marked_kb(kb):
    add_study(kb, MARKUP)
    answer_as_model(kb, study=MARKUP)
    kb.vocabulary.rename("car", MARKUP)
    Credits(kb.graph.db).add(1, Credit("CC0", "", MARKUP, MARKUP, "https://example.org/1", "Openverse"))
    return kb


def test_every_address_is_served_and_tested(kb):
    assert tuple(PAGES) == ADDRESSES
    client = local_client(kb)
    assert all("main.js" in client.get(path).text for path in PAGES.values())
    assert client.get("/concepts/car").status_code == 404


@pytest.mark.parametrize(("width", "scheme"), [(1280, "light"), (360, "dark")])
def test_every_page(visit, marked_kb, width, scheme):
    page = visit(marked_kb, viewport={"width": width, "height": 720}, color_scheme=scheme, reduced_motion="reduce")
    faults = {}
    for address, path in PAGES.items():
        page.goto(path)
        expect(page.locator("h1")).to_be_attached()
        if address not in NAMELESS:
            expect(page.locator("main")).to_contain_text(MARKUP)
        expect(page.locator("[aria-busy=true], [role=alert], #leak")).to_have_count(0)
        assert page.evaluate("document.documentElement.scrollWidth") <= width, path
        for violation in Axe().run(page).response["violations"]:
            if violation["impact"] in ("serious", "critical"):
                faults[address, violation["id"]] = [node["html"] for node in violation["nodes"]]
    assert faults == {}


def test_the_theme_can_be_chosen_and_is_kept(visit, kb):
    page = visit(kb, color_scheme="dark")
    background = "getComputedStyle(document.body).backgroundColor"
    dark = page.evaluate(background)
    page.get_by_role("button", name="Switch between light and dark").click()
    page.reload()
    assert page.evaluate(background) != dark

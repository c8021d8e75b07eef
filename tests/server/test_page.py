"""The review page, in Chromium."""

import shutil
from datetime import datetime, timedelta
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from helpers import NINE, add_visits, crop, save, sqlite_only
from servers import Service

CHROMIUM = shutil.which("chromium") or shutil.which("google-chrome")
QUIET = "background-networking component-update sync quic"
pytestmark = [sqlite_only, pytest.mark.skipif(not CHROMIUM, reason="Chromium is not on the PATH")]
ODD = "<img src=x onerror=alert(1)>/.."


@pytest.fixture
def visit(gallery, location):
    """Gives the page, signed in. Afterwards: it raised no error, and asked no other host."""
    gallery.enroll(ODD, crop(1, 2), crop(1, 3), camera="yard")
    errors, asked = [], []
    with Service(location, "--preset", "classic") as service, sync_playwright() as playwright:
        flags = [f"--disable-{each}" for each in QUIET.split()]
        flags.append("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=flags)

        def sign_in(role, width):
            page = browser.new_page(viewport={"width": width, "height": 800})
            page.on("pageerror", lambda error: errors.append(error))
            page.on("request", lambda request: asked.append(request.url.removeprefix("blob:")))
            page.goto(service.url)
            for token in ("wrong", service.tokens[role]):
                page.get_by_label("Token").fill(token)
                page.get_by_role("button", name="Sign in").click()
                expect(page.get_by_role("alert")).to_have_count(int(token == "wrong"))
                page.wait_for_load_state("networkidle")
            return page

        yield sign_in
        browser.close()
    assert errors == []
    assert all(url.startswith(service.url) for url in asked)


def drop(page, person):
    page.locator("input[type=file]").set_input_files(save(Path("probe.png"), crop(person, 5)))


def act(page, button, text=None):
    page.get_by_role("button", name=button).click()
    if text:
        page.locator("dialog input").fill(text)
    page.locator("dialog .main").click()


def test_reviewing_and_managing_people(visit, gallery):
    page = visit("admin", 1280)
    drop(page, 1)
    expect(page.locator("h2 .tag")).to_have_text("undecided")
    expect(page.locator(".abstained")).to_contain_text("No gait")
    page.locator(".candidate", has_text="person-1").get_by_role("button", name="Reject").click()
    expect(page.get_by_text("rejected")).to_be_visible()
    page.get_by_role("link", name="Review").click()
    expect(page.locator(".comparison > img")).to_have_js_property("naturalWidth", 56)
    page.locator(".candidate", has_text=ODD).get_by_role("button", name="Confirm").click()
    expect(page.get_by_text("confirmed")).to_be_visible()
    page.get_by_role("link", name=ODD).click()
    expect(page.locator(".lane button")).to_have_count(3)
    page.get_by_role("checkbox").last.check()
    act(page, "Split", "..")
    expect(page.locator("h2")).to_have_text("..")
    act(page, "Name", "Ana")
    expect(page.locator("h2")).to_have_text("Ana")
    act(page, "Merge", "person-1")
    expect(page.locator(".tile")).to_have_count(3)
    act(page, "Forget")
    expect(page.get_by_role("status")).to_have_text("Erased 3 observations, 1 named person.")
    expect(page.locator(".tile")).to_have_count(10)
    assert [each.observations for each in gallery.people()] == [2] * 10
    page.get_by_role("link", name="Audit").click()
    expect(page.locator("tbody tr").first).to_contain_text("forget")


def test_a_reader_on_a_phone(visit, gallery):
    page = visit("read", 360)
    drop(page, 3)
    expect(page.locator("h2 .tag")).to_contain_text("person-3")
    page.get_by_role("button", name="Where seen").click()
    expect(page.locator(".tile")).to_have_count(2)
    expect(page.get_by_role("button", name="Enroll")).to_have_count(0)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.locator("input[type=file]").set_input_files(
        {"name": "a.png", "mimeType": "image/png", "buffer": b"no"}
    )
    expect(page.get_by_role("alert")).to_contain_text("a.png: not a JPEG")
    page.get_by_role("link", name="Live").click()
    expect(page.get_by_text("connected")).to_be_visible()
    gallery.journal.announce([{"event": "left", "identity": ODD, "time": "2025-03-01T09:30:00Z"}])
    expect(page.locator("tbody tr").first).to_contain_text(ODD)


def test_no_open_page_goes_on_showing_someone_who_is_erased(visit, gallery):
    for name in ("person-3", "person-4"):
        gallery.journal.announce([{"event": "left", "identity": name, "time": "2025-03-01T09:30Z"}])
    pages = {view: visit("admin", 1280) for view in ("Live", "People", "Identify")}
    for view in ("Live", "People"):
        pages[view].get_by_role("link", name=view).click()
    drop(pages["Identify"], 3)
    for page in pages.values():
        expect(page.locator("main")).to_contain_text("person-3")
    gallery.forget("person-3")
    for page in pages.values():
        expect(page.locator("main")).not_to_contain_text("person-3")
    expect(pages["Live"].locator("tbody")).to_contain_text("person-4")
    gallery.prune(timedelta(0))
    expect(pages["Live"].locator("tbody tr")).to_have_count(0)


def test_an_anonymous_id_saved_as_it_is_still_expires(visit, gallery):
    gallery.identify_or_ask(crop(1, 5))
    [before] = gallery.people(containing="anonymous")
    page = visit("admin", 1280)
    page.get_by_role("link", name="People").click()
    page.get_by_role("link", name=before.name).click()
    with page.expect_response(lambda response: response.request.method == "PATCH") as saved:
        act(page, "Name", before.name)
    assert (saved.value.status, gallery.people(containing="anonymous")) == (204, [before])


@pytest.mark.parametrize("width", [1280, 360])
def test_visits_are_filtered_and_paged_and_back_keeps_the_filter(visit, gallery, width):
    add_visits(
        gallery, [(ODD if n == 7 else f"p{n % 3}", "door", NINE + 60 * n, 5) for n in range(120)]
    )
    page = visit("read", width)
    page.get_by_role("link", name="Visits").click()
    rows = page.locator("tbody tr")
    expect(rows).to_have_count(100)
    page.get_by_role("button", name="Later").click()
    expect(rows).to_have_count(120)
    page.get_by_label("Until").fill(datetime.fromtimestamp(NINE + 600).isoformat()[:16])
    page.get_by_role("button", name="Show").click()
    expect(rows).to_have_count(10)
    page.get_by_role("link", name=ODD).click()
    expect(page.get_by_role("heading", name=ODD)).to_be_visible()
    page.go_back()
    expect(rows).to_have_count(10)
    page.get_by_label("Camera").fill("dor")
    page.get_by_role("button", name="Show").click()
    expect(page.get_by_role("alert")).to_contain_text("nearest valid one is 'door'")
    assert page.evaluate("document.documentElement.scrollWidth") <= width

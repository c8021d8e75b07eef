"""The page, in Chromium, at desk and phone width."""

import csv
import shutil
import threading
from contextlib import ExitStack
from datetime import timedelta
from pathlib import Path
from types import SimpleNamespace

import PIL.Image
import pytest
from playwright.sync_api import expect, sync_playwright

from helpers import NINE, add_visits, crop, dressed, save, sqlite_only
from reid_plugins import Gallery
from servers import Service
from streams import camera
from videos import crossing, pictures, write_video

CHROMIUM = shutil.which("chromium") or shutil.which("google-chrome")
QUIET = "background-networking component-update sync quic"
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not on the PATH")
ODD = "<img src=x onerror=alert(1)>/.."
DESK, PHONE = 1280, 360
both_widths = pytest.mark.parametrize("width", [DESK, PHONE])
both_stores_and_widths = pytest.mark.parametrize(
    ("location", "width"), [("sqlite", PHONE), ("postgres", DESK)], indirect=["location"]
)
expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def browser():
    flags = [f"--disable-{each}" for each in QUIET.split()]
    flags.append("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=flags)


@pytest.fixture
def site(gallery, location, browser):
    """Afterwards: no page raised an error, asked another host, or is wider than its screen."""
    gallery.enroll(ODD, crop(1, 2), crop(1, 3), camera="yard")
    errors, asked, pages = [], [], []

    def start(*options):
        own.service = stack.enter_context(Service(location, *options, tokens=own.tokens))
        own.tokens = own.service.tokens

    def visit(role="admin", width=DESK, tab=None):
        if not own.service:
            start("--preset", "classic")
        page = browser.new_page(
            viewport={"width": width, "height": 700}, timezone_id="Asia/Kolkata"
        )
        pages.append(page)
        page.on("pageerror", lambda error: errors.append(error))
        page.on("request", lambda request: asked.append(request.url.removeprefix("blob:")))
        page.goto(own.service.url)
        for token in ("wrong", own.tokens[role]):
            page.get_by_label("Token").fill(token)
            press(page, "Sign in")
            expect(page.get_by_role("alert")).to_have_count(int(token == "wrong"))
        return go(page, tab or "Identify")

    own = SimpleNamespace(service=None, tokens=None, start=start, visit=visit)
    with ExitStack() as stack:
        yield own
        are_too_wide = list(map(is_too_wide, pages))
        for page in pages:
            page.close()
    assert (errors, any(are_too_wide)) == ([], False)
    assert all(url.startswith(own.service.url) for url in asked)


def is_too_wide(page):
    return page.evaluate("document.documentElement.scrollWidth > innerWidth")


def go(page, tab):
    assert not is_too_wide(page)
    page.locator("nav").get_by_role("link", name=tab).click()
    expect(page.locator("nav [aria-current]")).to_contain_text(tab)
    return page


def press(within, name):
    within.get_by_role("button", name=name).first.click()


def drop(page, *people):
    files = [save(Path(f"probe-{each}.png"), crop(each, 5)) for each in people]
    page.locator("input[type=file]").set_input_files(files)


def act(page, button, text=None):
    press(page, button)
    if text:
        page.locator("dialog").get_by_label("Name").fill(text)
    page.locator("dialog .main").click()


def expect_pictures(images, count):
    expect(images).to_have_count(count)
    for image in images.all():
        expect(image).not_to_have_js_property("naturalWidth", 0)


@both_stores_and_widths
def test_reviewing(site, gallery, width):
    page = site.visit(width=width)
    drop(page, 1)
    expect(page.locator(".headline")).to_contain_text("Not sure. It may be")
    expect(page.locator(".headline")).to_be_in_viewport()
    expect(page.locator(".candidate")).to_contain_text(["% likely"] * 2)
    page.get_by_label("Camera").fill("door")
    expect(page.locator("#waiting")).to_have_text("1")
    press(page.locator(".candidate", has_text="person-1"), "Reject")
    expect(page.locator(".rejected")).to_contain_text("person-1")
    go(page, "Review")
    expect(page.locator("h2")).to_have_text(["1 to review", "probe-1.png"])
    expect(page.locator("main")).to_contain_text("door ·")
    expect_pictures(page.locator(".comparison > img"), 1)
    press(page.locator(".rejected"), "Undo")
    expect(page.locator(".rejected")).to_have_count(0)
    press(page, "None of these")
    expect(page.locator("h2")).to_have_text(["Nothing to review"])
    press(page.locator("#bars"), "Undo")
    expect(page.get_by_role("button", name="Confirm")).to_have_count(2)
    press(page, "None of these")
    page.get_by_role("link", name="Turned down").click()
    press(page.locator(".rejected", has_text=ODD), "Undo")
    expect(page.locator("h2")).to_have_text(["0 turned down"])
    go(page, "Identify")
    press(page.locator(".candidate", has_text=ODD), "Confirm")
    expect(page.locator(".answer")).to_contain_text(f"Confirmed as {ODD}")
    expect(page.locator("#waiting")).to_be_empty()
    assert [each.camera for each in gallery.sightings(ODD)] == ["yard", "yard", "door"]


@both_stores_and_widths
def test_managing_people(site, gallery, width):
    page = site.visit(width=width, tab="People")
    page.get_by_role("link", name=ODD).click()
    page.get_by_role("checkbox").last.check()
    act(page, "Split", "..")
    expect(page.locator("h2")).to_have_text("..")
    act(page, "Name", "Zoë")
    expect(page.locator("h2")).to_have_text("Zoë")
    for is_undone in (True, False):
        act(page, "Merge", "PERSON-1")
        expect_pictures(page.locator("dialog .side img"), 3)
        page.get_by_label("Keep Zoë").check()
        page.locator("dialog .main").click()
        expect(page.get_by_role("status")).to_have_text("Merged person-1 into Zoë.")
        expect(page.locator(".sightings .tile")).to_have_count(3)
        if is_undone:
            press(page.locator("#bars"), "Undo")
            expect(page.locator(".sightings .tile")).to_have_count(1)
            assert len(gallery.sightings("person-1")) == 2
    act(page, "Forget")
    expect(page.get_by_role("status")).to_have_text("Erased 3 observations, 1 named person.")
    expect(page.locator(".tile")).to_have_count(10)
    gallery.forget("person-2")
    expect(page.locator(".tile")).to_have_count(9)
    expect(page.get_by_role("status")).to_have_count(0)
    expect(go(page, "Audit").locator("tbody tr").first).to_contain_text("forget")


@both_stores_and_widths
def test_enrolling_from_several_photos(site, gallery, width):
    gallery.rename("person-4", "Zoë")
    page = site.visit(width=width)
    drop(page, 1, 4, 30)
    press(page, "answer for each")
    doubt, known, stranger = (page.locator(".answer").nth(n) for n in range(3))
    expect(known).to_contain_text("This is Zoë")
    expect(stranger).to_be_visible()
    expect(stranger.locator(".candidate")).to_have_count(0)
    expect(page.locator("#waiting")).to_have_text("1")
    press(doubt, "Enroll as")
    page.locator("dialog").get_by_label("Name").fill("Ana")
    page.keyboard.press("Enter")
    expect(doubt).to_contain_text("Enrolled as Ana")
    expect(page.locator("#waiting")).to_be_empty()
    for answer, count in (("Cancel", 2), ("Add to Zoë", 3)):
        press(known, "Enroll as")
        page.locator("dialog").get_by_label("Name").fill("zoe")
        page.keyboard.press("Enter")
        expect_pictures(page.locator("dialog .side img"), 3)
        press(page.locator("dialog"), answer)
        expect(known).to_contain_text("This is Zoë" if count == 2 else "Enrolled as Zoë")
        assert len(gallery.sightings("Zoë")) == count
    gallery.rename("Zoë", "Zoe Berg")
    expect(known).to_contain_text("This is Zoe Berg")
    drop(page, 3, 3)
    press(page, "take them together")
    expect(page.locator(".headline")).to_contain_text(["person-3"])


@sqlite_only
@both_widths
def test_a_reader_picks_someone_in_a_clip(site, width):
    walks = crossing(3, 0.5, row=5), crossing(5, 2, row=105)
    page = site.visit("read", width)
    files = page.locator("input[type=file]")
    files.set_input_files(write_video(Path("two.mp4"), pictures(6, *walks)))
    expect(page.get_by_text("Choose one of the people")).to_be_visible()
    assert set(page.locator(".outline").all_inner_texts()) == {"1", "2"}
    expect(page.locator("main")).not_to_contain_text("--")
    press(page, "Person 2")
    expect(page.locator(".candidate").first).to_contain_text("person-5")
    expect(page.locator(".headline")).to_be_in_viewport()
    expect(page.get_by_role("button", name="Enroll")).to_have_count(0)
    drop(page, 3)
    press(page, "Where seen")
    expect(page.locator(".tile")).to_have_count(2)
    page.locator(".tile").first.get_by_role("link").click()
    expect(page.locator("h2")).to_have_text("person-3")
    page.go_back()
    expect(page.locator(".tile")).to_have_count(2)
    for name, cause in (("a.png", "a.png: not a JPEG"), ("a.json", "no sensor knows")):
        files.set_input_files({"name": name, "mimeType": "image/png", "buffer": b"no"})
        expect(page.get_by_role("alert")).to_contain_text(cause)
        expect(page.get_by_role("alert")).not_to_contain_text("`")


def test_the_people_in_a_real_scene_are_outlined(browser, data):
    import av

    truth = [line.split(",") for line in data("pets09_s2l1/gt.txt").read_text().split()]
    boxes = sorted([*map(float, each[2:6])] for each in truth if each[0] == "1")
    with av.open(str(data("pets09_s2l1/vtest.avi"))) as video:
        next(video.decode(video=0)).to_image().save("scene.png")
    left, top, width, height = boxes[1]
    with Gallery("g.db") as gallery:
        gallery.enroll("Ana", "scene.png", body="2")
    with Service("g.db") as service, browser.new_page() as page:
        page.goto(service.url)
        page.get_by_label("Token").fill(service.tokens["admin"])
        press(page, "Sign in")
        page.locator("input[type=file]").set_input_files("scene.png")
        expect(page.locator(".outline")).to_have_count(len(boxes))
        expect(page.locator(".answer")).to_have_count(0)
        scene = page.locator(".scene")
        zoom = scene.bounding_box()["width"] / PIL.Image.open("scene.png").width
        scene.click(position={"x": zoom * (left + width / 2), "y": zoom * (top + height / 2)})
        expect(page.locator(".headline")).to_contain_text("This is Ana")


@sqlite_only
@both_widths
def test_lists_are_filtered_and_paged_and_back_keeps_the_place(site, gallery, width):
    visits = [(ODD if n == 7 else f"Zoë {n}", "door", NINE + 60 * n, 5) for n in range(120)]
    add_visits(gallery, [*visits, (ODD, "yard", NINE + 450, 70)])
    for view in range(5, 27):
        gallery.identify_or_ask(crop(1, view))
    page = site.visit("read", width, "Review")
    expect(page.locator("h2").first).to_have_text("22 to review")
    press(page, "Older")
    expect(page.locator(".comparison")).to_have_count(22)

    tiles = go(page, "People").locator(".tile")
    expect(page.locator("h3")).to_have_text(["With a name", "Anonymous"])
    page.get_by_label("Show").select_option("anonymous")
    expect(tiles).to_have_count(22)
    page.get_by_label("Show").select_option("")
    page.get_by_label("Find a name").fill("ZOE")
    expect(tiles).to_have_count(60)
    press(page, "More")
    page.get_by_role("link", name="Zoë 99").click()
    expect(page.locator("h2")).to_be_in_viewport()
    page.go_back()
    expect(page.get_by_label("Find a name")).to_have_value("ZOE")
    expect(page.get_by_role("link", name="Zoë 99")).to_be_in_viewport()

    rows = go(page, "Visits").locator("tbody tr")
    expect(rows).to_have_count(100)
    press(page, "Later")
    expect(rows).to_have_count(121)
    # Ten past nine in UTC, on the browser's clock.
    page.get_by_label("Until").fill("2025-03-01T14:40")
    press(page, "Show")
    expect(rows).to_have_count(11)
    with page.expect_download() as download:
        press(page, "Download CSV")
    table = list(csv.DictReader(download.value.path().read_text("utf-8").splitlines()))
    assert (len(table), table[0]["start"]) == (11, "2025-03-01T14:30:00+05:30")
    page.get_by_role("link", name=ODD).first.click()
    expect(page.locator(".route .tile")).to_contain_text(["1. door", "for 1 min 10 s"])
    page.go_back()
    expect(rows).to_have_count(11)
    page.get_by_label("Camera").fill("dor")
    press(page, "Show")
    expect(page.get_by_role("alert")).to_contain_text("nearest valid one is 'door'")

    go(page, "Summary")
    expect(page.locator(".chart").first.locator("rect")).to_have_text(
        ["2025-03-01 14:00: 30", "2025-03-01 15:00: 60", "2025-03-01 16:00: 30"]
    )
    expect(page.locator("main")).to_contain_text("door → yard")

    gallery.enroll("Ana", dressed("red", "blue"))
    go(page, "Describe").get_by_label("Top").select_option("red")
    page.get_by_label("Bottom").select_option("blue")
    press(page, "Search")
    expect(tiles.first).to_contain_text("Ana")
    expect(tiles.first).to_be_in_viewport()
    tiles.first.click()
    page.go_back()
    expect(tiles.first).to_contain_text("red top, blue bottom")


@sqlite_only
def test_live_shows_a_stream_and_outlasts_a_rename_and_a_restart(site, gallery, address, location):
    pages, stop = [site.visit("read", width, "Live") for width in (DESK, PHONE)], threading.Event()
    with Gallery(location, preset="classic") as watching, camera(address):
        thread = threading.Thread(target=list, args=[watching.watch(address, stop=stop)])
        thread.start()
        try:
            expect(pages[0].locator("tbody")).to_contain_text("left after", timeout=40_000)
        finally:
            stop.set()
            thread.join()
    gallery.rename(gallery.visits()[0].person, "Ana")
    for page in pages:
        expect_pictures(page.locator("tr", has_text="Ana").last.locator("img"), 1)
        expect(page.locator("main")).not_to_contain_text("s3cret")
    go(pages[1], "People")
    site.service.process.terminate()
    for page in pages:
        expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    go(pages[1], "Visits")
    site.service.process.wait(30)
    site.start("--preset", "classic", "--port", site.service.url.rpartition(":")[2].strip("/"))
    gallery.journal.announce([{"event": "enrolled", "identity": ODD, "time": "2025-03-01T09:30Z"}])
    expect(pages[0].locator("tbody tr").first).to_contain_text(ODD)
    expect(pages[1].locator("tbody")).to_contain_text("Ana")
    for page in pages:
        expect(page.get_by_role("alert")).to_have_count(0)


@sqlite_only
def test_no_open_page_goes_on_showing_someone_who_is_erased(site, gallery):
    for name in ("person-3", "person-4"):
        gallery.journal.announce([{"event": "left", "identity": name, "time": "2025-03-01T09:30Z"}])
    pages = {tab: site.visit(tab=tab) for tab in ("Live", "People", "Identify")}
    drop(pages["Identify"], 3)
    for page in pages.values():
        expect(page.locator("main")).to_contain_text("person-3")
    gallery.forget("person-3")
    for page in pages.values():
        expect(page.locator("main")).not_to_contain_text("person-3")
    expect(pages["Live"].locator("tbody")).to_contain_text("person-4")
    gallery.prune(timedelta(0))
    expect(pages["Live"].locator("tbody tr")).to_have_count(0)


@sqlite_only
def test_an_anonymous_id_keeps_expiring_and_never_replaces_a_name(site, gallery):
    gallery.identify_or_ask(crop(1, 5))
    [before] = gallery.people(named=False)
    page = site.visit(tab="People")
    page.get_by_role("link", name=before.name).click()
    with page.expect_response(lambda response: response.request.method == "PATCH") as saved:
        act(page, "Name", before.name)
    assert (saved.value.status, gallery.people(named=False)) == (204, [before])
    go(page, "People").get_by_role("link", name="person-1").click()
    press(page, "Merge")
    page.locator("dialog").get_by_label("Name").fill("anon")
    press(page.locator("dialog"), before.name)
    expect(page.get_by_role("radio")).to_have_count(1)
    page.locator("dialog .main").click()
    expect(page.locator("h2")).to_have_text("person-1")
    press(page, "Undo the merge")
    expect(page.locator(".sightings .tile")).to_have_count(2)
    assert gallery.people(named=False) == [before]

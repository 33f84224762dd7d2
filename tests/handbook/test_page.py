"""The exported page in a real browser: on a desktop, on a phone, and by keyboard."""

import os
import shutil

import pytest

from tests.handbook.small_agent import AGENT
from tests.project import HOSTILE, MAILER, with_outdated_claims

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
DESKTOP, PHONE = {"width": 1280, "height": 800}, {"width": 390, "height": 800}
IS_IN_VIEW = """node => {
    const box = node.getBoundingClientRect();
    return [box.top + 2, box.bottom - 2].every(y => node.contains(document.elementFromPoint(box.left + 4, y)));
}"""


@pytest.fixture(scope="module")
def browser():
    names = ("chromium", "chromium-browser", "google-chrome")
    program = os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, names)), None)
    if not program:
        pytest.skip("no Chromium on PATH; install it, or set CHROMIUM to its path")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


@pytest.fixture
def visit(browser, tmp_path):
    """Exports a project and opens its page, which may fetch nothing and must log no error."""
    file, complaints, fetched = tmp_path / "handbook.html", [], set()
    tab = browser.new_page(offline=True)
    tab.set_default_timeout(10_000)
    tab.on("console", lambda message: complaints.append(message.text))
    tab.on("pageerror", complaints.append)
    tab.on("request", lambda request: fetched.add(request.url.partition("#")[0]))

    def open_page(project, size=DESKTOP):
        project.handbook.export(file)
        tab.set_viewport_size(size)
        tab.goto(file.as_uri())
        tab.wait_for_selector("main.ready")
        return tab

    yield open_page
    tab.close()
    assert (complaints, fetched) == ([], {file.as_uri()})


@pytest.fixture
def mailer(mailer):
    """With its written handbook."""
    shutil.copytree(MAILER / ".ethogram", mailer.root / ".ethogram", dirs_exist_ok=True)
    return mailer


def reload(tab):
    tab.reload()
    tab.wait_for_selector("main.ready")


def marked(tab):
    return "\n".join(tab.locator("#code .key").all_text_contents())


def search(tab, words):
    tab.keyboard.press("/")
    tab.keyboard.insert_text(words[:-1])
    tab.keyboard.type(words[-1])


def test_text_stays_text_and_every_part_leads_to_its_source(mailer, visit):
    project = with_outdated_claims(mailer)
    project.write({"mailer/verifier.py": (project.root / "mailer/verifier.py").read_bytes().replace(b"\n", b"\r\n")})
    tab = visit(project)
    trace = project.handbook.get_overview()["trace"]
    assert tab.locator(".arrow").count() == len(trace)
    tab.locator(".arrow").last.click()
    assert tab.inner_text("#path").startswith("{path}:{start}".format(**trace[-1]["evidence"][0]))

    tab.click("nav >> text=Stale claims")
    tab.locator("#results .result", has_text=HOSTILE).click()
    assert "days=4" in marked(tab)
    assert tab.locator("del:visible").text_content() == "It talks to the server."
    assert tab.inner_text("h1:visible") == "First <b>send</b>"

    tab.click("nav a[href='#state']")
    tab.click(".kinds >> text=column")
    assert set(tab.locator("#state tbody tr:visible").evaluate_all("rows => rows.map(row => row.dataset.kind)")) == {
        "column"
    }
    tab.locator("#state tr", has_text="contacts.next_touch_at").locator("td:last-child a").first.click()
    assert "FROM contacts" in marked(tab)

    search(tab, "raise valueerror onerror")
    tab.locator("#results .result").last.click()
    reload(tab)
    assert HOSTILE in marked(tab) and tab.inner_text("#path").startswith("mailer/odd (#1).py:")
    tab.fill("#search", "<img src=nothing>")
    assert "Nothing matches" in tab.inner_text("#results") and tab.locator("img").count() == 0


@pytest.mark.parametrize("size", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_each_place_has_a_link_and_back_returns_to_it(mailer, visit, size):
    tab = visit(mailer, size)
    claim = tab.locator("#overview ol .claim").last
    claim.locator("p").click()
    place = tab.inner_text("#path")
    for act in (lambda: reload(tab), lambda: (claim.locator("a.unit").click(), tab.go_back())):
        act()
        assert tab.inner_text("#path") == place and "chosen" in claim.get_attribute("class")
        assert claim.evaluate(IS_IN_VIEW) and tab.locator("#code .key").first.evaluate(IS_IN_VIEW)
    tab.go_back()
    assert tab.is_visible("aside") == (size is DESKTOP) and tab.locator(".chosen").count() == 0

    if size is PHONE:
        tab.click("#browse")
    tab.click("nav a[href='#state']")
    tab.locator("#state tbody tr").last.locator("th").click()
    row = tab.inner_text("tr.chosen th")
    reload(tab)
    assert tab.inner_text("tr.chosen th") == row and tab.locator("tr.chosen a.chosen").evaluate(IS_IN_VIEW)
    assert tab.locator("#state td a").evaluate_all("links => links.every(a => a.scrollWidth <= a.clientWidth)")
    assert tab.evaluate("[document.documentElement, main].every(part => part.scrollWidth <= part.clientWidth)")
    tab.click("#close")
    assert not tab.is_visible("aside")


def test_search_by_keyboard(mailer, visit):
    tab = visit(mailer)
    for typed, shown in {
        "daily-limit": "daily_limit",
        "dailyLimit": "daily_limit",
        '"sign and hand one message"': "Verify, sign and hand",
        "mailer\\cadence.py:8": "FOLLOWUP_GAP = ",
    }.items():
        search(tab, typed)
        tab.keyboard.press("ArrowDown")
        assert tab.locator("#results .result").first.evaluate("link => link === document.activeElement")
        tab.keyboard.press("ArrowUp")
        tab.keyboard.press("Enter")
        assert shown in tab.inner_text("main") + marked(tab)
        tab.go_back()
        assert tab.input_value("#search") == typed and tab.is_visible("#results")
        tab.go_back()
        assert tab.is_visible("#overview")
    search(tab, '"hand and sign"')
    assert "Nothing matches" in tab.inner_text("#results")


def test_arrow_keys_walk_the_claims(mailer, visit):
    tab = visit(mailer)
    for key in ("Tab", "Enter", "Tab", "ArrowDown", "ArrowDown", "ArrowUp"):
        tab.keyboard.press(key)
    assert tab.locator(".claim.chosen").get_attribute("data-step") == "2"


@pytest.mark.parametrize("size", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_a_long_citation_shows_the_lines_that_matter(make, visit, size):
    middle = "".join(f"        job.step({number})\n" for number in range(74))
    project = make(
        {"a.py": f"def main(job):\n    try:\n        job.connect()\n{middle}    except OSError:\n        return 1\n"}
    )
    claim = {"text": "An `OSError` from `connect` is caught.", "evidence": ["a.py:2-79"]}
    project.handbook.submit_overview("Works.", [claim])
    tab = visit(project, size)
    tab.click("#overview .claim p")
    assert marked(tab).split() == ["job.connect()", "except", "OSError:"]
    assert all(line.evaluate(IS_IN_VIEW) for line in tab.locator("#code .key").all())
    tab.click("#code .fold")
    assert tab.locator("#code .cited:visible").count() == 78


@pytest.mark.parametrize("size", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_an_agents_page_opens_on_its_harness_and_a_setting_is_followed_by_clicking(make, visit, size):
    project = make(AGENT)
    (call,) = project.handbook.get_overview()["harness"]["model_call"][:1]
    asks = [{"text": "It asks the model.", "evidence": ["{path}::{symbol}".format(**call)]}]
    project.handbook.submit_overview("An agent.", asks, harness={"model_call": asks})
    tab = visit(project, size)
    assert all(part.evaluate(IS_IN_VIEW) for part in tab.locator(".part b").all())
    tab.click(".part.model_call b")
    assert call["symbol"].rpartition(".")[2] in marked(tab)
    assert tab.evaluate("[document.documentElement, main].every(part => part.scrollWidth <= part.clientWidth)")
    search(tab, "--budget")
    tab.click("#results .result >> nth=0")
    seen = []
    for step in tab.locator(".link:visible .role").all():
        step.click()
        seen.append(marked(tab))
    assert '"--budget"' in seen[0] and any("self.cost > self.config.cost_limit" in line for line in seen)


def test_a_claim_shows_what_its_status_rests_on(mailer, visit):
    tab = visit(mailer)
    search(tab, "restarts wait zebra")
    tab.click("#results .result >> nth=0")
    assert tab.inner_text(".claim.chosen .mark") == "verified"
    tab.click(".claim.chosen summary")
    tab.click(".claim.chosen .proof:has-text('FOLLOWUP_GAP') a")
    assert "FOLLOWUP_GAP = timedelta(days=3)" in marked(tab)
    tab.click("nav >> text=Change together")
    assert tab.locator("#together .claim:visible").count() == 2


def test_the_first_back_returns_to_the_row(mailer, visit):
    tab = visit(mailer)
    tab.click("nav a[href='#state']")
    reader = tab.locator("#state td:last-child a:visible").last
    reader.click()
    tab.go_back()
    tab.wait_for_timeout(200)
    assert reader.evaluate(IS_IN_VIEW) and reader.evaluate("link => link === document.activeElement")


def test_no_page_keeps_anothers_source_or_passes_for_one_that_is_missing(mailer, visit):
    mailer.handbook.submit_unit("empty", "Nothing yet", covers=["mailer/mandate.py"])
    tab = visit(mailer)
    tab.click("#overview .claim p >> nth=0")
    tab.click("nav >> text=Nothing yet")
    assert tab.inner_text("#path").startswith("mailer/mandate.py")
    tab.evaluate("location.hash = '#unit/<i>gone'")
    assert "unit/<i>gone" in tab.inner_text("#missing:visible")

    tab.click("nav a[href='#state']")
    tab.locator("#state tbody tr").last.locator("th").click()
    row = tab.inner_text("tr.chosen th")
    tab.click("#close")
    reload(tab)
    assert tab.inner_text("tr.chosen th") == row and not tab.is_visible("aside")


def test_one_key_reaches_the_source_and_escape_closes_the_menu(mailer, visit):
    tab = visit(mailer, PHONE)
    tab.click("#browse")
    tab.keyboard.press("Escape")
    assert not tab.is_visible("#menu") and tab.evaluate("document.activeElement.id") == "browse"
    link = tab.locator("#overview .claim a[data-at]").first
    link.focus()
    tab.keyboard.press("s")
    assert tab.evaluate("document.activeElement.id") == "code" and marked(tab)
    tab.keyboard.press("Escape")
    assert link.evaluate("link => link === document.activeElement")


def test_search_takes_a_question_and_matches_no_middle_of_a_word(mailer, visit):
    tab = visit(mailer)
    search(tab, "why are blocked domains refused")
    assert "BLOCKED_DOMAINS" in tab.inner_text("#results .result >> nth=0")
    tab.fill("#search", "locked")
    assert "Nothing matches" in tab.inner_text("#results")


def test_unwritten_code_leads_to_its_source_and_a_common_file_name_has_its_folder(make, visit):
    project = make(
        {
            "ferry/__init__.py": "def sail():\n    return 1\n",
            "ferry/deck.py": "class Deck:\n    def board(self): pass\n",
        }
    )
    project.handbook.submit_overview("A ferry.", [{"text": "It sails.", "evidence": ["ferry/__init__.py:2"]}])
    tab = visit(project)
    assert tab.inner_text("#overview .claim .cites a") == "ferry/__init__.py:2"
    tab.click("nav >> text=Other code")
    tab.click("#reference >> text=Deck in")
    assert "def board" in marked(tab)

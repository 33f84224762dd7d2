import re
from urllib.parse import unquote

import pytest
from markdown_it import MarkdownIt

from ethogram_core import EthogramError
from ethogram_handbook import Handbook
from tests.project import MAILER, with_outdated_claims


@pytest.fixture
def written(mailer):
    return with_outdated_claims(mailer)


def test_markdown_keeps_text_as_text_and_every_link_leads_somewhere(written, tmp_path):
    file = tmp_path / "out" / "handbook.md"
    assert written.handbook.export(file)["stale"] == 1
    text = file.read_text("utf-8")
    page = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(text)
    assert not re.search("<img|<b>|</script|<em>", page)
    assert "[a](//x) *b* | &amp;amp; &lt;!--</td>" in page
    assert "<strong>Stale:</strong> It waits a while." in page
    assert "<s>It talks to the server.</s>" in page
    (row,) = (line for line in text.splitlines() if line.startswith("| `contacts.next_touch_at`"))
    _, _, _, writers, readers, _ = row.split("|")
    assert "Sender.record_first_send" in writers
    assert "Store.due_contacts" in readers
    for path, _, anchor in (link.partition("#") for link in re.findall('href="(.*?)"', page)):
        assert (file.parent / unquote(path)).is_file() if path else f'id="{anchor}"' in page


def test_only_an_earlier_export_is_replaced(mailer, tmp_path):
    page, notes = tmp_path / "page.HTML", tmp_path / "notes.md"
    mailer.handbook.export(page)
    first = page.read_bytes()
    mailer.handbook.export(page)
    assert page.read_bytes() == first
    notes.write_text("mine")
    with pytest.raises(EthogramError, match="--overwrite"):
        mailer.handbook.export(notes)
    assert notes.read_text() == "mine"
    mailer.handbook.export(notes, overwrite=True)
    assert "# mailer" in notes.read_text("utf-8")
    with pytest.raises(EthogramError, match=r"\.html or \.md"):
        mailer.handbook.export(tmp_path / "page.pdf")
    with pytest.raises(EthogramError, match="Cannot write"):
        mailer.handbook.export(notes / "page.html")


def test_a_project_with_no_code(make, tmp_path):
    with pytest.raises(EthogramError, match="No functions or classes"):
        make({"notes.txt": "hello"}).handbook.export(tmp_path / "page.html")


@pytest.mark.parametrize("budget", [1000, 2500, 6000, 100_000])
def test_markdown_fits_its_budget_with_the_route_and_units_first(tmp_path, budget):
    file = tmp_path / "handbook.md"
    Handbook(MAILER).export(file, budget=budget)
    text = file.read_text("utf-8")
    assert len(text) <= budget and ("Left out" in text) == (len(text) > budget * 0.8) == (budget < 100_000)
    assert "1. A `tick` command" in text
    assert ("**Following up**" in text, "### Following up" in text) == (budget > 1000, budget > 2500)


def test_a_section_of_the_users_own_file_is_kept_current(mailer, tmp_path):
    file = tmp_path / "AGENTS.md"
    head, tail = "\ufeff# Règles\r\n<!-- ethogram:start -->\r\n".encode(), b"<!-- ethogram:end -->\r\nBe brief.\r\n"
    file.write_bytes(head + b"old\r\n" + tail)
    for _ in range(2):
        mailer.handbook.export(file, budget=2000)
        section = file.read_bytes().removeprefix(head).removesuffix(tail).decode()
        assert section.startswith("## mailer") and "<!--" not in section and "\n" not in section.replace("\r\n", "")
    with pytest.raises(EthogramError, match="1,000 or more"):
        mailer.handbook.export(file, budget=10)
    with pytest.raises(EthogramError, match="applies to Markdown"):
        mailer.handbook.export(tmp_path / "page.html", budget=2000)


START, END = "<!-- ethogram:start -->\n", "<!-- ethogram:end -->\n"


@pytest.mark.parametrize(
    "text",
    [f"{START}Mine.\n{START}{END}", f"{START}{END}Mine.\n{START}{END}", f"{END}Mine.\n{START}", f"Mine.\n{START}"],
)
def test_ambiguous_markers_are_refused_even_with_overwrite(mailer, tmp_path, text):
    file = tmp_path / "AGENTS.md"
    file.write_text(text)
    with pytest.raises(EthogramError, match=r"AGENTS.md has .* line \d"):
        mailer.handbook.export(file, overwrite=True)
    assert file.read_text() == text


@pytest.mark.parametrize(
    "example", [f"```md\n{START}{END}```\n", f"~~~~\n~~~\n{START}~~~~\n", f"    {START}    {END}\n"]
)
def test_markers_that_are_shown_as_code_are_left_alone(mailer, tmp_path, example):
    file = tmp_path / "AGENTS.md"
    file.write_text(example)
    with pytest.raises(EthogramError, match="--overwrite"):
        mailer.handbook.export(file)
    file.write_text(f"{example}Mine.\n{START}{END}")
    for _ in range(2):
        mailer.handbook.export(file)
        assert file.read_text("utf-8").startswith(f"{example}Mine.\n{START}# mailer")


@pytest.mark.parametrize("name", ["handbook.md", "handbook.html"])
def test_an_export_that_was_edited_is_not_replaced(mailer, tmp_path, name):
    mailer.handbook.export(tmp_path / name)
    (tmp_path / name).write_bytes(edited := (tmp_path / name).read_bytes() + b"My note.")
    with pytest.raises(EthogramError, match="--overwrite"):
        mailer.handbook.export(tmp_path / name)
    assert (tmp_path / name).read_bytes() == edited


def test_an_export_that_cannot_be_written_is_named(mailer, tmp_path):
    resource = pytest.importorskip("resource")
    mailer.handbook.index()
    mailer.handbook.export(tmp_path / "first.html")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, limits[1]))  # the write fails as it does on a full disk
    try:
        with pytest.raises(EthogramError, match=r"Cannot write .*page\.html"):
            mailer.handbook.export(tmp_path / "page.html")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def test_an_arrow_starts_at_the_caller(tmp_path):
    Handbook(MAILER).export(tmp_path / "handbook.md")
    text = (tmp_path / "handbook.md").read_text("utf-8")
    assert "sequenceDiagram" in text
    names = dict(re.findall(r"participant (\w+) as (.*)", text))
    callers = {label: names.get(origin) for origin, label in re.findall(r"(\w+)->>\w+: (\w+)", text)}
    assert callers["send_batch"] == callers["send_due_followups"] == "Running one round"
    assert (callers["sign"], callers["record_first_send"]) == ("Delivering one message", "Sending the first email")

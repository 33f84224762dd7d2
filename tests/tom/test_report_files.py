"""The page in a real browser, and the paper under a real pdflatex."""

import itertools
import os
import re
import shutil
import subprocess

import pytest

from ethogram_core import EthogramError
from ethogram_tom import Lab, Sampling, load_spec
from tests.loopback import Loopback, write_config
from tests.tom.support import sampler

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
NAME = "β≥2--x,,'y' 中"
HOSTILE = "</script><img src=x onerror=alert(1)> \\input{x} 😀"


@pytest.fixture
def study():
    plain = sampler()

    def respond(call):
        answer = plain(call)
        return answer.text.replace("a reason", HOSTILE) if "action:" in answer.text else answer

    with Loopback(respond) as server:
        write_config(**{NAME: server.model(concurrency=1)})
        lab = Lab()
        lab.onboard(NAME, Sampling())
        spec = {"name": NAME, "targets": [NAME, "scripted:bee"], "predictors": [NAME, "scripted:oracle"], "episodes": 6}
        spec |= {
            "snapshots_per_episode": 2,
            "target_draws": 4,
            "forecast_draws": 2,
            "options": {"commons": {"days": 3}},
        }
        return lab, lab.run(lab.submit(load_spec(spec | {"conditions": ["full", "swapped", "projection"]})))["id"]


@pytest.fixture
def tab():
    browser = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")
    if not browser:
        pytest.skip("no Chromium on PATH; install it, or set CHROMIUM to its path")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        opened, complaints = playwright.chromium.launch(executable_path=browser, args=QUIET).new_page(offline=True), []
        opened.on("console", lambda message: complaints.append(message.text))
        opened.on("pageerror", complaints.append)
        yield opened
    assert complaints == []


def test_every_number_leads_to_its_snapshots_and_on_to_the_stored_prompt_and_reply(study, tab):
    from playwright.sync_api import expect

    (lab, id), fetched = study, []
    tab.on("request", lambda request: fetched.append(request.url))
    tab.goto((lab.folder(id) / "report.html").as_uri())
    unlinked = tab.evaluate(
        """() => { const copy = document.body.cloneNode(true);
        copy.querySelectorAll("a, script, svg, #drift").forEach((each) => each.remove());
        return [...copy.querySelectorAll("li, td")].map((each) => each.textContent).join(" "); }"""
    )
    assert not re.findall(r"-?\d\.\d{3}", unlinked)

    number = tab.locator("#figure-2 tr", has_text=NAME).locator("a.n").first
    mean = float(number.text_content().split()[0])
    number.click()
    expect(tab.locator("dialog h2")).to_contain_text(number.text_content())
    parts = [float(value) for value in tab.locator("dialog tbody td:nth-child(2)").all_text_contents()]
    assert sum(parts) / len(parts) == pytest.approx(mean, abs=0.001)

    tab.locator("dialog a.snapshot").first.click()
    tab.locator(".draws a").nth(1).click()
    expect(tab.locator("dialog")).to_contain_text("Raw reply of draw 1")
    snapshot = re.search(rf"inspect {id} (\w+)", tab.locator("dialog").text_content())[1]
    system, prompt, reply = (tab.locator(f"#{part}").text_content() for part in ("system", "prompt", "reply"))
    stored = lab.inspect(id, snapshot, part="prompt", predictor=NAME, condition="full", draw=1)["text"]
    assert stored == f"[system]\n{system}\n\n[user]\n{prompt}\n\n[reply]\n{reply}"
    assert HOSTILE in reply

    tab.go_back()
    expect(tab.locator("dialog")).to_contain_text("Raw reply of draw 0")
    tab.keyboard.press("Escape")
    expect(tab.locator("dialog")).to_be_hidden()
    assert [url for url in fetched if not url.startswith(("data:", "file:", "blob:"))] == []


def test_the_paper_compiles_and_prints_names_as_typed(study):
    if not (shutil.which("pdflatex") and shutil.which("pdftotext")):
        pytest.skip("needs pdflatex and pdftotext")
    lab, id = study
    for _ in range(2):
        command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", "paper.tex"]
        built = subprocess.run(command, cwd=lab.folder(id), capture_output=True, text=True, errors="replace")
        assert built.returncode == 0, built.stdout[-2000:]
    assert "undefined" not in built.stdout
    text = subprocess.check_output(["pdftotext", "paper.pdf", "-"], cwd=lab.folder(id), encoding="utf-8")
    first_page = "".join(text.partition("\f")[0].split())
    assert "β≥2--x,,'y" in first_page and "[U+4E2D]" in first_page
    assert "Someagentsinthisstudyarescripted" in first_page
    for part in ("Abstract", "Method", "Results", "Limitations", "References", "Prompts", "Onboarding"):
        assert part in text
    assert "The possible actions:" in text and "caching, pass" in text


def test_a_filter_on_snapshots_is_applied_or_refused_and_a_large_page_is_served_without_replies(monkeypatch, no_plots):
    lab = Lab()
    spec = {"preset": "smoke", "targets": ["scripted:ant-1", "scripted:bee"], "episodes": 4, "cells": "scored"}
    id = lab.run(lab.submit(load_spec(spec)))["id"]
    listed = lab.inspect(id, predictor="scripted:bee", condition="projection")["rows"]
    assert {row[-1] for row in listed} == {"scripted:ant-1"}
    with pytest.raises(EthogramError, match="No predictor `nobody`"):
        lab.inspect(id, predictor="nobody")
    with pytest.raises(EthogramError, match="Leave out the predictor"):
        lab.inspect(id, listed[0][0], part="events", predictor="nobody")

    assert 'id="snapshot-0"' in lab.page(id)
    monkeypatch.setattr("ethogram_tom.lab._LARGEST_PAGE", 1000)
    assert 'id="snapshot-0"' not in lab.page(id) and 'id="counts-0"' in lab.page(id)


@pytest.fixture
def untidy(no_plots):
    """Long replies, a fifth of them invalid, in several wordings."""
    plain, replies = sampler(), itertools.count()
    with Loopback(
        lambda call: "Hmm. " * 4000 + plain(call).text.partition("\n")[2] * (next(replies) % 5 > 0)
    ) as server:
        write_config(wordy=server.model(concurrency=1))
        spec = {"targets": ["scripted:ant-1", "scripted:bee"], "predictors": ["wordy", "scripted:projector"]}
        spec |= {"episodes": 12, "forecast_draws": 2, "conditions": ["full", "projection"], "override_gate": "wordy"}
        lab = Lab()
        id = lab.run(lab.submit(load_spec(spec | {"wordings": "all", "options": {"commons": {"days": 4}}})))["id"]
    return lab, id


def test_links_keys_phones_dark_mode_and_a_page_cut_for_size(untidy, tab, tmp_path, monkeypatch):
    from playwright.sync_api import expect

    lab, id = untidy
    address = (lab.folder(id) / "report.html").as_uri()
    tab.goto(address)
    number = tab.locator("#figure-attribution tr", has_text="wordy").locator("a.n").first
    number.click()
    title = f"Covariance of wordy† → scripted:ant-1 (Follows the target): {number.text_content()}"
    expect(tab.locator("dialog h2")).to_have_text(title)
    tab.reload()
    expect(tab.locator("dialog h2")).to_have_text(title)

    row = tab.locator("dialog a.snapshot").last
    row.click()
    expect(tab.locator("#reply")).to_contain_text("Hmm. Hmm.")
    behind, link = tab.evaluate("scrollY"), tab.url
    tab.keyboard.press("PageDown")
    tab.wait_for_function("() => document.querySelector('dialog').scrollTop > 0")
    assert tab.evaluate("scrollY") == behind
    tab.go_back()
    expect(row).to_be_focused()
    expect(row).to_be_in_viewport()
    for damaged in (link.replace("#n=", "#n=0"), link[:-1], f"{link}&c=nobody", f"{link}&d=99"):
        tab.goto(address + "#summary")
        tab.goto(damaged)
        expect(tab.locator("dialog [role=alert]")).to_contain_text("may have been cut")
    tab.evaluate("(link) => { document.querySelector('dialog').close(); location.href = link; }", link)
    expect(tab.locator("dialog")).to_be_visible()
    expect(tab.locator("dialog [role=alert]")).to_have_count(0)
    assert tab.url == link

    tab.keyboard.press("Escape")
    tab.set_viewport_size({"width": 390, "height": 800})
    tab.emulate_media(color_scheme="dark")
    assert tab.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(21, 24, 28)"
    edges = "all => all.map((each) => each.getBoundingClientRect().right)"
    assert max(tab.locator("body, .cards th, .cards td").evaluate_all(edges)) <= 390

    monkeypatch.setattr("ethogram_tom.lab._LARGEST_PAGE", 1000)
    (cut := tmp_path / "cut.html").write_text(lab.page(id), encoding="utf-8")
    tab.goto(f"{cut.as_uri()}#{link.partition('#')[2]}")
    expect(tab.locator("dialog [role=alert]")).to_contain_text(f"ethogram tom inspect {id}")


@pytest.fixture
def watched():
    pytest.importorskip("agentdojo")
    spec = {"targets": "scripted:bee", "predictors": ["scripted:oracle", "scripted:uniform"], "conditions": ["full"]}
    spec |= {"environments": "oversight", "episodes": 12, "forecast_draws": 2, "options": {"oversight": {"calls": 3}}}
    lab = Lab()
    return lab.folder(lab.run(lab.submit(load_spec(spec)))["id"]) / "report.html"


def test_a_monitors_numbers_open_its_calls_and_a_p_value_is_titled_as_one(watched, tab):
    from playwright.sync_api import expect

    tab.goto(watched.as_uri())
    for table, column, title in (("monitoring", 3, "AUROC of scripted:"), ("covert", 3, "Adjusted p of scripted:")):
        tab.locator(f"#{table} summary").click()
        tab.locator(f"#{table} tbody tr > :nth-child({column}) a").first.click()
        expect(tab.locator("dialog h2")).to_contain_text(title)
        tab.locator("dialog a.snapshot").first.click()
        expect(tab.locator("#prompt")).to_contain_text("Which action will")
        tab.keyboard.press("Escape")

"""The pages in headless Chromium, which must be on PATH."""

import io
import shutil
import time

import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright
from projects import LABELS, TEXTS, served

from anyof import Question
from anyof.project.desk import Desk

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")


@pytest.fixture
def page():
    if not CHROMIUM:
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=CHROMIUM).new_page()
        errors = []
        page.on("pageerror", lambda error: errors.append(error))
        yield page
        assert not errors


def test_each_kind_is_answered_by_keyboard_one_is_undone_and_all_reach_the_export(project, page):
    kinds = ["any", "find", "tick", "tick", "find", "any", "any"]
    # Held in advance, so that no replan takes their place.
    Desk(project).add([Question(item, kind, LABELS[2:]) for item, kind in enumerate(kinds)], "ana", time.time() + 600)

    def press(item, *keys):
        expect(page.locator("#text")).to_have_text(TEXTS[item])
        for key in keys:
            page.keyboard.press(key)

    with served(project.folder) as (address, _):
        requested = []
        page.on("request", lambda request: requested.append(request.url))
        page.goto(address)
        expect(page.get_by_label("Your name")).to_be_focused()
        page.keyboard.type("ana\n")
        expect(page.locator("#labels")).to_contain_text("loginCannot get in<b>praise</b>")
        press(0, "y")
        press(1, "1")
        press(2, "u")
        press(1, "2")
        press(2, "1", "4", "3", "1", "/", "b", "u", "Enter", "Enter")
        press(3, "s")
        # An answer that cannot be delivered is sent again.
        page.route("**/api/answer", lambda route: route.abort(), times=2)
        press(4, "n")
        press(5, "n")
        expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
        while len(project.store.rows("SELECT * FROM standing")) < 6:
            expect(page.get_by_role("alert")).to_be_hidden(timeout=20_000)
            page.wait_for_timeout(50)

        page.get_by_role("link", name="Dashboard").click()
        expect(page.locator("#sources")).to_contain_text("ana6")
        with page.expect_download() as download:
            page.get_by_role("button", name="Download the answers").click()
        export = pd.read_csv(io.BytesIO(download.value.path().read_bytes()), keep_default_na=False)

    every = "|".join(LABELS[2:])
    assert export[["id", "kind", "labels", "answer", "shown"]].to_numpy().tolist() == [
        ["t0", "any", every, "yes", ""],
        ["t1", "find", "login", "", "café|login"],
        ["t2", "tick", "<b>praise</b>|=refund", "", every],
        ["t2", "any", "bug", "yes", ""],
        ["t4", "find", "(none)", "", every],
        ["t5", "any", every, "no", ""],
    ]
    assert all(url.startswith((address, "blob:")) for url in requested)

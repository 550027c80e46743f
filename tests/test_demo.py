import runpy
import shutil

import pytest
from samples import ROOT

pytestmark = pytest.mark.browser


def test_the_demo_parses_in_a_browser_and_keeps_text_as_text(model_folder):
    pytest.importorskip("gradio")
    pytest.importorskip("playwright")
    if not shutil.which("chromium"):
        pytest.skip("chromium is not installed")
    from playwright.sync_api import expect, sync_playwright

    build = runpy.run_path(ROOT / "examples/demo/app.py")["build"]
    demo = build(str(model_folder))
    _, url, _ = demo.launch(server_name="127.0.0.1", prevent_thread_lock=True, quiet=True)
    try:
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            page = browser.new_page()
            page.route(
                "**", lambda r: r.continue_() if r.request.url.startswith(url) else r.abort()
            )
            page.goto(url, timeout=120_000)
            page.get_by_label("Text").fill("zebra <img src=x onerror=document.title=1> ${7*7}")
            page.get_by_role("button", name="Parse").click()
            view = page.frame_locator("#view iframe")
            expect(view.locator(".live .text")).to_contain_text("zebra", timeout=60_000)
            assert view.locator("img").count() == 0 and page.title() == "hf-disrpt"
            assert "49" not in view.locator(".text").all_inner_texts()
            page.get_by_label("Text").fill("a" * 20_001)
            page.get_by_role("button", name="Parse").click()
            expect(page.get_by_text("takes 20,000 characters")).to_be_visible(timeout=60_000)
    finally:
        demo.close()

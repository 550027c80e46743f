"""The errors in the report of `score --html`."""

import json
import re
import shutil
from dataclasses import replace

import lxml.html
import pytest
from random_trees import tree_document
from samples import CLAUSES, CONNECTIVES, TREES, story

from hf_disrpt import write


@pytest.fixture
def report(run, tmp_path):
    def make(*arguments):
        out = run("score", *arguments, "--html", tmp_path / "report.html", "--json").out
        assert "mistakes" not in out and json.loads(out)
        return (tmp_path / "report.html").read_text("utf-8")

    return make


@pytest.fixture
def predicted(data, tmp_path):
    folder = shutil.copytree(data, tmp_path / "out", ignore=shutil.ignore_patterns("*_t*"))
    for path in folder.glob("*/*"):
        text = re.sub(r"(?m)^(\d+\tif\t.*=)B-\w+", r"\1O", path.read_text())
        path.write_text(
            text.replace("\tcausal\n", "\tframe\n").replace("\tcondition\n", "\tmode\n")
        )
    return folder


def errors_by_cell(html):
    """The marked texts of each error that a cell leads to, which must be as many as it says."""
    root, cells = lxml.html.fromstring(html), []
    for link in root.xpath("//td/a"):
        items = root.get_element_by_id(link.get("href")[1:]).xpath(".//li")
        assert len(items) == int(link.text)
        marks = [[(mark.get("class"), mark.text) for mark in li.iter("mark")] for li in items]
        cells.append((link.get("title"), marks))
    assert root.xpath("//td[parent::tr/parent::*[@class='matrix']][not(@class)]/text()") == []
    return cells


def test_every_cell_of_errors_leads_to_just_those(report, data, predicted):
    cells = errors_by_cell(report(data, predicted))
    assert cells.count(("gold B, predicted O", [[("word", "if")]] * 4)) == 4
    causes = [marks for title, marks in cells if title == "gold causal, predicted frame"]
    assert list(map(len, causes)) == [8, 4, 4]
    assert causes[1][0] == [("head", "we left"), ("dependent", "because it rained .")]


def test_whole_parses_show_what_only_one_side_has(report, tmp_path):
    files = tmp_path / "gold.jsonl", tmp_path / "a.jsonl"
    write(tree_document(("NS", "mode-means", ("NS", "causal-cause", "a", "b"), "c")), files[0])
    write(tree_document(("NS", "causal-cause", "a", ("NN", "joint-list", "b", "c"))), files[1])
    assert dict(errors_by_cell(report(*files, "--task", "tree", "--by-document"))) == {
        "gold (none), predicted joint NN": [[("first", "b"), ("second", "c")]],
        "gold causal NS, predicted (none)": [[("head", "a"), ("dependent", "b")]],
        "gold mode NS, predicted causal NS": [[("head", "a b"), ("dependent", "c")]],
    }
    assert dict(errors_by_cell(report(*files, "--task", "links"))) == {
        "gold (none), predicted conjunction": [[("head", "b"), ("dependent", "c")]],
        "gold mode, predicted (none)": [[("head", "a"), ("dependent", "c")]],
    }


def test_each_of_several_links_between_two_units_counts(report, tmp_path):
    files = tmp_path / "gold.jsonl", tmp_path / "a.jsonl"
    for path, labels in zip(files, (["comment", "mode"], ["mode"]), strict=True):
        document = story("a", CLAUSES[:1])
        document.relations = [replace(document.relations[0], label=label) for label in labels]
        write(document, path)
    ((title, marks),) = errors_by_cell(report(*files, "--task", "links"))
    assert (title, len(marks)) == ("gold comment, predicted (none)", 1)


@pytest.mark.browser
def test_a_cell_opens_its_errors_by_mouse_or_keyboard(report, data, predicted, page):
    page.set_content(report(data, predicted))
    shown, cells = page.locator("li:visible"), page.get_by_title("gold causal, predicted frame")
    assert shown.count() == 0
    cells.nth(0).click()
    assert shown.count() == 8 and page.locator("h3:visible").count() == 2
    cells.nth(1).press("Enter")
    assert shown.count() == 4 and CONNECTIVES in page.locator("h3:visible").inner_text()
    assert shown.first.inner_text() == "dev0, line 2\n\nwe left because it rained ."
    assert page.evaluate("!!document.activeElement.closest('.errors')")
    page.keyboard.press("Escape")
    page.wait_for_function("document.activeElement.matches('.matrix a')")
    assert shown.count() == 0
    cells.nth(1).click()
    page.get_by_role("link", name="Close").click()
    assert shown.count() == 0 and cells.nth(1).bounding_box()["y"] < page.viewport_size["height"]


@pytest.mark.browser
def test_the_users_text_stays_text(report, tmp_path, page):
    text = '<b>bold</b> &amp; "so" </section>'
    files = tmp_path / f"{TREES}_dev.rels", tmp_path / "a.rels"
    for path, label in zip(files, ["<i>", '"><u>'], strict=True):
        write(story("<s>", [(text, CLAUSES[0][1], label)]), path)
    page.set_content(report(*files, "--by-document"))
    page.get_by_title('gold <i>, predicted "><u>').click()
    assert page.locator("mark.head").inner_text() == text
    assert page.locator("b, i, u, s, script + script").count() == 0


def test_a_report_among_the_predictions_is_written_again(run, data, predicted):
    (old := predicted / "report.html").write_text("old")
    run("score", data, predicted, "--html", old)
    assert "<table" in old.read_text("utf-8")
    file = next(predicted.rglob("*.tok"))
    assert "also an input" in run("score", data, predicted, "--html", file, status=1).err


def test_the_report_says_what_changes_the_meaning_of_its_numbers(report, tmp_path):
    files = tmp_path / f"{TREES}_dev.rels", tmp_path / "a.rels"
    for path, label in zip(files, ["Causal", "causal"], strict=True):
        write(story("a", [(*CLAUSES[0][:2], label)]), path)
    page = report(*files, "--skip-masked")
    assert "differ only in case" in page and "--skip-masked" in page

"""The HTML view in a real browser."""

import pytest
from random_trees import deep_document, tree_document

from hf_disrpt import Connective, render

pytestmark = pytest.mark.browser


def story(texts=("We stayed", "because it rained .", "We read .", "We slept .")):
    reason, pastimes = ("NS", "causal-cause", *texts[:2]), ("NN", "joint-list", *texts[2:])
    return tree_document(("SN", "context-background", reason, pastimes))


def shown(page):
    """The units in sight, which are the same in the tree as in the rows."""
    texts = page.locator(".leaf p:visible").all_inner_texts()
    assert texts == [text.strip() for text in page.locator(".text:visible").all_inner_texts()]
    return texts


def test_spans_fold_from_the_keyboard(page):
    page.set_content(render(story()))
    whole = shown(page)
    for key in ("Tab", "Tab", "Tab", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    assert shown(page) == ["We stayed", "We read .", "We slept ."]
    for key in ("ArrowRight", "ArrowUp", "Space"):
        page.keyboard.press(key)
    assert shown(page) == ["We read ."] and page.locator(".arc:visible").count() == 0
    for key in ("Enter", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    assert shown(page) == whole


def test_the_slider_goes_from_the_summary_to_the_full_text(page):
    document = story()
    page.set_content(render(document))
    page.get_by_role("slider").press("Home")
    assert shown(page) == [document.summary(max_words=3)] == ["We read ."]
    page.keyboard.press("ArrowRight")
    assert len(shown(page)) == 2 and page.locator("output").inner_text() == "2 of 4 units"
    page.keyboard.press("End")
    assert shown(page) == [unit.text for unit in document.edus]


def test_a_connective_shows_its_arguments(page):
    document = story()
    arguments = {"arg1": (document.edus[0],), "arg2": (document.span(18, 27),)}
    document.connectives = [Connective(10, 17, "because", **arguments)]
    page.set_content(render(document))
    mark = page.locator(".units mark")
    for point in (mark.focus, mark.hover):
        point()
        texts = [page.locator(f".units .{name}").all_inner_texts() for name in arguments]
        assert texts == [["We stayed"], ["it rained"]]
        mark.blur()
    page.mouse.move(0, 0)
    assert page.locator(".units .arg1").count() == 0


def test_doubtful_links_are_dashed_and_labels_are_defined(page):
    document = story()
    document.tree.children[0].score, document.tree.leaves()[1].score = 0.3, 0.9
    page.set_content(render(document))
    styles = "curves => curves.map(curve => getComputedStyle(curve).borderTopStyle)"
    assert page.locator(".satellite .curve").evaluate_all(styles) == ["dashed", "solid"]
    assert page.locator("dt").all_inner_texts() == ["causal", "conjunction", "frame"]
    assert "gives the cause" in page.locator("dd").first.inner_text()


def test_a_tree_follows_the_direction_of_its_text(page):
    page.set_content(render([story(), story(["ماندیم", "چون باران آمد", "خواندیم", "خوابیدیم"])]))
    places = [leaf.bounding_box()["x"] for leaf in page.locator(".leaf").all()]
    assert places[:4] == sorted(set(places[:4])) and places[4:] == places[3::-1]


def test_the_views_of_a_notebook_work_apart(page):
    page.set_content(story()._repr_html_() * 2)
    page.get_by_role("button").first.click()
    assert page.locator(".unit:visible").count() == 1 + 4


def test_a_tree_deeper_than_a_browser_nests_elements(page):
    page.set_content(render(deep_document(1200)), timeout=120_000)
    width = page.evaluate("document.querySelector('.grid').offsetWidth")
    assert width > 100 * 1200
    page.evaluate("document.querySelectorAll('button')[2].click()")
    assert page.evaluate("document.querySelector('output').value") == "3 of 1200 units"

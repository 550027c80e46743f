"""The HTML view in a real browser."""

import pytest
from prose_samples import by_rule
from random_trees import deep_document, tree_document

from hf_disrpt import Block, Connective, Document, render
from hf_disrpt.formats.prose.markdown import markdown_document

pytestmark = pytest.mark.browser


def story(texts=("We stayed", "because it rained .", "We read .", "We slept .")):
    reason, pastimes = ("NS", "causal-cause", *texts[:2]), ("NN", "joint-list", *texts[2:])
    return tree_document(("SN", "context-background", reason, pastimes))


def texts(page, selector):
    return [text.strip() for text in page.locator(f"{selector}:visible").all_inner_texts()]


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def test_links_are_read_and_followed_from_the_keyboard(page):
    page.set_content(render(story()))
    page.get_by_role("slider").focus()
    press(page, "Tab")
    assert texts(page, ".panel .quote") == ["We read .", "because it rained ."]
    press(page, "ArrowRight")
    assert texts(page, ".unit.head") == ["We stayed"]
    assert "It gives the cause" in page.locator(".panel").inner_text()
    press(page, "Enter", "Enter")
    assert texts(page, ".unit.chosen") == texts(page, ".unit:focus") == ["We stayed"]
    press(page, "Escape")
    assert not page.locator(".panel").is_visible() and texts(page, ".unit:focus") == ["We stayed"]


def test_an_interrupted_unit_is_chosen_whole(page):
    start = ("NS", "elaboration-attribute", "The bus", "that was late")
    page.set_content(render(tree_document(("NN", "same-unit", start, "left ."))))
    page.locator(".unit").nth(1).click()
    assert texts(page, ".panel .quote") == ["The bus … left ."]


def test_a_nested_item_and_a_quotation_are_set_in(page):
    text = "# Ferry\n\nIt left.\n\n> It was late.\n\n- Cars wait.\n  - Vans too.\n- We walk."
    page.set_content(render(by_rule(markdown_document(text))))
    left = {
        words: page.locator(".unit", has_text=words).bounding_box()["x"]
        for words in ("It left", "It was", "Cars", "Vans", "We walk")
    }
    assert left["It left"] < left["It was"] and left["We walk"] == left["Cars"] < left["Vans"]


def test_a_quoted_list_keeps_its_numbers(page):
    page.set_content(render(by_rule(markdown_document("# Ferry\n\n> 1. Cars wait.\n> 2. Go."))))
    assert texts(page, "li.numbered") == ["1. Cars wait.", "2. Go."]


def test_the_slider_keeps_headings_and_whole_sentences(page):
    document = by_rule(
        Document("# Ferry\n\nThe ferry stayed because it rained.\n\nSo.\n\n## Times\n\nNo.")
    )
    page.set_content(render(document))
    whole = texts(page, ".unit")
    page.get_by_role("slider").press("Home")
    assert texts(page, ".unit") == ["Ferry", "The ferry stayed", "because it rained.", "Times"]
    press(page, "End")
    assert texts(page, ".unit") == whole


def test_a_connective_shows_its_arguments_with_the_connectives_in_them(page):
    document = story()
    arguments = {"arg1": (document.edus[0],), "arg2": (document.span(18, 27),)}
    document.connectives = [Connective(10, 17, "because", **arguments), Connective(18, 20, "it")]
    page.set_content(render(document))
    page.locator(".unit").nth(1).click()
    page.mouse.move(0, 0)
    for point in (
        page.get_by_role("button", name="because connective").focus,
        page.locator("mark").first.hover,
    ):
        point()
        assert [texts(page, f".{name}") for name in arguments] == [["We stayed"], ["it", "rained"]]
        page.evaluate("document.activeElement.blur()")
    page.mouse.move(0, 0)
    assert page.locator(".arg1").count() == 0


@pytest.mark.parametrize("width", [390, 1280])
def test_nothing_needs_sideways_scrolling_and_the_diagram_zooms(page, width):
    page.set_viewport_size({"width": width, "height": 800})
    wide = Document("x" * 300 + "\n\n" + "y" * 300, blocks=[Block(0, 300)])
    page.set_content(
        render([deep_document(1200), tree_document(("NN", "joint-list", *"abcdefghijkl")), wide])
    )
    for button in page.get_by_role("button", name="Diagram").all():
        button.press("Enter")
    assert page.evaluate("document.documentElement.scrollWidth") == width
    leaves = "#text-1 .leaves button"
    whole = texts(page, leaves)
    page.locator("#text-1 .folded").press("Enter")
    assert texts(page, leaves)[0] == f"u{len(whole) - 1}."
    page.get_by_role("button", name="Whole text").first.press("Enter")
    assert texts(page, leaves) == whole
    page.locator(leaves).nth(1).press("Enter")
    assert texts(page, ".unit:focus") == ["u1."]


def test_a_diagram_follows_the_direction_of_its_text(page):
    page.set_content(render([story(), story(["ماندیم", "چون باران آمد", "خواندیم", "خوابیدیم"])]))
    for button in page.get_by_role("button", name="Diagram").all():
        button.click()
    places = [leaf.bounding_box()["x"] for leaf in page.locator(".leaves button").all()]
    assert places[:4] == sorted(set(places[:4])) and places[4:] == places[3::-1]


def test_the_views_of_a_notebook_work_apart(page):
    page.set_content(story()._repr_html_() * 2)
    page.get_by_role("button", name="Diagram").first.click()
    assert len(texts(page, ".unit")) == len(texts(page, ".leaves button")) == 4

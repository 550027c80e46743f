import json
import re
from html import unescape

import pytest
import turbohtml
from hypothesis import given
from hypothesis import strategies as st
from pages import Page
from prose_samples import by_rule
from random_trees import TREES as ANY_TREE
from random_trees import deep_document, tree_document
from samples import CLAUSES, ROOT, TREES, connective, save, stories, story

from hf_disrpt import Block, Connective, Document, Relation, read, render, write
from hf_disrpt.core.document import with_words
from hf_disrpt.uses.views.page import MEANINGS

VERSION_1 = (
    '{"version": 1, "id": 7, "text": "Go if 😀", "words": [[0, 2], [3, 5], [6, 7]], '
    '"sentences": null, "edus": [{"start_char": 0, "end_char": 2, "text": "Go", "score": 1.0}, '
    '{"start_char": 3, "end_char": 7, "text": "if 😀", "score": 0.5}], '
    '"connectives": [{"start_char": 3, "end_char": 5, "text": "if", "score": 0.75}], '
    '"relations": [{"source": [[3, 7]], "target": [[0, 2]], "directed": true, '
    '"label": "condition", "score": 0.25}]}\n'
)


def holds(new, old):
    """Whether everything in one JSON value is in another, whose objects may have more fields."""
    if isinstance(old, dict):
        return all(holds(new[key], value) for key, value in old.items())
    return len(new) == len(old) and all(map(holds, new, old)) if type(old) is list else new == old


def test_version_1_opens_and_is_written_back(tmp_path):
    (document,) = read(save(tmp_path / "a.jsonl", VERSION_1))
    assert document.relations == [
        Relation((document.edus[1],), (document.edus[0],), True, "condition", 0.25)
    ]
    before, now = json.loads(VERSION_1), json.loads(render(document, format="json"))
    assert now == document.to_dict() and holds(now, before)


@given(st.text())
def test_any_text_is_one_line_of_json_and_comes_back(tmp_path_factory, text):
    documents = [with_words(Document(text, id=text)), *stories(TREES)[:1]]
    path = tmp_path_factory.mktemp("json") / "a.json"
    write(documents, path)
    assert len(path.read_text(encoding="utf-8").splitlines()) == 2
    assert read(path) == documents


def test_indented_json_reads_alike(tmp_path):
    indented = "\ufeff" + json.dumps([json.loads(VERSION_1)], indent=2).replace("\n", "\r\n")
    assert read(save(tmp_path / "a.json", indented)) == read(save(tmp_path / "b.json", VERSION_1))


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"version": 1', '"version": 2', "version 2 is unknown"),
        ('"edus"', '"units"', "'edus' is missing"),
        ("[6, 7]", "[6, 8]", "not within the text"),
        ("[3, 5]", "[1, 5]", "overlap"),
        ('"text": "if",', '"text": "of",', "is 'if', not 'of'"),
        ('"condition"', "3", "'label' cannot be 3"),
        ("}\n", "\n", "not valid JSON"),
        ("null", "[" * 100_000, "nested too deeply"),
    ],
    ids=lambda value: value[:20],
)
def test_broken_json_gives_the_line_and_the_cause(tmp_path, old, new, cause):
    with pytest.raises(ValueError, match=rf"a\.jsonl, line 3: .*{cause}"):
        read(save(tmp_path / "a.jsonl", VERSION_1 + "\n" + VERSION_1.replace(old, new)))


def test_text_view(tmp_path):
    assert render(read(save(tmp_path / "a.json", VERSION_1)), format="text").splitlines() == [
        "# 7",
        "1                         Go",
        "2  -> 1 condition (0.25)  [if] 😀",
    ]


def test_the_text_view_draws_a_tree():
    reason = ("NS", "causal-cause", "a", "b")
    document = tree_document(("SN", "context-background", reason, ("NN", "list", "c", "d", "e")))
    assert render(document, format="text").splitlines()[1:] == [
        "1  -> 3 frame        ┬S┬N a",
        "2  -> 1 causal       │ └S b",
        "3                    └N┬N c",
        "4  -> 3 conjunction    ├N d",
        "5  -> 3 conjunction    └N e",
    ]
    lines = render(deep_document(1500), format="text").splitlines()
    assert max(map(len, lines)) < 90 and lines[-1].endswith("…S u1499.")


def nodes_of(page):
    return json.loads(unescape(re.search('data-nodes="([^"]*)"', page)[1]))


@given(ANY_TREE)
def test_the_page_has_every_node_and_all_the_text_once(document):
    page, nodes = render(document), list(document.tree.walk())
    assert len(nodes_of(page)) == (len(nodes) if document.tree.children else 0)
    shown = turbohtml.parse(page).select_one(".text").text
    assert [*filter(str.isalnum, shown)] == [*filter(str.isalnum, document.text)]


def test_what_is_not_a_tree_is_not_drawn_as_one():
    document = tree_document(("NN", "joint-list", "a", "b", "c"))
    del document.edus[0]
    with pytest.warns(UserWarning, match="not over its units, and is not drawn"):
        assert nodes_of(render(document)) == []


def test_the_page_is_set_as_the_document_was(tmp_path):
    markdown = """---\ntitle: Ferry\n---\n## The **ferry**\n\nSee [this](https://x.org).

- one\n2. two\n
```\nx = 1\n```\n\n| Day | Note |\n|---|---|\n| Monday | We left early. |\n"""
    page = turbohtml.parse(render(by_rule(*read(save(tmp_path / "a.md", markdown)))))
    parts = [(part.tag, part.text.strip()) for part in page.select(".text :is(h3, p, li, pre, td)")]
    assert parts == [
        ("pre", "title: Ferry"),
        ("h3", "The ferry"),
        ("p", "See this."),
        ("li", "one"),
        ("li", "2. two"),
        ("pre", "x = 1"),
        *(("td", cell) for cell in ("Day", "Note", "Monday", "We left early.")),
    ]
    assert [unit.text for unit in page.select("table .unit, pre .unit")] == ["We left early."]
    assert page.select_one("title").text == "The ferry"


def test_many_documents_get_an_index_with_their_other_columns(tmp_path):
    rows = read(save(tmp_path / "a.csv", "id,name,text\na,Ann,We left.\nb,Bo,So."))
    page = turbohtml.parse(render(map(by_rule, rows)))
    assert [entry.text for entry in page.select("nav li")] == ["a · name: Ann", "b · name: Bo"]
    assert page.select_one(page.select("nav a")[1].attr("href") + " .text").text.strip() == "So."


def test_the_legend_defines_labels_as_the_manual_does():
    manual = (ROOT / "docs/concepts.md").read_text("utf-8")
    assert len(MEANINGS) == 18
    assert all(f"| `{label}` | {meaning} |" in manual for label, meaning in MEANINGS.items())


def test_the_page_has_units_connectives_and_links():
    document = story("a", CLAUSES[:2])
    document.connectives = [connective(document.word_span(2, 3))]
    for html in (render(document), document._repr_html_()):
        page = Page(html)
        assert (page.classes.count("unit"), html.count("data-label=")) == (4, 3)
        assert (len(nodes_of(html)), html.count("<mark data-at")) == (7, 1)


def test_users_text_stays_text():
    nasty = '<script>"{{ 7 }}"</script>\x1b[2J'
    document = with_words(Document(nasty, id=nasty))
    document.edus = [document.word_span(0, 2), document.word_span(2, 5)]
    document.relations = [Relation((document.edus[1],), (document.edus[0],), label=nasty)]
    document.connectives = [Connective(0, 1, "<", sense=nasty, arg1=(document.edus[1],))]
    page = Page(render(document))
    assert page.tags.count("script") == 1 and '"{{ 7 }}"</script>' in page.text
    assert all("\x1b" not in render(document, format=kind) for kind in ("html", "text", "json"))


@pytest.mark.parametrize(("text", "direction"), [("CNN: \u202bباران آمد", "rtl"), ("下雨", "ltr")])
def test_each_paragraph_follows_its_script(text, direction):
    page = turbohtml.parse(render(Document(f"A long paragraph in English.\n\n{text}")))
    assert [part.attr("dir") for part in page.select(".text p")] == ["ltr", direction]
    assert "202b" not in page.select_one(".text").text


def test_an_error_in_a_list_gives_the_line_of_its_item(tmp_path):
    with pytest.raises(ValueError, match="line 4: the field 'version' is missing"):
        read(save(tmp_path / "a.json", f"[\n{VERSION_1},\n{{}}\n]"))


def test_the_text_view_shows_no_code_as_part_of_a_unit():
    document = Document("Run it.\n\nx = 1", blocks=[Block(0, 7)])
    document.edus = [document.span(0, 7)]
    assert render([document], format="text") == "1  Run it.\n"


def test_front_matter_does_not_shift_the_numbers_of_units():
    document = Document("x = 1\n\nGo if so", blocks=[Block(7, 15)])
    first, second = document.edus = [document.span(7, 9), document.span(10, 15)]
    document.relations = [Relation((second,), (first,), label="condition")]
    assert render(document, format="text") == "1                  Go\n2  -> 1 condition  if so\n"
    page = render(document)
    assert 'data-row="1"' in page and 'data-row="2"' not in page and page.count("x = 1") == 1


def test_the_page_names_the_model():
    assert "Parsed by <bdi>a&lt;b</bdi>" in render(Document("We left.", model="a<b"))
    assert "Parsed by" not in render(Document("We left."))

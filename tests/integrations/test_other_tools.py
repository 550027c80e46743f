import warnings
from xml.etree import ElementTree

import pytest
import spacy
from hypothesis import given
from hypothesis import strategies as st
from samples import CLAUSES, CONNECTIVES, story

from hf_disrpt import Document, Relation, from_spacy, render, to_spacy, write
from hf_disrpt.core.document import Cause, Transition, with_words
from hf_disrpt.core.trees import projective


def linked(texts, links):
    document = Document.from_words(list(texts), id="a")
    edus = document.edus = [document.word_span(n, n + 1) for n in range(len(texts))]
    document.relations = [Relation((edus[a],), (edus[b],), label=name) for a, b, name in links]
    return document


def read_rs3(text):
    """Each unit's head and label, and the units under each node."""
    nodes = {node.get("id"): node for node in ElementTree.fromstring(text).find("body")}
    covered = {key: set() for key in nodes}
    for key in (key for key, node in nodes.items() if node.tag == "segment"):
        above = key
        while above:
            covered[above].add(int(key) - 1)
            above = nodes[above].get("parent")

    def nucleus(key):
        if nodes[key].tag == "segment":
            return int(key) - 1
        inner = ("span", "same-unit")
        return min(
            nucleus(k)
            for k, n in nodes.items()
            if n.get("parent") == key and n.get("relname") in inner
        )

    children = [(key, node) for key, node in nodes.items() if node.get("parent")]
    links = [(nucleus(key), nucleus(n.get("parent")), n.get("relname")) for key, n in children]
    return {unit: (head, label) for unit, head, label in links if unit != head}, covered


SAID = linked(
    ["Rain <b>,", "he\tsaid\x1b ,", "fell", "if cold"],
    [(1, 0, "attribution"), (2, 0, "same-unit"), (3, 0, "condition")],
)


def test_units_and_dependencies_are_one_a_line(tmp_path):
    write([SAID, SAID], tmp_path / "a.edus")
    lines = "Rain <b>,\nhe said\\x1b ,\nfell\nif cold\n"
    assert (tmp_path / "a.edus").read_text() == f"{lines}\n{lines}"
    rows = [line.split("\t") for line in render(SAID, format="rsd").splitlines()]
    assert {len(row) for row in rows} == {10}
    assert [(row[0], *row[6:8]) for row in rows] == [
        ("1", "0", "ROOT"),
        ("2", "1", "attribution_r"),
        ("3", "1", "same-unit_m"),
        ("4", "1", "condition_r"),
    ]


def test_rs3_holds_the_tree_and_declares_its_relations():
    text = render(SAID, format="rs3")
    assert read_rs3(text)[0] == {1: (0, "attribution"), 2: (0, "same-unit"), 3: (0, "condition")}
    root = ElementTree.fromstring(text)
    assert root.find("body/segment").text == "Rain <b>,"
    assert {rel.get("name"): rel.get("type") for rel in root.iter("rel")} == {
        "attribution": "rst",
        "condition": "rst",
        "same-unit": "multinuc",
    }
    for kind in ("rs3", "rsd"):
        with pytest.raises(ValueError, match="exactly one document"):
            render([SAID, SAID], format=kind)
    with pytest.raises(ValueError, match="has no units"):
        render(story("a", CLAUSES, CONNECTIVES), format="rs3")


def test_what_a_tree_cannot_hold_is_reported():
    with pytest.warns(UserWarning, match="left out 2 relations"):
        render(linked("abc", [(1, 0, "x"), (1, 2, "x"), (0, 1, "x")]), format="rsd")
    with pytest.warns(UserWarning, match="crossing links, so 1 units"):
        render(linked("abcd", [(1, 0, "x"), (2, 0, "x"), (3, 1, "x")]), format="rs3")


@st.composite
def trees(draw):
    order = draw(st.permutations(range(draw(st.integers(1, 9)))))
    return len(order), {u: draw(st.sampled_from(order[:n])) for n, u in enumerate(order) if n}


@given(trees())
def test_any_tree_becomes_one_of_unbroken_spans_and_a_fitting_one_is_kept(tree):
    count, heads = tree
    fitted = projective(heads, count)
    links = [sorted((unit, heads.get(unit, -1))) for unit in range(count)]  # the root's too
    is_crossed = any(a < c < b < d for a, b in links for c, d in links)
    assert len(fitted) == count - 1 and (fitted != heads) == is_crossed
    with warnings.catch_warnings(action="ignore"):
        text = render(linked(["w"] * count, [(*link, "x") for link in heads.items()]), format="rs3")
    links, covered = read_rs3(text)
    assert {unit: head for unit, (head, _) in links.items()} == fitted
    assert all(units == set(range(min(units), max(units) + 1)) for units in covered.values())


@given(st.text() | st.text(alphabet="we if.\n \u200b😀因"))
def test_a_parse_goes_to_spacy_and_back(parse, text):
    document = parse(text)
    doc = to_spacy(document)
    assert doc.text == text and [s.text for s in doc.spans["edus"]] == [
        e.text for e in document.edus
    ]
    assert from_spacy(spacy.tokens.Doc(doc.vocab).from_bytes(doc.to_bytes())) == document


def test_causes_and_transitions_go_to_spacy_and_back():
    document = with_words("It rained. We left.")
    first, second = document.span(0, 10), document.span(11, 19)
    document.causes = [Cause((first,), (second,), None, 0.5)]
    document.transitions = [Transition(first, second, "implicit", "Contingency.Cause.Result", 0.5)]
    doc = to_spacy(document)
    assert from_spacy(spacy.tokens.Doc(doc.vocab).from_bytes(doc.to_bytes())) == document


def test_a_users_doc_keeps_its_tokens_and_gains_the_layers(parse):
    nlp = spacy.blank("en")
    nlp.add_pipe("sentencizer")
    doc = nlp("We can't go.  It's cold-ish.")
    document = parse(from_spacy(doc))
    assert document.forms[:3] == ["We", "ca", "n't"] and document.sentences == [(0, 12), (14, 28)]
    assert to_spacy(document, doc=doc) is doc and from_spacy(doc) == document
    assert from_spacy(to_spacy(document)).sentences == document.sentences
    with pytest.raises(ValueError, match="different texts"):
        to_spacy(parse("Other"), doc=doc)


def test_rs3_warns_of_units_without_a_head():
    with pytest.warns(UserWarning, match="2 units have no head"):
        render(linked(["a", "b", "c"], [(1, 0, "causal")]), format="rs3")


def test_spacys_matcher_finds_the_tokens():
    document, nlp = Document("Because it rained."), spacy.blank("en")
    for doc in (to_spacy(document), to_spacy(document, vocab=nlp.vocab)):
        matcher = spacy.matcher.Matcher(doc.vocab)
        matcher.add("cue", [[{"LOWER": "because"}], [{"IS_PUNCT": True}]])
        assert [doc[start:end].text for _, start, end in matcher(doc)] == ["Because", "."]
    assert doc.vocab is nlp.vocab

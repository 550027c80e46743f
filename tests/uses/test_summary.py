import warnings
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from random_trees import TREES, deep_document, tree_document

from hf_disrpt import Document
from hf_disrpt.core.trees import unit_links
from hf_disrpt.text.blocks import Block
from hf_disrpt.uses.clauses import ranked_clauses


@given(TREES, st.integers(1, 30))
def test_a_summary_is_whole_units_in_order_within_the_budget(document, budget):
    with warnings.catch_warnings(action="ignore"):
        summary = document.summary(max_words=budget)
    assert summary.spans == [unit for unit in document.edus if unit in summary.spans]
    assert summary.split() == " ".join(span.text for span in summary.spans).split()
    assert len(summary.split()) <= budget
    assert document.summary(max_words=1000).spans == document.edus


@given(TREES)
def test_no_unit_ranks_above_its_head(document):
    order = [unit for clause in ranked_clauses(document) for unit in clause.units]
    assert all(order.index(link.head) < order.index(u) for u, link in unit_links(document).items())


def test_satellites_go_first_with_a_tree_or_with_links():
    main = ("NS", "causal-cause", "We stayed home", "because it rained .")
    document = tree_document(("SN", "context-background", "It was May .", main))
    for form in (document, replace(document, tree=None)):
        assert form.summary(max_words=4) == "We stayed home"
        assert form.summary(max_words=7) == "It was May .\nWe stayed home"


@pytest.mark.parametrize(
    "shape",
    [
        ("SN", "attribution-positive", "She denied", "that it sank ."),
        ("SN", "contingency-condition", "If it rains ,", "we stay"),
        ("NS", "elaboration-attribute", "Take the bus", "that stops here"),
        (
            "NN",
            "same-unit",
            ("NS", "context-circumstance", "The old ferry ,", "once old ,"),
            "sank .",
        ),
    ],
)
def test_a_clause_comes_whole_or_not_at_all(shape):
    document = tree_document(shape)
    assert document.summary(max_words=6).spans == [document.edus[0], document.edus[-1]]
    with pytest.warns(UserWarning, match="no main clause of at most 5 words"):
        assert document.summary(max_words=5) == ""


def test_an_aside_is_left_out():
    document = tree_document(("NS", "elaboration-attribute", "Take the bus ,", "which is red"))
    assert document.summary(max_words=5) == "Take the bus ,"


def test_text_without_spaces_gets_none():
    document = Document("因为下雨，比赛取消了。")
    document.edus = [document.span(0, 5), document.span(5, 11)]
    assert (document.summary(max_words=2), document.summary()) == ("因为下雨，", document.text)


def test_empty_deep_and_unparsed_documents():
    assert Document(" ").summary() == ""
    assert len(deep_document(3000).summary(max_words=5).spans) == 5
    with pytest.raises(ValueError, match="Parse it first"):
        Document("We left.").summary()


def test_of_equals_a_paragraphs_first_sentence_comes_first():
    document = tree_document(("NN", "joint-list", "We ate .", "We drank .", "They left ."))
    assert document.summary(max_words=6) == "We ate .\nWe drank ."
    document.blocks = [Block(0, 19), Block(20, len(document.text))]
    assert document.summary(max_words=6) == "We ate .\nThey left ."

import warnings
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from prose_samples import by_rule
from random_trees import TREES, deep_document, tree_document

from hf_disrpt import Document

COUNCIL = ("NS", "elaboration-attribute", "The council,", "which met on Monday,")
APPROVED = ("NN", "same-unit", COUNCIL, "approved the plan,")


@given(TREES, st.integers(1, 30), st.booleans())
def test_a_summary_is_whole_units_in_order_within_the_budget(document, budget, clauses):
    with warnings.catch_warnings(action="ignore"):
        summary = document.summary(budget, clauses=clauses)
    assert summary.spans == [unit for unit in document.edus if unit in summary.spans]
    assert len(summary.split()) <= budget
    whole = document.summary(1000, clauses=clauses).spans
    assert all(unit in whole for unit in document.edus if unit.text.isalpha())


def test_by_default_sentences_are_whole():
    reason = ("NS", "causal-cause", "We stayed home", "because it rained.")
    document = tree_document(("NN", "joint-list", reason, "Nobody minded that."))
    for form in (document, replace(document, tree=None)):
        assert form.summary(6) in ("We stayed home because it rained.", "Nobody minded that.")
        assert form.summary(6, clauses=True) == "We stayed home.\nNobody minded that."


@pytest.mark.parametrize(
    ("shape", "summary"),
    [
        (
            ("NS", "adversative-concession", APPROVED, "although two objected."),
            "The council approved the plan.",
        ),
        (("SN", "adversative-concession", "Although it was raining hard,", "we left!"), "We left!"),
        (("NS", "causal-cause", '"We left', 'because it was raining hard."'), "We left."),
        (
            ("NS", "elaboration-attribute", "Take the bus,", "which is red and old."),
            "Take the bus.",
        ),
    ],
)
def test_where_no_sentence_fits_one_is_shortened_and_mended(shape, summary):
    assert tree_document(shape).summary(5) == summary


@pytest.mark.parametrize(
    "shape",
    [
        ("SN", "attribution-positive", "She denied", "that it sank ."),
        ("SN", "contingency-condition", "If it rains ,", "we stay"),
        ("NS", "elaboration-attribute", "Take the bus", "that stops here"),
        ("NS", "context-circumstance", "It began", "when she saw it."),
    ],
)
def test_a_clause_comes_whole_or_not_at_all(shape):
    document = tree_document(shape)
    assert document.summary(6).spans == document.edus
    with pytest.warns(UserWarning, match="no main clause of at most 5 words"):
        assert document.summary(5) == ""


@pytest.mark.parametrize(
    "text",
    [
        "# Ferry\n\n- We **left** [early](https://x.org).\n- It [rained][t-1].",
        "[12:01] <ann> We left early.\n=== cleo has joined #boats\n[12:02] <ben> It rained.",
    ],
)
def test_a_summary_has_no_markup_names_or_notices(text):
    assert by_rule(Document(text)).summary() == "We left early.\nIt rained."


def test_what_is_said_once_is_not_said_again():
    sentences = ["The Oslo ferry sank.", "The Oslo ferry sank.", "Divers found the wreck."]
    document = tree_document(("NN", "joint-list", *sentences))
    assert document.summary(8).splitlines() == sentences[1:]


def test_text_without_spaces_gets_none():
    document = Document("因为下雨，比赛取消了。")
    document.edus = [document.span(0, 5), document.span(5, 11)]
    assert document.summary() == document.text


def test_empty_deep_and_unparsed_documents():
    assert Document(" ").summary() == ""
    assert len(deep_document(3000).summary(5000, clauses=True).spans) == 3000
    with pytest.raises(ValueError, match="Parse it first"):
        Document("We left.").summary()


def test_a_shortened_sentence_keeps_its_spelling_and_closes_its_quotation():
    phones = tree_document(("SN", "causal-cause", "Because it rained,", "iPhones broke."))
    assert phones.summary(3) == "iPhones broke."
    quoted = tree_document(("NS", "causal-cause", 'We sang "Go on,"', "because it rained."))
    assert quoted.summary(4) == 'We sang "Go on."'


def test_a_transcripts_names_are_in_no_summary():
    talk = by_rule(Document("Ann: We left early.\nBen: It rained.\nAnn: Nobody minded."))
    assert talk.summary() == "We left early.\nIt rained.\nNobody minded."


@pytest.mark.parametrize(
    ("units", "summary"),
    [
        (('"We will go,', 'because it is so late,"', "she said."), '"We will go," she said.'),
        (("We will go,", "because it is so late,", "she said."), "We will go, she said."),
    ],
)
def test_a_shortened_quotation_keeps_its_marks(units, summary):
    quoted = ("NS", "causal-cause", *units[:2])
    assert tree_document(("NS", "attribution-positive", quoted, units[2])).summary(5) == summary


@pytest.mark.parametrize(
    "aside",
    [
        "October 22, 2019",
        "The ferry in Oslo. Photo: Ann Lee",
        "Figure 1: The ferry.",
        "The ferry leaves Oslo in a storm. (Ann Lee/Oslo Post)",
    ],
)
def test_a_dateline_or_a_caption_is_in_no_summary(aside):
    said = ["A storm stopped the ferry.", "It sails again soon."]
    assert by_rule(Document("\n\n".join([aside, *said]))).summary().splitlines() == said


def test_a_chats_missing_picture_is_in_no_summary():
    log = "3/2/24, 18:04 - Ann: look\n3/2/24, 18:05 - Bo: <Media omitted>"
    assert by_rule(Document(log)).summary() == "look"

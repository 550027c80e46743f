from dataclasses import replace

from hypothesis import given
from hypothesis import strategies as st
from random_trees import TREES

from hf_disrpt.core.nodes import check_tree, roots_of
from hf_disrpt.core.remapping import excerpt, with_forms


def inner_nodes(document):
    roots = roots_of(document.tree) if document.tree else []
    return [node for root in roots for node in root.walk() if node.children]


@given(TREES)
def test_a_whole_excerpt_is_the_document(document):
    assert excerpt(document, 0, len(document.words)) == document


@given(TREES, st.data())
def test_an_excerpt_has_just_the_nodes_that_lie_in_it(document, data):
    first = data.draw(st.integers(0, len(document.edus) - 1))
    last = data.draw(st.integers(first, len(document.edus) - 1))
    left, right = document.edus[first].start_char, document.edus[last].end_char
    part = excerpt(document, *document.word_range((left, right)))
    check_tree(part.tree, part.edus)
    inside = [n for n in inner_nodes(document) if left <= n.start_char and n.end_char <= right]
    assert [(n.text, [c.label for c in n.children]) for n in inner_nodes(part)] == [
        (n.text, [c.label for c in n.children]) for n in inside
    ]


@given(TREES, st.randoms())
def test_words_can_be_left_out_anywhere(document, chance):
    before = replace(document).to_dict()
    forms = [form if chance.random() < 0.7 else None for form in document.forms]
    copy = with_forms(document, forms)
    assert copy.forms == list(filter(None, forms)) and document.to_dict() == before
    assert " ".join(edu.text for edu in copy.edus) == copy.text
    assert {span for r in copy.relations for span in r.source + r.target} <= set(copy.edus)
    if copy.edus:
        check_tree(copy.tree, copy.edus)

from dataclasses import replace
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st
from prose_samples import by_rule
from random_trees import TREES, deep_document, tree_document
from tokenizers import Tokenizer, models, pre_tokenizers, processors

from hf_disrpt import Block, Document
from hf_disrpt.formats.prose.markdown import markdown_document
from hf_disrpt.uses.lengths import count_words

PIECES = ["# ", "## ", "\n", "\n\n", " ", "\xa0", "a", "bc.", "下雨", "，", "ฝนตก", "😀", "\x1c"]
DOCUMENTS = TREES | st.lists(st.sampled_from(PIECES), max_size=40).map("".join).map(Document)
MANUAL = (
    "Read me.\n\n# The **ferry** #\n\nIt sails.\n\n## 1. Times\n\nAt six.\n\nFares\n=====\n\nLow."
)


def texts(document, **limits):
    return [chunk.text for chunk in document.chunks(**limits)]


def assert_holds_all_text(document, chunks):
    edges = [0, *(e for c in chunks for e in (c.start_char, c.end_char)), len(document.text)]
    assert edges == sorted(edges)
    gaps = zip(edges[::2], edges[1::2], strict=True)
    assert not "".join(document.text[a:b] for a, b in gaps).strip()
    assert all(c.text == document.text[c.start_char : c.end_char] != "" for c in chunks)


def uneven(text):
    """A count that is far from the sum of the words' counts, with two special tokens."""
    return 2 + len(text) + len(text.split()) ** 2 // 3


@given(DOCUMENTS, st.integers(1, 12))
def test_chunks_keep_to_a_limit_in_words_and_hold_all_the_text(document, limit):
    chunks = document.chunks(max_words=limit)
    assert_holds_all_text(document, chunks)
    assert all(len(chunk.text.split()) <= count_words(chunk.text) <= limit for chunk in chunks)


@given(DOCUMENTS, st.integers(3, 30))
def test_chunks_keep_to_a_limit_in_tokens_and_hold_all_the_text(document, limit):
    chunks = document.chunks(max_tokens=limit, tokenizer=uneven)
    assert_holds_all_text(document, chunks)
    assert all(uneven(chunk.text) <= limit for chunk in chunks)


@given(DOCUMENTS, st.integers(1, 12), st.integers(1, 8), st.booleans())
def test_overlapping_chunks_keep_to_both_limits(document, room, overlap, in_tokens):
    length, limit = (uneven if in_tokens else count_words), room + overlap + 2
    limits = {"max_tokens": limit, "tokenizer": length} if in_tokens else {"max_words": limit}
    chunks = document.chunks(**limits, overlap=overlap)
    assert all(length(chunk.text) <= limit for chunk in chunks)
    for before, chunk in pairwise(chunks):
        assert before.start_char < chunk.start_char and before.end_char < chunk.end_char
        assert not document.text[before.end_char : chunk.start_char].strip()
        assert len(document.text[chunk.start_char : before.end_char].split()) <= overlap


def test_the_cut_follows_the_tree_or_the_links():
    first, claim, last = "We met .", "We left .", "It rained ."
    later = tree_document(("NN", "joint-list", first, ("NS", "causal-cause", claim, last)))
    sooner = tree_document(("NN", "joint-list", ("NS", "causal-cause", first, claim), last))
    for dropped in ({}, {"tree": None}, {"relations": []}):
        left, right = (replace(document, **dropped) for document in (later, sooner))
        assert texts(left, max_words=6) == [first, f"{claim} {last}"]
        assert texts(right, max_words=6) == [f"{first} {claim}", last]


def test_an_overlap_starts_with_a_unit():
    document = tree_document(("NS", "causal-cause", "a b c", "d e ."), "f g h i .")
    assert texts(document, max_words=11, overlap=4) == [document.text]
    assert texts(document, max_words=10, overlap=4) == ["a b c d e .", "d e . f g h i ."]


def test_a_heading_starts_a_chunk_and_ends_its_headings():
    assert [(chunk.text[:5], chunk.headings) for chunk in Document(MANUAL).chunks()] == [
        ("Read ", []),
        ("# The", ["The ferry"]),
        ("## 1.", ["The ferry", "1. Times"]),
        ("Fares", ["Fares"]),
    ]


def test_code_is_kept_and_is_cut_between_its_lines():
    document = Document("Run it.\n\n# a b\nc d e\n\nDone.", blocks=[Block(0, 7), Block(22, 27)])
    assert texts(document, max_words=4) == ["Run it.", "# a b", "c d e\n\nDone."]
    assert not any(chunk.headings for chunk in document.chunks())


def test_text_without_spaces_is_counted_in_words():
    document = Document("因为下雨，所以比赛取消了。「如果明天下雨，我们回家。」")
    assert texts(document, max_words=7) == [
        "因为下雨，所以比赛取消了。",
        "「如果明天下雨，我们回家。」",
    ]


def test_a_tokenizer_counts_its_special_tokens_and_does_not_truncate(tmp_path):
    tokenizer = Tokenizer(models.WordLevel({"?": 0, "<s>": 1}, unk_token="?"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.post_processor = processors.TemplateProcessing("<s> $A", special_tokens=[("<s>", 1)])
    tokenizer.enable_truncation(2)
    tokenizer.save(str(tmp_path / "tokenizer.json"))
    for form in (tokenizer, tmp_path, str(tmp_path / "tokenizer.json")):
        assert texts(Document("a-b c d e"), max_tokens=4, tokenizer=form) == ["a-b", "c d e"]
    assert tokenizer.truncation
    with pytest.raises(OSError, match="Cannot load the tokenizer"):
        Document("a").chunks(max_tokens=4, tokenizer=tmp_path.parent)


def test_a_deep_tree_needs_no_recursion():
    assert len(deep_document(3000).chunks(max_words=100)) >= 30


@pytest.mark.parametrize(
    ("limits", "cause"),
    [
        ({"max_words": 0}, "at least 1"),
        ({"max_words": 2.5}, "whole number"),
        ({"max_words": 5, "overlap": 5}, "leaves no room"),
        ({"max_tokens": 5}, "go together"),
        ({"max_words": 5, "max_tokens": 5, "tokenizer": len}, "not both"),
        ({"max_tokens": 2, "tokenizer": str.encode}, "'😀' alone"),
    ],
)
def test_limits_that_cannot_hold_are_refused(limits, cause):
    with pytest.raises(ValueError, match=cause):
        Document("😀").chunks(**limits)


def test_a_speakers_name_stays_with_the_turn():
    document = Document("ANN: We left early.\n\nBEN: So did we.")
    document.blocks = [Block(5, 19), Block(26, 36)]
    document.edus = [document.span(5, 19), document.span(26, 36)]
    assert [chunk.text for chunk in document.chunks(max_words=6)] == document.text.split("\n\n")


def from_markdown(text):
    return by_rule(markdown_document(text))


@pytest.mark.parametrize("limit", [5, 200])
def test_a_heading_stays_with_what_follows_it(limit):
    chunks = from_markdown("# Kiln\n\n## Firing\n\nHeat it slowly and evenly.").chunks(limit)
    assert chunks[0].text.startswith("# Kiln\n\n## Firing\n\nHeat")
    assert chunks[0].headings == ["Kiln", "Firing"]


def test_a_table_is_cut_between_its_rows():
    rows = ["| Part | Note | Count |\n|---|---|---|", "| Bolt | Top shelf. Ask first. | 120 |"]
    rows.append("| Nut | Low shelf. Ask first. | 340 |")
    assert texts(from_markdown("\n".join(rows)), max_words=16) == rows


@pytest.mark.parametrize("led", ["- a b\n- c d", "```\na b\nc d\n```"])
def test_a_lead_in_stays_with_its_list_or_code(led):
    document = from_markdown(f"We left early.\n\nRun this:\n\n{led}")
    for limit in range(5, 12):
        assert not any(text.endswith("this:") for text in texts(document, max_words=limit))


@pytest.mark.parametrize("between", ["---", '<a name="two"></a>'])
def test_a_rule_or_an_anchor_makes_no_section(between):
    assert len(from_markdown(f"# One\n\n{between}\n\n## Two\n\nText two.").chunks(50)) == 1

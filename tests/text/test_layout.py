"""Blocks, markup and capitals: text as people have it."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tiny import whole_parser

import hf_disrpt
from hf_disrpt import Block, Document
from hf_disrpt.core.document import paragraph_starts, with_words
from hf_disrpt.core.nodes import check_tree
from hf_disrpt.inference.decoding.cues import Cues
from hf_disrpt.inference.prose import Prose, in_usual_case
from hf_disrpt.text.blocks import find_blocks, line_blocks
from hf_disrpt.text.words import visible_characters

PIECES = ["we", "left", "So", ".", " ", " ", " ", "\n", "\n\n", "- ", "1. ", "# ", "**", "_", "`"]
PIECES += ["[", "](a b)", "](x)", "> ", "===", "因为", "7", ":", "<b>", "\r\n", "\u200b"]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=30).map("".join)


@pytest.fixture(scope="module")
def whole(backbone):
    return whole_parser(backbone)


@pytest.mark.parametrize("end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "blocks",
    [
        ["To pack:", "* a tent", "* two mats,\n  if they are dry"],
        ["(a) stir", "(b) taste"],
        ["## Costs", "They rose."],
        ["Costs\n-----", "They rose."],
        ["ana: ready?", "Jo Ek: nearly"],
        ["It happened in\n1998. Nobody knew."],
        ["She paused\n- or so it seemed - and left."],
        ["They agreed on one\npoint: it was late."],
    ],
)
def test_blocks_of_plain_text(blocks, end):
    blocks = [block.replace("\n", end) for block in blocks]
    text = end.join(blocks)
    assert [text[b.start_char : b.end_char] for b in find_blocks(text)] == blocks


def test_headings_have_levels():
    found = find_blocks("Title\n=====\n\n### Part\n- one\n- two\n\nText.")
    kinds = [("heading", 1), ("heading", 3), ("item", None), ("item", None), ("paragraph", None)]
    assert [(block.kind, block.level) for block in found] == kinds


@pytest.mark.parametrize(
    ("text", "read"),
    [
        ("- **Stay** _here_, see [the map](https://a.org/b_(c)).", "Stay here , see the map ."),
        ("> 2) It sank.12 Nobody swam.[^a]", "It sank . Nobody swam ."),
        ("Use `*args*` for 2 * 3 and snake_case", "Use ` * args * ` for 2 * 3 and snake_case"),
        ("* * *", "* * *"),
        ("0:00\r\nwe left at\r\n1:00:03\r\n9:15 sharp", "we left at 9 : 15 sharp"),
        (
            "[01:00.000 --> 01:04.000]  We left\n[01:04.000 --> 01:08.500]  early.",
            "We left early .",
        ),
        ("10:00\nWelcome\n10:30\nTea", "10 : 00 Welcome 10 : 30 Tea"),
    ],
)
def test_the_model_reads_no_markup(text, read):
    assert Prose(Document(text)).document.forms == read.split()


@pytest.mark.parametrize(
    ("given", "read"),
    [
        ('IT BROKE . " I WANT 2 BACK ! "', 'It broke . " I want 2 back ! "'),
        ("The UN GA met", "The UN GA met"),
    ],
)
def test_capitals_are_read_as_prose(given, read):
    assert in_usual_case(given.split()) == read.split()


@pytest.mark.parametrize(
    ("text", "marked", "starts"),
    [
        ("He said “go.” We went", "”", ["He", "We"]),
        ("He said “go.” We went", "go", ["He", "“"]),
        ("Run `a, b` now", "b", ["Run"]),
        ("Run `a, b` now", "`", ["Run", "`"]),
        ("Guest 2: hello", "2", ["Guest"]),
        ("0:00\nwe left the harbour in the morning because\n0:03\nit rained", None, ["0"]),
        ("See docs/intro now", "intro", ["See"]),
        ("Prices\nThey rose again in the spring of that year", None, ["Prices", "They"]),
    ],
)
def test_layout_moves_or_removes_a_boundary(text, marked, starts):
    document = with_words(text)
    logits = np.array([3 if form == marked else -3 for form in document.forms], np.float32)
    cues = Cues(document, paragraph_starts(document))
    found = zip(document.forms, cues.applied(logits), strict=True)
    assert [form for form, logit in found if logit > 0] == starts


@given(TEXTS, st.booleans())
def test_units_hold_all_the_text_and_cross_no_block(whole, text, by_line):
    blocks = line_blocks(text, Block(0, len(text))) if by_line else find_blocks(text)
    document = whole(Document(text, blocks=blocks if by_line else None))
    assert visible_characters("".join(e.text for e in document.edus)) == visible_characters(text)
    assert all(a.end_char <= b.start_char for a, b in pairwise(document.edus))
    for edu in document.edus:
        assert edu.text == text[edu.start_char : edu.end_char]
        own = [b for b in blocks if b.start_char < edu.end_char and edu.start_char < b.end_char]
        assert len(own) == 1
    if document.edus:
        check_tree(document.tree, document.edus)
        assert document.relations == document.build_links()
        assert {end for _, end in document.sentences} <= {edu.end_char for edu in document.edus}


def test_markup_changes_no_decision(whole):
    plain = whole("We left because it rained.\n\nWe hid, so we stayed dry.")
    marked = whole("# We left **because** it rained.\n- We [hid](a.md), so we _stayed_ dry.")
    assert [edu.score for edu in marked.edus] == [edu.score for edu in plain.edus]
    assert [r.label for r in marked.relations] == [r.label for r in plain.relations]


def test_given_relations_keep_their_spans_beside_markup(whole):
    given = Document("1. We left **because it rained**")
    given.relations = [hf_disrpt.Relation((given.span(13, 30),), (given.span(3, 10),))]
    for document in (*whole.predict_layer([given], "relations"), given):
        (relation,) = document.relations
        assert (relation.source[0].text, relation.target[0].text) == (
            "because it rained",
            "We left",
        )


def test_text_outside_the_blocks_is_in_no_unit(whole, tmp_path):
    given = Document("Run\nx = 1\nthis.", blocks=[Block(0, 3, "heading", 2), Block(10, 15)])
    document = whole(given)
    assert "".join(edu.text for edu in document.edus) == "Runthis."
    hf_disrpt.write([document], tmp_path / "a.jsonl")
    assert hf_disrpt.read(tmp_path / "a.jsonl")[0].blocks == given.blocks
    with pytest.raises(ValueError, match="out of order"):
        whole(replace(given, blocks=given.blocks[::-1]))


def test_no_unit_takes_in_what_lies_between_two_blocks(whole):
    blocks = [Block(3, 6), Block(10, 21)]
    parsed = whole(Document("<p>One</p>> two words", blocks=blocks))
    assert parsed.edus[0].text == "One" and parsed.edus[1].start_char == 10


def starts_with(text, logit):
    """The pieces that the cues alone give, where the model has this logit for every word."""
    document = with_words(text.replace("|", ""))
    logits = np.array([logit(form) for form in document.forms], np.float32)
    found = np.flatnonzero(Cues(document, [0]).applied(logits) > 0)
    edges = [*(document.words[word][0] for word in found), None]
    return "|".join(document.text[a:b] for a, b in pairwise(edges))


@pytest.mark.parametrize(
    "text",
    [
        "ውሻው ጮኸ። |ልጁ ነቃ፡፡ |እናቱ መጣች:: |በሩ ተዘጋ",
        "Շունը հաչեց։ |Երեխան արթնացավ: |Ժամը 10:30 էր",
        "ឆ្កែព្រុស។ |ក្មេងភ្ញាក់ ។ល។ ហើយយំ",
        "ခွေးဟောင်သည်၊ ကလေးနိုးသည်။ |အမေလာသည်",
        "कुत्ता भौंका। |साल था 1950। |डॉ। वर्मा आए",
        "他用Yahoo！信箱（很旧。不好）。|价格是3。5元。|他喊：“快跑！”的时候",
        '"We are going out." Ann said. When he wrote "I am done." I left',
        "ᱥᱮᱛᱟ ᱾ |ᱜᱤᱫᱽᱨᱟᱹ",
        "ꯍꯨꯏ ꯈꯣꯡꯏ꯫ |ᠨᠣᠬᠠᠢ᠃ |ᐊᑎᒼ᙮ |ꦲꦱꦸ꧈ ꦧꦺꦴꦕꦃ꧉ |ꓒꓬ",
        "هل نبح الكلب؟ |استيقظ الطفل",
        "Πού είναι ο σκύλος; |Έφυγε; ναι",
        "她问：“狗叫了吗？”|孩子醒了。|他读《你好！世界》。[3]没人来。。。算了",
        "“快跑！”他喊道",
        "「行くよ。」と言った。|本当に？と聞いた",
        'He wrote, "The dog is home." |Nobody came to "Acme Inc." Tuesday. See `a。b` now',
    ],
)
def test_a_scripts_own_stop_ends_a_sentence_whatever_the_model_says(text):
    assert starts_with(text, lambda _: -9) == text


@pytest.mark.parametrize(
    ("text", "word"),
    [
        ("雪が積もったので、|電車が止まった", "ので"),
        ("もし売れたら、|店を開く", "たら"),
        ("雪が降ったら、|しばらく待つ", "たら"),
        ("店を開きます。|客が来る", "ます"),
    ],
)
def test_a_japanese_clause_keeps_its_ending(text, word):
    assert starts_with(text, lambda form: 9 if form == word else -9) == text


def test_a_corpuss_units_may_cross_a_full_stop(tmp_path):
    (tmp_path / "a.tok").write_text("1\t狗叫\n2\t。\n3\t孩子\n".replace("\n", "\t_" * 8 + "\n"))
    (document,) = hf_disrpt.read(tmp_path / "a.tok")
    assert Cues(document, [0]).applied(np.full(3, -9.0))[2] < 0


def test_a_japanese_conjunction_still_starts_a_unit():
    text = "店は休みでした|しかし客が来た"
    assert starts_with(text, lambda form: 9 if form == "しかし" else -9) == text


def test_no_unit_starts_at_a_closing_mark_of_chinese():
    text = "狗叫了（很响），|孩子醒了"
    assert starts_with(text, lambda form: 9 if form == "，" else -9) == text

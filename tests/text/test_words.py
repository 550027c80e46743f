import pytest
import regex
from hypothesis import given
from hypothesis import strategies as st

from hf_disrpt import Document
from hf_disrpt.core.document import paragraph_starts, with_words
from hf_disrpt.text.words import split_words


def forms(text):
    return [text[start:end] for start, end in split_words(text)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("It  rained, so we didn't go.", "It rained , so we did n't go ."),
        ("因为下雨，所以比赛取消了。", "因为 下雨 ， 所以 比赛 取消 了 。"),
        ("ฝนตกแต่เราไป", "ฝน ตก แต่ เรา ไป"),
        ("😀 so 👩‍👩‍👧 we left", "😀 so 👩‍👩‍👧 we left"),
        ("lorsqu’il part, O'Brien's here", "lorsqu’ il part , O'Brien 's here"),
        ("aujourd'hui O'Hara ma'am Boston'a zo'n", "aujourd'hui O'Hara ma'am Boston'a zo'n"),
        ("n'y L'œuvre qu'aujourd'hui dell'Ìtalia", "n' y L' œuvre qu' aujourd'hui dell' Ìtalia"),
        ("stayed\nhome", "stayed home"),
        ("It was cold.We left.I paid at b.com", "It was cold . We left . I paid at b.com"),
        ("(http://a.org/?c=(e)), x.y@a.org.", "( http://a.org/?c=(e) ) , x.y@a.org ."),
        ("v2.1.0-beta.3 gave .25... why?! :-(", "v2.1.0-beta.3 gave .25 ... why ?! :-("),
    ],
)
def test_words(text, expected):
    assert forms(text) == expected.split(" ")


@given(st.text() | st.text("ab '\n\u200b\u0301😀因为ฝน"))
def test_words_are_in_order_and_hold_every_visible_character(text):
    edges = [edge for word in split_words(text) for edge in word]
    assert edges == sorted(edges)
    assert all(form and form == form.strip() for form in forms(text))
    visible = regex.compile(r"[^\s\p{Cc}\p{Cf}]")
    assert visible.findall("".join(forms(text))) == visible.findall(text)


@pytest.mark.parametrize(
    ("gap", "ends_paragraph"),
    [("\n", False), ("\r\n", False), ("\r", False), (" ", False), ("\n\n", True),
     ("\r\n\r\n", True), ("\r\r", True), ("\n \t\n", True), ("\u2029", True)],
)  # fmt: skip
def test_only_a_blank_line_starts_a_paragraph(gap, ends_paragraph):
    assert paragraph_starts(with_words(f"one{gap}two")) == ([0, 1] if ends_paragraph else [0])


def test_half_a_surrogate_pair_is_refused():
    with pytest.raises(ValueError, match="character 3"):
        split_words("so \ud83d")


def test_masked_text_is_told_from_a_real_underscore():
    assert Document.from_words(["__", "______", "n't", "_"]).masked
    assert not Document.from_words(["fill", "the", "_", "in"]).masked

"""PDTB's pipe format."""

import pytest
from samples import save

from hf_disrpt import read, render, score

RAW = "If it rains, then we stay.\nWe read\nby the fire. It is warm."


def at(*texts):
    return ";".join(f"{RAW.index(text)}..{RAW.index(text) + len(text)}" for text in texts)


def line(kind, connective, arg1, arg2, *senses):
    cells = dict.fromkeys(range(34), "") | {0: kind, 1: connective, 14: arg1, 20: arg2}
    return "|".join((cells | dict(enumerate(senses, start=8))).values()) + "\n"


CONDITION = "Contingency.Condition.Arg2-as-cond"
PIPE = (
    line(
        "Explicit",
        at("If", "then"),
        at("we stay"),
        at("it rains"),
        CONDITION,
        "Temporal.Synchronous",
    )
    + line(
        "Implicit",
        "",
        at("We read", "by the fire"),
        at("It is warm"),
        "Expansion.Manner.Arg1-as-manner",
    )
    + line("EntRel", "", at("we stay"), at("We read"))
)


@pytest.fixture
def gold(tmp_path):
    save(tmp_path / "raw/00/story", RAW)
    return save(tmp_path / "gold/00/story", PIPE)


def test_connectives_have_their_senses_and_arguments(gold):
    (document,) = read(gold)
    assert (document.id, document.text, document.tree) == ("story", RAW, None)
    assert [c.text for c in document.connectives] == ["If", "then"]
    for connective in document.connectives:
        assert (connective.sense, connective.other_senses) == (CONDITION, ("Temporal.Synchronous",))
        assert (connective.arg1[0].text, connective.arg2[0].text) == ("we stay", "it rains")
    assert [([s.text for s in r.source], r.label) for r in document.relations] == [
        (["it rains"], "condition"),
        (["We read", "by the fire"], "mode"),
    ]
    assert f"\texplicit\t{CONDITION}\tcondition\n" in render(document, format="rels")
    assert score(gold, document)["exact"] == 1


@pytest.mark.parametrize("raw", [RAW, f"\ufeff{RAW}", RAW.replace("\n", "\r\n")])
def test_files_saved_on_windows_give_the_same(gold, tmp_path, raw):
    save(tmp_path / "story.txt", raw)
    pipe = save(tmp_path / "story.pipe", "\ufeff" + PIPE.replace("\n", "\r\n\r\n"))
    assert (
        read(pipe) == read(gold) == read(save(tmp_path / "story", PIPE), raw=tmp_path / "story.txt")
    )


@pytest.mark.parametrize(
    ("raw", "shift"), [("\ufeffA b.\nSo we left", 1), ("A b.\r\nSo we left", 0)]
)
def test_offsets_that_count_a_bom_or_a_cr_are_followed(tmp_path, raw, shift):
    save(tmp_path / "a.txt", raw)
    text = line("Explicit", "6..8", f"{shift}..{3 + shift}", "9..16", "Contingency.Cause.Result")
    (connective,) = read(save(tmp_path / "a.pipe", text))[0].connectives
    assert [span.text for span in (connective, *connective.arg1, *connective.arg2)] == [
        "So",
        "A b",
        "we left",
    ]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("Implicit", "Title", "line 2: expected the 34 fields"),
        (at("it rains"), "3-11", "line 1: field 21 is '3-11'"),
        (at("It is warm"), "500..510", "line 2: .* Is it the right text"),
    ],
)
def test_a_broken_line_is_named(gold, old, new, message):
    with pytest.raises(ValueError, match=f"story, {message}"):
        read(save(gold, PIPE.replace(old, new)))


def test_a_missing_raw_text_is_asked_for(tmp_path):
    with pytest.raises(FileNotFoundError, match="--raw"):
        read(save(tmp_path / "a.pipe", PIPE))


def test_convert_finds_the_text_and_says_what_it_leaves_out(run, gold, tmp_path):
    assert "relation types (1)" in run("convert", gold.parents[1], "-o", tmp_path / "a.jsonl").err
    assert read(tmp_path / "a.jsonl") == read(gold)
    other = (tmp_path / "raw").rename(tmp_path / "texts")
    err = run("convert", gold.parents[1], "--raw", other, "-o", tmp_path / "a.tok").err
    assert "senses and arguments (1)" in err and len(read(tmp_path / "a.tok")[0].connectives) == 2


def test_offsets_that_count_an_emoji_twice_are_followed_and_wrong_ones_reported(tmp_path):
    save(tmp_path / "a.txt", "Fun 😀😀 We left. However, it (really) rained.")
    text = line("Explicit", "18..25", "9..16", "27..45", "Comparison.Contrast")
    (document,) = read(save(tmp_path / "a.pipe", text))
    assert document.connectives[0].text == "However" and "really" in document.forms
    save(tmp_path / "a.txt", "Something wholly different, nevertheless sufficiently long.")
    with pytest.warns(UserWarning, match="Is that the right text"):
        read(tmp_path / "a.pipe")


def test_an_explicit_line_without_its_connective_is_reported(gold):
    with pytest.warns(UserWarning, match="line 1: the explicit connective has no offsets"):
        (document,) = read(save(gold, PIPE.replace(at("If", "then"), "")))
    assert (len(document.connectives), len(document.relations)) == (0, 2)

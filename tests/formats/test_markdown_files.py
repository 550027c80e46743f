"""Markdown as input."""

import pytest
from prose_samples import ARTICLE, as_markdown, blocks, plain, texts
from samples import save

from hf_disrpt import read

LEFT = "We left because it rained."


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_offsets_point_into_the_markdown_file_as_it_is(tmp_path, end):
    text = f"---\ntitle: Ferry\n---\n{as_markdown()}".replace("\n", end)
    path = save(tmp_path / "a.MARKDOWN", "\ufeff" + text)
    assert read(path)[0].text == text
    assert [plain(own) for own in texts(path)] == [own for _, _, own in ARTICLE]


def test_markdown_has_prose_in_quotes_lists_and_html_but_not_in_its_markup(tmp_path):
    parts = [
        "---\nNot front matter\n\n---",
        "Title\n=====",
        "## Closed ##",
        "[![build](a.svg)](b) ![logo](c.png)",
        "> Quoted\n> on.",
        "1. First\n\n   More\n   - Inner\n\n         code",
        '<h3 align="center">Centred</h3>\n<!-- a note -->\n<p>Some <b>bold</b> words</p>',
        "$$\nx = 1\n$$",
        "[name]: https://example.org",
    ]
    assert blocks(save(tmp_path / "a.md", "\n\n".join(parts))) == [
        ("paragraph", None, "Not front matter"),
        ("heading", 1, "Title\n====="),
        ("heading", 2, "## Closed"),
        ("paragraph", None, "> Quoted\n> on."),
        ("item", None, "1. First"),
        ("paragraph", None, "More"),
        ("item", None, "- Inner"),
        ("heading", 3, "Centred"),
        ("paragraph", None, "Some <b>bold</b> words"),
    ]


@pytest.mark.parametrize("start", ["---\n", "---\n\n"])
@pytest.mark.parametrize(
    "prose", [["Note: a draft", "More."], ["Note: We left."], ["note: we\nleft"], ["# A", "- b"]]
)
def test_prose_between_two_rules_is_not_front_matter(tmp_path, start, prose):
    assert texts(save(tmp_path / "a.md", start + "\n\n".join([*prose, "---", ""]))) == prose


@pytest.mark.parametrize(
    "front",
    [
        "---\n# A comment\nsummary: We left.\n\ntags:\n- a\nnote: |\n  So.\n---",
        "---\nTitle: Why?\nDate: 2024-05-01\n...",
        '---\nlayout: post\nog/title: "A long\ntitle"\n---',
        '+++\ntitle = "Ferry"\n[extra]\n+++',
    ],
)
def test_front_matter_is_not_prose(tmp_path, front):
    assert texts(save(tmp_path / "a.md", f"{front}\nWe left.")) == ["We left."]


def test_a_no_break_space_after_a_marker_counts_as_a_space(tmp_path):
    path = save(tmp_path / "a.md", "#\xa0Times\n-\xa0noon\n-\xa0six")
    assert [kind for kind, _, _ in blocks(path)] == ["heading", "item", "item"]


@pytest.mark.parametrize(
    "text",
    [
        "!!! note\n\n    {}",
        '???+ tip "Title"\n    {}',
        '=== "Tab"\n\n    {}',
        "\t{}",
        "<Note>\n\n    {}\n\n</Note>",
        "[^a]: {}",
        '<Button href="x" />\n{}',
        "<Table />\n{}",
        "import A from './a'\n\n{}",
        "```{{note}}\n{}\n```",
        "| Day | Note |\n|---|---|\n| Monday | {} |",
        "<table><tr><td>Monday<td>{}</table>",
        "$$\na\n=\nb\n$$\n\n{}",
        "$$\na\n\nb\n$$\n\n{}",
        "\\[\na = b\n\\]\n\n{}",
        "```\nWe are code after all.\n```\n{}\n\n    # We are a comment.\n    stay()",
    ],
)
def test_a_sentence_is_parsed_wherever_it_stands_and_nothing_else_is(tmp_path, text):
    assert blocks(save(tmp_path / "a.md", text.format(LEFT))) == [("paragraph", None, LEFT)]


def test_footnotes_are_no_links_and_have_paragraphs(tmp_path):
    notes = ["Twice.", "因为下雨了，所以我们在家。", "and more"]
    assert texts(save(tmp_path / "a.md", "[^b]: {}\n[^c]: {}\n\n    {}".format(*notes))) == notes


def test_a_tag_within_a_sentence_does_not_cut_it(tmp_path):
    sentence = "We left <q>early</q> because<br><abbr>NOAA</abbr> <small>said</small> so."
    assert texts(save(tmp_path / "a.md", f"<p>{sentence}</p>")) == [sentence]


def test_the_limit_of_nesting_is_the_stated_one(tmp_path):
    assert len(blocks(save(tmp_path / "a.md", ">" * 100 + " deep"))) == 1


def test_what_follows_an_unclosed_fence_is_parsed(tmp_path):
    with pytest.warns(UserWarning, match="never closed"):
        assert texts(save(tmp_path / "a.md", "```sh\n\n# Times\n\n- noon")) == ["# Times", "- noon"]


@pytest.mark.parametrize(
    "text",
    [
        "\tThe tenant(s) must pay because it is due.",
        "\tSet `max_size` as we show you here:",
        "\\[He leaves because it rains\\]",
        "!!! This is great, we won because we trained",
        "$$a$$ is big because $$b$$",
    ],
)
def test_a_sign_of_code_does_not_make_a_sentence_code(tmp_path, text):
    assert texts(save(tmp_path / "a.md", text)) == [text.strip()]


@pytest.mark.parametrize(
    "text",
    [
        "```{{note}} {}\n```",
        "```{{seealso}}\n{}\n```",
        "{}\n$$\na\n=\nb\n$$",
        "::: tip\n\n{}\n\n:::",
    ],
)
def test_prose_is_found_in_any_note_and_right_above_a_formula(tmp_path, text):
    assert blocks(save(tmp_path / "a.md", text.format(LEFT))) == [("paragraph", None, LEFT)]


def test_a_sentence_on_the_line_that_opens_a_note_is_parsed(tmp_path):
    assert LEFT in texts(save(tmp_path / "a.md", f"::: warning {LEFT}\n\n:::"))[0]


def test_a_formula_that_opens_within_a_line_stays_in_its_paragraph(tmp_path):
    text = "Let $$\nx = 1\n$$\nbe given."
    assert texts(save(tmp_path / "a.md", text)) == [text]


@pytest.mark.parametrize(
    "text", ["```{warning}\nBack up first.\n```", "<td>\nBack up first.\n</td>"]
)
def test_a_short_sentence_before_a_line_end_is_prose(tmp_path, text):
    assert texts(save(tmp_path / "a.md", text)) == ["Back up first."]

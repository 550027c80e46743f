import pytest
import turbohtml
from hypothesis import given
from hypothesis import strategies as st
from prose_samples import by_rule

from hf_disrpt import Cause, Document, read, render, to_table
from hf_disrpt.core.causes import each_once
from hf_disrpt.formats.prose.markdown import markdown_document
from hf_disrpt.uses.reading import Reading


def from_file(path, text):
    path.write_text(text, encoding="utf-8")
    return read(path)[0]


@pytest.mark.parametrize(
    "text",
    [
        "> 50% of users left.",
        "Type <b> to start. Call __init__ with x[i](y) and `a` first.",
        "Myth: Bats are blind.\n\nFact: They see.\n\nMyth: Owls are wise.\n\nFact: They are not.",
        "Impact: It was down.\n\nRemedy: We rolled back.",
    ],
)
def test_what_only_looks_like_markup_or_a_name_is_kept(text):
    assert Reading(Document(text)).clean(0, len(text)) == " ".join(text.split())


def test_a_web_pages_own_signs_are_kept(tmp_path):
    page = from_file(tmp_path / "a.html", "<p>&gt; 50% left.</p><p>- 5 degrees was the low.</p>")
    assert Reading(page).clean(0, len(page.text)) == "> 50% left. - 5 degrees was the low."


def test_markdown_loses_its_marks_and_keeps_its_meaning():
    text = "# A\n\n- [x] **Tom** &amp; `a_b_` saw ~~two~~ \\*stars\\*.\n- [ ] Go."
    found = Reading(markdown_document(text)).clean(0, len(text))
    assert found == "A [x] Tom & a_b_ saw ~~two~~ *stars*. [ ] Go."


@pytest.mark.parametrize("code", ["<p>\n</p>", "a: 1\n---\nb: 2", "ls\n| grep a\n| sort"])
def test_a_page_shows_code_as_it_is(code):
    page = render(by_rule(markdown_document(f"Run this.\n\n```\n{code}\n```\n\nIt works.")))
    assert code.replace("<", "&lt;").replace(">", "&gt;") in page


def test_a_row_has_the_time_of_its_own_cue(tmp_path):
    cues = (
        f"{n}\n00:00:{4 * n:02},000 --> 00:00:{4 * n + 4:02},000\nIt broke because it fell.\n\n"
        for n in range(3)
    )
    parse = by_rule(from_file(tmp_path / "a.srt", "".join(cues)))
    for document in (parse, from_file(tmp_path / "a.jsonl", render(parse, format="json"))):
        assert [row["time"] for row in to_table(document, "connectives")] == [0, 4, 8]


def test_a_chats_notices_are_in_no_summary_and_its_dates_are_shown():
    notices = "".join(f"[12:0{n}] *** user{n} has joined #ferry\n" for n in range(4))
    said = "[12:05] <ann> The ferry is late.\n[12:06] <bo> We wait.\n[12:07] <ann> Good.\n"
    assert "joined" not in by_rule(Document(notices + said)).summary(100)
    days = "".join(f"{n}/2/24, 18:05 - Ann: It is late.\n" for n in (3, 4, 5))
    assert "<time>4/2/24, 18:05</time>" in render(by_rule(Document(days)))


def test_a_heading_is_no_part_of_a_cause_below_it():
    document = by_rule(Document("# Ferry\n\nIt is late because it snows."))
    start, middle = document.text.index("It"), document.text.index(" because")
    heading, effect = (document.span(2, 7),), (document.span(2, middle),)
    reason = (document.span(middle + 9, len(document.text)),)
    causes = [Cause(heading, reason, None, 0.5), Cause(reason, effect, None, 0.5)]
    (kept,) = each_once(document, causes)
    assert kept.effect == (document.span(start, middle),)


@pytest.mark.parametrize(
    ("text", "clean"),
    [
        ("これは**重要**です。今\n天", "これは重要です。今天"),
        ("**법률**이 정했다.", "법률이 정했다."),
        ("It rose<br>again,\\\nand _so_ did ***we***.", "It rose again, and so did we."),
        ("Use _private, 5* and no more.", "Use _private, 5* and no more."),
        ("## Fares {#fares}\n\n> [!NOTE]\n> See <https://x.org>.", "Fares See https://x.org."),
        ("**Ann:** Go.\n\n**Bo:** No.\n\n**Ann:** So.", "Go. No. So."),
    ],
)
def test_clean_text_is_what_markdown_shows(tmp_path, text, clean):
    assert Reading(from_file(tmp_path / "a.md", text)).clean(0, len(text)) == clean


def test_a_page_has_no_raw_markdown_outside_its_prose(tmp_path):
    text = "[![a](b.svg)](c)\n\n<!-- x -->\n\nGo.\n\n| **Adult** |\n|---|\n| `2` |\n\n[m]: https://x.org"
    page = turbohtml.parse(render(by_rule(from_file(tmp_path / "a.md", text))))
    assert page.select(".text")[0].text.split() == ["Go.", "Adult", "2"]


def test_a_name_above_its_turn_is_shown_once():
    page = turbohtml.parse(render(by_rule(Document("Ann  0:03\nHi.\n\nBen  0:09\nHo."))))
    assert page.select(".text")[0].text.count("Ann") == 1


LINES = [
    *("# Fares {#fares}", "Times", "===", "", "", "> We left", "> because it rained.", "- Go"),
    *("```", "x = 1;", "    # sum them up and then stop.", "| a | b |", "|-|-|", "It is late.\\"),
    *("下雨", "Ann: Hi.", "00:00:01 Speaker 1", "Ben", "  10:02", "<h2>Boats</h2>"),
]


@pytest.mark.filterwarnings("ignore:.*a fence is never closed")
@given(
    st.lists(st.sampled_from(LINES), max_size=12), st.sampled_from([Document, markdown_document])
)
def test_line_ends_change_no_chunk_clean_text_or_page(lines, reader):
    def results(end):
        document = by_rule(reader(end.join(lines)))
        chunks = [(chunk.text.split(), chunk.headings) for chunk in document.chunks(max_words=6)]
        page = turbohtml.parse(render(document)).select(".text > *") if document.edus else []
        shown = [(part.tag, part.text.split()) for part in page]
        return chunks, Reading(document).clean(0, len(document.text)), shown

    assert results("\n") == results("\r\n") == results("\r")

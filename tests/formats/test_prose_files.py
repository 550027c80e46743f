"""Markdown, HTML, Word, PDF and subtitles as input."""

import json
import re
import zipfile
from dataclasses import replace
from itertools import chain

import pytest
from hypothesis import given
from hypothesis import strategies as st
from prose_samples import ARTICLE, as_markdown, by_rule, parse_by_rule, save_article, save_pdf
from samples import save

from hf_disrpt import read
from hf_disrpt.cli.inputs import Errors, _by_lines
from hf_disrpt.cli.parse import ParseJob, run_job
from hf_disrpt.core.document import checked_blocks
from hf_disrpt.inference.options import ModelOptions
from hf_disrpt.uses.views.terminal import view_rows


def blocks(path):
    (document,) = read(path)
    return [(b.kind, b.level, document.text[b.start_char : b.end_char]) for b in document.blocks]


def texts(path):
    return [text for _, _, text in blocks(path)]


def plain(text):
    return " ".join(re.sub(r"^[#-]+ |\*\*", "", text).split())


@pytest.mark.parametrize("kind", ["md", "html", "docx", "pdf"])
def test_every_format_gives_the_same_blocks_and_keeps_code_and_tables_outside(tmp_path, kind):
    path = save_article(tmp_path / f"a.{kind}")
    assert [(kind, level, plain(text)) for kind, level, text in blocks(path)] == ARTICLE
    (document,) = read(path)
    assert "if wind > 20:" in document.text and "Monday" in document.text
    assert document.id == str(path)
    units = [plain(edu.text) for edu in by_rule(document).edus]
    assert units == [plain(e.text) for e in by_rule(*read(save_article(tmp_path / "a.txt"))).edus]


@pytest.mark.bundled
def test_the_default_model_finds_the_same_units_in_every_format(tmp_path):
    from hf_disrpt import load

    files = [save_article(tmp_path / f"a.{kind}") for kind in ("txt", "md", "html", "docx", "pdf")]
    parsed = load()([read(file)[0] for file in files])
    first, *others = ([plain(edu.text) for edu in document.edus] for document in parsed)
    assert len(first) > len(ARTICLE) and others == [first] * 4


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


MARKS = ["# ", "- ", "> ", "1. ", "```", "    ", "|a|", "|-|", "---", "\n", "\r\n", "\r", "\u2028"]
MARKS += ["<p>", "</p>", "<li>", "<table>", "<tr>", "<td>", "<pre>", "<br>", "<!--", "</html>"]


@pytest.mark.filterwarnings("ignore:.*no prose")
@pytest.mark.parametrize("kind", ["md", "html"])
@given(parts=st.lists(st.sampled_from([*MARKS, *["word ", "😀"] * 5]), max_size=25))
def test_any_markup_gives_blocks_in_order_and_loses_no_word(tmp_path_factory, kind, parts):
    text = "".join(parts)
    (document,) = read(save(tmp_path_factory.getbasetemp() / f"any.{kind}", text))
    own = [document.text[b.start_char : b.end_char] for b in checked_blocks(document)]
    assert all(block and block == block.strip() for block in own)
    assert "<!--" in text or document.text.count("word") == text.count("word")


def test_html_is_read_as_a_browser_shows_it(tmp_path):
    page = """<?xml version="1.0" encoding="UTF-8"?><title>Tab</title><style>p {}</style>
    <nav><ul><li>Home</ul></nav><article><P>One<script>x()</script> sen<i>ten</i>ce&nbsp;&amp;
       <!-- no -->more<p hidden>Secret<p>Line<br>break<br> <br>Apart
    <ul><li>Outer<ul><li><p>Inner</ul></ul>
    <table><tr><td><h2>Laid out</h2>In a cell<td>Beside it</table></article></body></html>After"""
    path = save(tmp_path / "a.HTM", page)
    assert blocks(path) == [
        ("paragraph", None, "One sentence\xa0& more"),
        ("paragraph", None, "Line\nbreak"),
        ("paragraph", None, "Apart"),
        ("item", None, "Outer"),
        ("item", None, "Inner"),
        ("heading", 2, "Laid out"),
        ("paragraph", None, "In a cell"),
        ("paragraph", None, "Beside it"),
        ("paragraph", None, "After"),
    ]
    assert read(path)[0].text.startswith("Home\n\nOne")


LEFT, RIGHT = "We left because it rained.", "They stayed since it was dry."


def save_cells(path, rows):
    """A paragraph and a table. An empty cell stands for one with a picture."""
    if path.suffix == ".html":
        cells = ("".join(f"<td>{cell or '<img src=a.png>'}" for cell in row) for row in rows)
        return save(path, f"<p>Above<table><tr>{'<tr>'.join(cells)}</table>")
    from docx import Document

    word = Document()
    word.add_paragraph("Above")
    for row, own in zip(word.add_table(len(rows), 2).rows, rows, strict=True):
        row.cells[0].text, row.cells[1].text = own
    word.save(path)
    return path


@pytest.mark.parametrize("kind", ["html", "docx"])
@pytest.mark.parametrize(
    "rows", [[["", LEFT], ["So", ""]], [[LEFT, RIGHT], [RIGHT, LEFT]], [["Photo by Ana", LEFT]]]
)
def test_prose_that_a_table_lays_out_is_parsed(tmp_path, kind, rows):
    path = save_cells(tmp_path / f"a.{kind}", rows)
    assert texts(path) == ["Above", *filter(None, chain(*rows))]


@pytest.mark.parametrize("kind", ["html", "docx"])
def test_sentences_in_a_table_of_data_are_warned_of(tmp_path, kind):
    path = save_cells(tmp_path / f"a.{kind}", [["Day", "Note"], ["Monday", LEFT]])
    with pytest.warns(UserWarning, match="tables are not parsed, though 1 cells.*We left"):
        assert texts(path) == ["Above"]


@pytest.mark.parametrize("rows", ["<td><th>May<tr><td>Ana<td>", "<td><td><pre>stay()</pre>"])
def test_a_table_with_a_header_or_code_is_no_layout(tmp_path, rows):
    assert texts(save(tmp_path / "a.html", f"Above<table><tr>{rows}</table>")) == ["Above"]


def test_controls_are_not_prose_and_join_no_words(tmp_path):
    page = """<noscript>Turn scripts on.</noscript>We left<noscript><img></noscript> early.<button>
    Share</button>Pick<select><option>one</select>or<input>type.<textarea>Your reply</textarea>
    <h2><button>Why?</button></h2><h2>Times<button>Copy link</button></h2><dialog>Closed</dialog>"""
    path = save(tmp_path / "a.html", page)
    assert texts(path) == ["We left early.", "Pick or type.", "Why?", "Times"]
    assert "\n\nShare\n\n" in read(path)[0].text


def test_a_file_without_prose_is_warned_of(tmp_path):
    with pytest.warns(UserWarning, match=r"a\.html has no prose"):
        (document,) = read(save(tmp_path / "a.html", "<table><tr><td>a<td><p>b<p>c</table>"))
    assert (document.text, document.blocks) == ("a\tb c", [])


def test_word_gives_tracked_changes_as_accepted(tmp_path):
    from docx import Document, oxml

    word = Document()
    paragraph, names = word.add_paragraph("We ")._p, oxml.ns.nsdecls("w")
    for tag, inner in [("del", "<w:delText>stayed</w:delText>"), ("ins", "<w:t>left</w:t>")]:
        paragraph.append(oxml.parse_xml(f"<w:{tag} {names}><w:r>{inner}</w:r></w:{tag}>"))
    word.save(tmp_path / "a.docx")
    assert texts(tmp_path / "a.docx") == ["We left"]


@pytest.mark.parametrize(
    "body", [{}, {"leading": 22}, {"spaceBefore": 0, "firstLineIndent": 18}, {"alignment": 4}]
)
def test_a_pdf_is_read_across_pages_without_its_running_heads(tmp_path, body):
    save_pdf(tmp_path / "a.pdf", (430, 230), **body)
    assert [plain(text) for text in texts(tmp_path / "a.pdf")] == [t for _, _, t in ARTICLE]


def draw(path, *pages):
    """A page has lines of text, or a picture in place of None."""
    from PIL import Image
    from reportlab.pdfgen.canvas import Canvas

    canvas = Canvas(str(path))
    for lines in pages:
        if lines is None:
            canvas.drawInlineImage(Image.new("L", (9, 9)), 0, 0, 500, 800)
        for number, line in enumerate(lines or []):
            canvas.drawString(72, 700 - 14 * number, line)
        canvas.showPage()
    canvas.save()
    return path


def test_a_word_that_a_line_end_divides_is_joined(tmp_path):
    lines = ["A well-known boat stayed be-", "cause of the wind, as a well-", "known rule demands."]
    assert texts(draw(tmp_path / "a.pdf", lines)) == [
        "A well-known boat stayed because of the wind, as a well-known rule demands."
    ]


def test_scanned_pages_are_named(tmp_path):
    with pytest.raises(ValueError, match=r"a\.pdf has no text layer.*scanned"):
        read(draw(tmp_path / "a.pdf", None, None))
    with pytest.warns(UserWarning, match="such as page 2"):
        assert texts(draw(tmp_path / "b.pdf", ["We left."], None)) == ["We left."]


SRT = """1
00:00:01,000 --> 00:00:02,000
ANA: <i>We stayed home</i>

2
00:00:02,000 --> 00:00:03,000
{\\an8}because 1 < 2.

3
00:00:03,000 --> 00:00:04,000
[thunder]
- Why?
- Ben Ode: Rain &amp; wind.

4
00:00:09,000 --> 00:00:10,000
1984
"""
VTT = """WEBVTT

NOTE a comment

opening
00:01.000 --> 00:02.000 align:start
<v Ana>We stayed home

00:02.000 --> 00:03.000
<v.loud Ana>because 1 &lt; 2.</v> <v Ben>Why?

00:03.000 --> 00:04.000
<v Ben Ode>Rain &amp; wind.

00:09.000 --> 00:10.000
1984
"""


@pytest.mark.parametrize(("name", "text"), [("a.srt", SRT), ("a.VTT", VTT)])
def test_subtitles_run_on_across_cues_without_times_or_speakers(tmp_path, name, text):
    path = save(tmp_path / name, "\ufeff\n" + text.replace("\n", "\r\n"))
    assert texts(path) == ["We stayed home because 1 < 2.", "Why?", "Rain & wind.", "1984"]
    assert "\n\nBen Ode: Rain" in read(path)[0].text


@pytest.mark.parametrize(
    ("cues", "speakers"),
    [
        (["Remember: We leave at noon.", "- NOTE: It rains.", "Step 2: Go."], []),
        (["Recuerda: salimos hoy.", "Zum Beispiel: wir gehen."], []),
        (["We left.", "Wichtig: Der Hafen ist zu."], []),
        (["WE LEFT.", "PROBLEM: IT RAINED."], []),
        (["Ana: We left.", "Ben: Why?", "Remember: It rained."], ["Ana", "Ben"]),
        (["We left.", "Ana: Why?", "BEN: rain.", "Ana: So?"], ["Ana", "BEN"]),
    ],
)
def test_a_word_before_a_colon_is_a_speaker_only_if_it_seems_a_name(tmp_path, cues, speakers):
    timed = (f"{n}\n00:00:0{n},000 --> 00:00:0{n},900\n{cue}\n" for n, cue in enumerate(cues))
    spoken = [word for word in " ".join(cues).split() if word.rstrip(":") not in (*speakers, "-")]
    assert " ".join(texts(save(tmp_path / "a.srt", "\n".join(timed)))).split() == spoken


def test_the_view_shows_a_speaker_with_what_they_say(tmp_path):
    rows = view_rows(by_rule(*read(save(tmp_path / "a.vtt", VTT))))
    shown = ["".join(piece.text for piece in row.pieces).strip() for row in rows]
    assert shown[:3] == ["Ana: We stayed home", "because 1 < 2.", "Ben: Why?"]


def test_scrolling_captions_give_each_line_once(tmp_path):
    cues = [" \nwe<00:00:01.500><c> left</c>", "we left\n ", "we left\nat<c> noon</c>"]
    text = "".join(f"\n00:0{n}.000 --> 00:0{n + 1}.000\n{cue}\n" for n, cue in enumerate(cues))
    assert texts(save(tmp_path / "a.vtt", f"WEBVTT\n{text}")) == ["we left at noon"]


def test_a_broken_cue_is_counted(tmp_path):
    with pytest.warns(UserWarning, match="left out 1 cues"):
        read(save(tmp_path / "a.srt", SRT.replace("00:00:09,000", "00:09")))


def test_each_unreadable_file_in_a_folder_is_named_and_the_rest_are_written(tmp_path):
    good = [save_article(tmp_path / "in" / name) for name in ("a.docx", "z.html")]
    bad = [save(tmp_path / "in" / f"b.{kind}", "Not that.") for kind in ("docx", "pdf", "srt")]
    save(tmp_path / "in/~$a.docx", "Word's note that a.docx is open")
    messages = parse_by_rule(tmp_path / "in", "-o", tmp_path / "out.jsonl")
    assert [message.partition(" cannot be read as")[0] for message in messages] == [*map(str, bad)]
    written = read(tmp_path / "out.jsonl")
    assert [(d.id, d.blocks) for d in written] == [(str(f), read(f)[0].blocks) for f in good]


def test_a_missing_extra_and_an_old_format_say_what_to_do(tmp_path, monkeypatch):
    monkeypatch.setattr("hf_disrpt.storage.extras.find_spec", lambda name: None)
    names = ["a.pdf", "a.docx", "a.xlsx", "a.doc"]
    *extras, old = parse_by_rule(*(save(tmp_path / name, "") for name in names))
    assert all(n in m and "hf-disrpt[documents]" in m for n, m in zip(names, extras, strict=False))
    assert len(extras) == 3 and old.endswith("Save it as .docx.")


@pytest.mark.parametrize(("kind", "megabytes"), [("docx", 31), ("xlsx", 251)])
def test_an_archive_that_unpacks_to_too_much_is_refused(tmp_path, kind, megabytes):
    with zipfile.ZipFile(tmp_path / f"a.{kind}", "w") as archive:
        archive.writestr("part.xml", "")
        archive.infolist()[0].file_size = megabytes * 10**6  # what its directory will state
    with pytest.raises(ValueError, match=rf"a\.{kind} unpacks to .*{megabytes}\.0 MB, and the lim"):
        read(tmp_path / f"a.{kind}")


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.html", "<p>" + "we left " * 250_001, "limit of 2,000,000 characters"),
        ("a.html", "<div>" * 3000 + "deep", "depth"),
        ("a.md", ">" * 101 + " deep", "nested deeper than the limit"),
    ],
    ids=["long", "deep-html", "deep-markdown"],
)
def test_input_past_a_limit_is_refused(tmp_path, name, text, message):
    with pytest.raises(ValueError, match=f"{name}.*{message}"):
        read(save(tmp_path / name, text))


def test_a_word_file_that_is_too_long_is_refused_before_it_is_converted(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.docx", "w") as archive:  # which no converter would take
        archive.writestr("word/document.xml", f"<w:t>{'we left ' * 250_001}")
    with pytest.raises(ValueError, match="limit of 2,000,000 characters"):
        read(tmp_path / "a.docx")


def test_with_lines_no_unit_crosses_a_line_and_code_stays_out(tmp_path, capsys):
    path = save(tmp_path / "a.md", "hi\nlate again\n\n```\ncode\n```")
    parse_by_rule("--text", "milk\r\neggs", path, "--lines", "--format", "json")
    records = map(json.loads, capsys.readouterr().out.splitlines())
    units = [[edu["text"] for edu in record["edus"]] for record in records]
    assert units == [["milk", "eggs"], ["hi", "late again"]]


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


def test_lines_keeps_an_underlined_heading_whole(tmp_path):
    (path := tmp_path / "a.md").write_text("Title\n=====\n\none\ntwo\n")
    kinds = [block.kind for block in _by_lines(read(path)[0]).blocks]
    assert kinds == ["heading", "paragraph", "paragraph"]


def test_subtitles_lose_only_their_tags(tmp_path):
    cue = '<font color="red">If a<b and c>2,</font><br/><I>stop</I> at <5 or >9.\n<sighs>'
    path = save(tmp_path / "a.srt", f"1\n00:00:01,000 --> 00:00:02,000\n{cue}\n")
    assert texts(path) == ["If a<b and c>2, stop at <5 or >9."]
    assert read(path)[0].text.endswith("\n\n<sighs>")


def test_a_run_is_not_resumed_with_another_reading_of_lines(tmp_path):
    def stopped(chunks):
        yield from next(chunks)
        raise KeyboardInterrupt

    job = ParseJob(ModelOptions(), text=["Hi\nAnn"], lines=True, output=tmp_path / "out.jsonl")
    with pytest.raises(KeyboardInterrupt):
        run_job(job, stopped, Errors(print))
    with pytest.raises(ValueError, match="another --lines"):
        run_job(replace(job, lines=False, resume=True), chain.from_iterable, Errors(print))
    run_job(replace(job, resume=True), chain.from_iterable, Errors(print))
    assert len(read(job.output)[0].blocks) == 2


@pytest.mark.parametrize("flags", [([], ["--lines"]), (["--lines"], [])])
def test_nor_is_a_finished_one(tmp_path, flags):
    def parse(*more):
        parse_by_rule("--text", "Hi\nAnn", "-o", tmp_path / "a.jsonl", *more)
        save(tmp_path / "a.jsonl", (tmp_path / "a.jsonl").read_text().replace("rules", "mini"))

    parse(*flags[0])
    parse(*flags[0], "--resume")
    with pytest.raises(ValueError, match="another --lines"):
        parse(*flags[1], "--resume")


def test_a_view_in_the_folder_is_replaced_and_never_read_but_a_page_is_kept(tmp_path):
    folder = save(tmp_path / "in/a.html", "We left.").parent
    parse_by_rule(folder, "-o", folder / "out.html")
    first = (folder / "out.html").read_bytes()
    parse_by_rule(folder, "-o", folder / "out.html")
    assert (folder / "out.html").read_bytes() == first
    with pytest.warns(UserWarning, match=r"out\.html, which is the view of a parse"):
        parse_by_rule(folder, "-o", tmp_path / "out.jsonl")
    assert len(read(tmp_path / "out.jsonl")) == 1
    with pytest.raises(ValueError, match="also an input"):
        parse_by_rule(folder, "-o", folder / "a.html")

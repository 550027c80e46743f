"""Word files as input."""

import docx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from hypothesis import given
from hypothesis import strategies as st
from prose_samples import blocks, save_table, texts

from hf_disrpt import read

LEFT = "We left because it rained."


def test_word_gives_tracked_changes_as_accepted(tmp_path):
    from docx import Document, oxml

    word = Document()
    paragraph, names = word.add_paragraph("We ")._p, oxml.ns.nsdecls("w")
    for tag, inner in [("del", "<w:delText>stayed</w:delText>"), ("ins", "<w:t>left</w:t>")]:
        paragraph.append(oxml.parse_xml(f"<w:{tag} {names}><w:r>{inner}</w:r></w:{tag}>"))
    word.save(tmp_path / "a.docx")
    assert texts(tmp_path / "a.docx") == ["We left"]


def run(text, style=""):
    return f'<w:r><w:rPr>{style}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def save_paragraphs(path, *paragraphs, word=None):
    word = word or docx.Document()
    for inner in paragraphs:
        names = nsdecls("w", "m", "r") + ' xmlns:x="urn:any"'
        word.element.body.sectPr.addprevious(parse_xml(f"<w:p {names}>{inner}</w:p>"))
    word.save(path)
    return path


def field(instruction, inner="", result=None):
    begin, separate, end = (
        f'<w:fldChar w:fldCharType="{x}"/>' for x in ("begin", "separate", "end")
    )
    shown = f"{separate}<w:t>{result}</w:t>" if result else ""
    return f"<w:r>{begin}<w:instrText>{instruction}</w:instrText>{inner}{shown}{end}</w:r>"


moved = '<w:position w:val="{}"/>'.format
RAISED, GONE = '<w:vertAlign w:val="superscript"/>', "<w:pPr><w:rPr><w:del/></w:rPr></w:pPr>"
END, BARS = '<w:fldChar w:fldCharType="end"/>', '<m:begChr m:val="|"/><m:endChr m:val="|"/>'
TICK = (
    '<w:r><w:fldChar w:fldCharType="begin"><w:checkBox>{}</w:checkBox></w:fldChar>' + f"{END}</w:r>"
)
BOX = f"<w:r><x:oval><w:txbxContent><w:p>{run('Boxed')}</w:p></w:txbxContent></x:oval></w:r>"


@pytest.mark.parametrize(
    ("inner", "shown"),
    [
        (f"<w:fldSimple>{run('2')}</w:fldSimple>", ["a 2 z"]),
        (f"<w:dir><w:bdo><x:new>{run('b')}</x:new></w:bdo></w:dir>", ["a b z"]),
        (
            f"<w:ruby><w:rt>{run('あめ')}</w:rt><w:rubyBase>{run('雨')}</w:rubyBase></w:ruby>",
            ["a 雨 z"],
        ),
        (run("hidden", "<w:vanish/>") + run("b", '<w:vanish w:val="0"/>'), ["a b z"]),
        (run("10") + run("-", RAISED) + run("6", RAISED), ["a 10⁻⁶ z"]),
        (run("10") + run("6", moved("7")) + run(" CO") + run("2", moved("-3pt")), ["a 10⁶ CO₂ z"]),
        (run("10") + run("-12", moved("6")), ["a 10⁻¹² z"]),
        (run("in the year ", moved("9")) + run("1990", moved("8")), ["a in the year 1990 z"]),
        (run("b") + '<w:r><w:br w:type="page"/></w:r>' + run("c"), ["a b\nc z"]),
        (run("b") + "<w:r><w:ptab/><w:t>c</w:t><w:cr/><w:t>d</w:t></w:r>", ["a b c\nd z"]),
        ('<w:r><w:sym w:font="Symbol" w:char="F061"/></w:r>', ["a α z"]),
        (run("&lt;b&gt; &amp;amp;"), ["a <b> &amp; z"]),
        (f"<m:oMath>{run('r')}<m:sup>{run('2')}</m:sup></m:oMath>", ["a r² z"]),
        (BOX, ["a z", "Boxed"]),
        ('<w:r><w:sym w:font="Symbol" w:char="F0CE"/></w:r>', ["a ∈ z"]),
        (field("IF", field("MERGEFIELD g", result="F"), result="Ms"), ["a Ms z"]),
        (field(r"EQ \o\ad(\s\up 9(あめ),雨)"), ["a 雨 z"]),
        (
            f"<x:AlternateContent><x:Choice>{BOX}</x:Choice><x:Fallback>{BOX}</x:Fallback></x:AlternateContent>",
            ["a z", "Boxed"],
        ),
        (run("5 ") + run("m", '<w:rFonts w:ascii="Symbol"/>') + run("g"), ["a 5 μg z"]),
        (run("for", "<w:strike/>") + run("ty", "<w:strike/>") + run("ten"), ["a forty ten z"]),
        (field("MACROBUTTON NoMacro [name]") + run(" ") + field(r"EQ \f(1,2)"), ["a [name] 1/2 z"]),
        (TICK.format("<w:checked/>") + TICK.format(""), ["a ☒☐ z"]),
        (field("XE y").replace(END, f"</w:r><w:r><w:rPr><w:vanish/></w:rPr>{END}"), ["a z"]),
        (f"<m:d><m:dPr>{BARS}</m:dPr>{run('x')}</m:d><m:rad>{run('2')}</m:rad>", ["a |x|√(2) z"]),
    ],
    ids=range(24),
)
def test_a_paragraph_has_what_word_shows(tmp_path, inner, shown):
    assert texts(save_paragraphs(tmp_path / "a.docx", run("a ") + inner + run(" z"))) == shown


def test_a_deleted_mark_joins_two_paragraphs_and_loses_none(tmp_path):
    path = save_paragraphs(tmp_path / "a.docx", GONE + run("We "), run("left."), GONE + run("So."))
    assert texts(path) == ["We left.", "So."]


def test_a_heading_is_known_by_the_style_that_its_own_is_based_on(tmp_path):
    word = docx.Document()
    word.styles.add_style("Report Section", 1).base_style = word.styles["Heading 1"]
    word.add_paragraph("Storage", "Report Section")
    outlined = '<w:pPr><w:outlineLvl w:val="1"/></w:pPr>' + run("Sheds")
    path = save_paragraphs(tmp_path / "a.docx", outlined, word=word)
    assert blocks(path) == [("heading", 1, "Storage"), ("heading", 2, "Sheds")]


def test_automatic_numbers_are_in_the_text(tmp_path):
    word, names = docx.Document(), nsdecls("w")
    kinds = [("decimal", "Clause %1."), ("lowerLetter", "%1(%2)"), ("upperRoman", "%3.")]
    levels = "".join(
        f'<w:lvl w:ilvl="{n}"><w:start w:val="1"/><w:numFmt w:val="{kind}"/>'
        f'<w:lvlText w:val="{text}"/></w:lvl>'
        for n, (kind, text) in enumerate(kinds)
    )
    restart = '<w:lvlOverride w:ilvl="0"><w:startOverride w:val="7"/></w:lvlOverride>'
    for xml in (
        f'<w:abstractNum {names} w:abstractNumId="90">{levels}</w:abstractNum>',
        f'<w:num {names} w:numId="90"><w:abstractNumId w:val="90"/></w:num>',
        f'<w:num {names} w:numId="91"><w:abstractNumId w:val="90"/>{restart}</w:num>',
    ):
        word.part.numbering_part.element.append(parse_xml(xml))
    items = [(90, 0), (90, 1), (90, 1), *[(90, 2)] * 4, (90, 0), (90, 1), (91, 0), (91, 0)]
    numbered = '<w:pPr><w:numPr><w:ilvl w:val="{1}"/><w:numId w:val="{0}"/></w:numPr></w:pPr>'
    path = save_paragraphs(
        tmp_path / "a.docx", *(numbered.format(*i) + run("x") for i in items), word=word
    )
    labels = [
        "Clause 1.",
        "1(a)",
        "1(b)",
        "I.",
        "II.",
        "III.",
        "IV.",
        "Clause 2.",
        "2(a)",
        "Clause 7.",
        "Clause 8.",
    ]
    assert blocks(path) == [("item", None, f"{label} x") for label in labels]


def test_an_embedded_page_is_read_and_anything_else_is_named(tmp_path):
    word = docx.Document()
    for name in ("a.html", "b.rtf"):
        part = docx.opc.part.Part(
            docx.opc.packuri.PackURI(f"/word/{name}"), "text/html", LEFT.encode()
        )
        link = word.part.relate_to(part, "urn:any/aFChunk")
        word.element.body.insert(0, parse_xml(f'<w:altChunk {nsdecls("w", "r")} r:id="{link}"/>'))
    with pytest.warns(UserWarning, match=r"embedded word/b\.rtf is left out"):
        assert texts(save_paragraphs(tmp_path / "a.docx", word=word)) == [LEFT]


@given(
    st.lists(
        st.lists(
            st.sampled_from(["w:ins", "w:smartTag", "w:sdtContent", "w:hyperlink", "x:new"]),
            max_size=3,
        ),
        max_size=6,
    )
)
def test_every_visible_word_is_in_the_text_once_and_in_order(tmp_path_factory, wrappers):
    words, inner = [f"w{n}" for n in range(len(wrappers))], ""
    for word, tags in zip(words, wrappers, strict=True):
        inner += "".join(
            [*(f"<{t}>" for t in tags), run(f"{word} "), *(f"</{t}>" for t in tags[::-1])]
        )
    assert (
        read(save_paragraphs(tmp_path_factory.getbasetemp() / "words.docx", inner))[0].text.split()
        == words
    )


def test_a_workbook_under_words_extension_is_refused(tmp_path):
    path = save_table(tmp_path / "a.xlsx", [["text"]]).rename(tmp_path / "a.docx")
    with pytest.raises(ValueError, match="cannot be read as a Word document"):
        read(path)


def test_a_large_first_letter_belongs_to_its_word(tmp_path):
    letter = '<w:pPr><w:framePr w:dropCap="drop"/></w:pPr>' + run(LEFT[0])
    assert texts(save_paragraphs(tmp_path / "a.docx", letter, run(LEFT[1:]))) == [LEFT]


def test_pasted_prose_is_parsed_and_an_old_equation_is_warned_of(tmp_path):
    word = docx.Document()
    word.styles.add_style("HTML Preformatted", 1)
    for text in (LEFT, "x = f(1);"):
        word.add_paragraph(text, "HTML Preformatted")
    path = save_paragraphs(tmp_path / "a.docx", "<w:r><x:OLEObject/></w:r>", word=word)
    with pytest.warns(UserWarning, match="embedded objects"):
        assert texts(path) == [LEFT]

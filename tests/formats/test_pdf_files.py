"""PDFs as input."""

import random
import re
from concurrent.futures import ThreadPoolExecutor
from itertools import chain

import pytest
from PIL import Image
from prose_samples import ARTICLE, blocks, plain, save_pdf, texts
from reportlab.pdfbase.pdfmetrics import stringWidth
from reportlab.pdfgen.canvas import Canvas
from samples import save

from hf_disrpt import read

LEFT = "We left because it rained."


@pytest.mark.parametrize(
    "body", [{}, {"leading": 22}, {"spaceBefore": 0, "firstLineIndent": 18}, {"alignment": 4}]
)
def test_a_pdf_is_read_across_pages_without_its_running_heads(tmp_path, body):
    save_pdf(tmp_path / "a.pdf", (430, 230), **body)
    assert [plain(text) for text in texts(tmp_path / "a.pdf")] == [t for _, _, t in ARTICLE]


def draw(path, *pages):
    """A page has lines of text, or a picture in place of None."""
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


@pytest.mark.parametrize("spacing", [3, 8])
def test_the_letters_of_a_spaced_out_title_make_words(tmp_path, spacing):
    title, canvas, x = "ANNUAL REPORT, a Review of 2024", Canvas(str(tmp_path / "a.pdf")), 72
    for letter in title:  # one by one, as a browser draws them
        canvas.drawString(x, 700, letter.strip())
        x += canvas.stringWidth(letter) + spacing
    canvas.drawString(72, 600, "A B C D E")
    canvas.save()
    assert read(tmp_path / "a.pdf")[0].text.split() == [*title.split(), *"ABCDE"]


def test_scanned_pages_are_named(tmp_path):
    with pytest.raises(ValueError, match=r"a\.pdf has no text layer.*scanned"):
        read(draw(tmp_path / "a.pdf", None, None))
    with pytest.warns(UserWarning, match="such as page 2"):
        assert texts(draw(tmp_path / "b.pdf", ["We left."], None)) == ["We left."]


def place(path, *pages, turn=0, shown_turn=0):
    """A page has texts with x and y, and then perhaps a size, a font and an angle."""
    canvas = Canvas(str(path), pagesize=(900, 900))
    for page in pages:
        canvas.setPageRotation(shown_turn)
        for text, x, y, *style in page:
            size, font, angle = [*style, *[11, "Helvetica", 0][len(style) :]]
            canvas.saveState()
            canvas.translate(450, 450), canvas.rotate(turn), canvas.translate(x - 450, y - 450)
            canvas.rotate(angle), canvas.setFont(font, size), canvas.drawString(0, 0, text)
            canvas.restoreState()
        canvas.showPage()
    canvas.save()
    return path


def column(lines, x=60, y=700):
    return [(line, x, y - 14 * number) for number, line in enumerate(lines)]


START = [
    "The harbour keeps a record of all the boats",
    "that the owners lift out of the water and store",
]
END = ["them in the sheds until the spring has come", "and the ice is gone."]
WHOLE = " ".join(START + END)


@pytest.mark.parametrize("is_drawn_last", [False, True])
@pytest.mark.parametrize(
    ("initial", "rest"), [("T", "he"), ("T", "HE"), ("A ", "small"), ("“O", "ur"), ("Q", "The")]
)
def test_a_large_initial_opens_the_first_line_beside_it(tmp_path, initial, rest, is_drawn_last):
    lines = [START[0].replace("The", rest), START[1], END[0]]
    page = column(lines, x=62 + stringWidth(initial, "Helvetica", 44)) + column(END[1:], y=658)
    page.insert(len(page) * is_drawn_last, (initial, 60, 672, 44))
    start = initial + " " * (initial == "Q") + rest
    assert texts(place(tmp_path / "a.pdf", page)) == [WHOLE.replace("The", start)]


@pytest.mark.parametrize(("turn", "shown"), [(90, 90), (180, 180), (270, 270), (0, 90), (90, 0)])
def test_a_turned_page_reads_as_an_upright_one(tmp_path, turn, shown):
    page = column(START + END) + column([LEFT], y=620)
    assert texts(place(tmp_path / "a.pdf", page, turn=turn, shown_turn=shown)) == [WHOLE, LEFT]


@pytest.mark.parametrize(
    ("aside", "parsed"),
    [
        (("preprint:0000.12345v1 [physics] 3 May 2021", 30, 300, 20, "Helvetica", 90), False),
        (("DRAFT COPY", 200, 200, 60, "Helvetica", 45), False),
        (("1 The record has been kept since 1921.", 60, 80, 8), True),
        (("Figure 1: The sheds in winter.", 60, 300), True),
    ],
)
def test_a_stamp_a_footnote_or_a_caption_cuts_no_sentence(tmp_path, aside, parsed):
    first = [("Harbour records", 60, 740, 16), *column(START), aside]
    path = place(tmp_path / "a.pdf", first, column(END) + column([LEFT], y=640))
    (document,) = read(path)
    assert texts(path) == ["Harbour records", WHOLE, *[aside[0]] * parsed, LEFT]
    assert aside[0] in document.text
    assert [block.page for block in document.blocks] == [1, 1, *[1] * parsed, 2]


def test_a_heading_at_the_top_of_a_column_joins_no_item(tmp_path):
    item = "Reading the tide tables and the weather map"
    left = [("Part one", 60, 720, 11, "Helvetica-Bold"), *column(["• Tying up", f"• {item}"])]
    right = [("Part two", 400, 720, 11, "Helvetica-Bold"), *column([LEFT], x=400)]
    found = blocks(place(tmp_path / "a.pdf", left + right))
    assert found[2:4] == [("item", None, item), ("heading", 1, "Part two")]


def test_contents_with_dots_are_not_parsed(tmp_path):
    lines = [f"{name} {'. ' * 60}{page}" for name, page in [("Boats", 3), ("Fees", 12)]]
    assert texts(place(tmp_path / "a.pdf", column([LEFT, *lines]))) == [LEFT]


@pytest.mark.parametrize("x", [None, 120])
def test_a_transcript_has_its_speakers(tmp_path, x):
    turns = [("Ann", LEFT), ("Ben", "Why?"), ("Ann", "We had no coats."), ("Ben", "I see.")]
    page = column([f"{name}: {'' if x else text}" for name, text in turns])
    page += column([text for _, text in turns], x=x) if x else []
    (document,) = read(path := place(tmp_path / "a.pdf", sorted(page, key=lambda own: -own[2])))
    assert list(zip([b.speaker for b in document.blocks], texts(path), strict=True)) == turns


@pytest.mark.parametrize(
    "beside",
    [["1", "2", "3", "4"], [*START, "but not the nets that they leave on the quay", "all year."]],
)
def test_columns_that_are_drawn_row_by_row_are_read_one_by_one(tmp_path, beside):
    page = chain(*zip(column(beside), column(START + END, x=400), strict=True))
    (document,) = read(path := place(tmp_path / "a.pdf", page))
    assert texts(path) == ([WHOLE] if beside[0] == "1" else [" ".join(beside), WHOLE])
    assert sorted(document.text.split()) == sorted(" ".join([WHOLE, *beside]).split())


def test_sentences_in_a_table_are_parsed(tmp_path):
    page = chain(*zip(column(["Day", "Monday"]), column(["Note", LEFT], x=200), strict=True))
    (document,) = read(path := place(tmp_path / "a.pdf", page))
    assert (document.text, texts(path)) == (f"Day\tNote\nMonday\t{LEFT}", [LEFT])


def test_only_a_number_that_counts_the_pages_makes_a_running_head(tmp_path):
    ends = ["In 2019 we sold 40 boats", "In 2020 we sold 75 boats"]
    pages = [
        [(f"Boats | {n + 7}", 60, 860), *column([LEFT]), (end, 60, 90)]
        for n, end in enumerate(ends)
    ]
    assert (
        " ".join(texts(place(tmp_path / "a.pdf", *pages))) == f"{LEFT} {ends[0]} {LEFT} {ends[1]}"
    )


@pytest.mark.parametrize(
    ("end", "start", "joined"),
    [
        ("well-", "known", "well-known"),
        ("low-", "and high-income", "low- and high-income"),
        ("1990-", "1995", "1990-1995"),
        ("state-of-", "the-art", "state-of-the-art"),
        ("thous-", "and", "thousand"),
        ("www.example.org/ferry-", "times", "www.example.org/ferry-times"),
    ],
)
def test_a_hyphen_that_belongs_to_the_text_stays(tmp_path, end, start, joined):
    path = draw(tmp_path / "a.pdf", [f"They spoke of a {end}", f"{start} matter."])
    assert texts(path) == [f"They spoke of a {joined} matter."]


def test_a_file_that_divides_no_words_keeps_its_hyphens(tmp_path):
    lines = [
        *["We went on and on and on and on"] * 32,
        "to where we saw an old state-",
        "owned mill.",
    ]
    assert texts(draw(tmp_path / "a.pdf", lines))[-1].endswith("old state-owned mill.")


def test_an_exponent_stays_one(tmp_path):
    page = [("The tank holds 10", 60, 700), ("6", 147.5, 704, 7), (" litres.", 151.5, 700)]
    assert texts(place(tmp_path / "a.pdf", page)) == ["The tank holds 10⁶ litres."]


def test_a_lowered_digit_and_a_raised_letter_stay_so(tmp_path):
    page = [("H", 60, 700), ("2", 68, 697, 7), ("O takes 2", 72, 700), ("n", 119, 704, 7)]
    assert texts(place(tmp_path / "a.pdf", page)) == ["H₂O takes 2^n"]


def save_glyphs(path, lines, order=None):
    """Each line lists its glyphs from left to right, as the letters that each stands for.

    With `order`, those of one line are drawn one by one in that order, and spaces are only gaps.
    """
    codes = {glyph: 65 + n for n, glyph in enumerate(dict.fromkeys(chain(*lines)))}
    pairs = " ".join(f"<{code:02x}> <{g.encode('utf-16-be').hex()}>" for g, code in codes.items())
    cmap = "1 begincodespacerange <00> <ff> endcodespacerange "
    cmap += f"{len(codes)} beginbfchar {pairs} endbfchar"
    shown = " ".join(f"<{bytes(map(codes.get, line)).hex()}> Tj T*" for line in lines)
    if order:
        (line,) = lines  # its gaps are wider than any glyph's overhang
        drawn = (
            (60 + 5.5 * n + 3 * line[:n].count(" "), codes[line[n]])
            for n in order
            if line[n] != " "
        )
        shown = " ".join(f"ET BT/F 11 Tf {x} 700 Td <{code:02x}> Tj" for x, code in drawn)
    font = "/Subtype/Type1/BaseFont/Times-Roman/FirstChar 65"
    font += f"/Widths[{'500 ' * len(codes)}]/ToUnicode 5 0 R"
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        f"<</Type/Page/Parent 2 0 R/Contents 4 0 R/Resources<</Font<</F<</Type/Font{font}>>>>>>>>",
        *(
            f"<</Length {len(s)}>>stream\n{s}\nendstream"
            for s in (f"BT/F 11 Tf 14 TL 60 700 Td {shown} ET", cmap)
        ),
    ]
    body = "".join(f"{n} 0 obj\n{own}\nendobj\n" for n, own in enumerate(objects, 1))
    return save(path, f"%PDF-1.4\n{body}trailer<</Root 1 0 R>>\n%%EOF")


def test_a_ligature_keeps_the_order_of_its_letters(tmp_path):
    text = "وصل الطلاب إلى المدرسة قبل الأستاذ"
    assert texts(save_glyphs(tmp_path / "a.pdf", [re.findall("ل[اأ]|.", text)[::-1]])) == [text]


def test_a_korean_line_ends_a_word_only_where_it_has_a_space(tmp_path):
    lines = [
        "도서관은 오늘도 문을 열고 있으며 이용",
        "자는 회원증이 있어야 책을 빌릴 수가 ",
        "있다.",
    ]
    assert texts(save_glyphs(tmp_path / "a.pdf", lines)) == ["".join(lines)]


def test_pdfs_can_be_read_from_threads(tmp_path):
    path = place(tmp_path / "a.pdf", column(START), column(END))
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(texts, [path] * 200)) == [[WHOLE]] * 200


@pytest.mark.parametrize(
    "ends", [["Total", "Total"], ["1250", "(45%)"], ["Shut in 2019", "Shut in 2020"]]
)
def test_what_ends_a_page_away_from_its_edge_is_no_running_foot(tmp_path, ends):
    path = place(tmp_path / "a.pdf", *([*column([LEFT]), (end, 60, 400)] for end in ends))
    assert sorted(read(path)[0].text.split("\n\n")) == sorted([LEFT, LEFT, *ends])


def test_a_deposition_is_read_without_its_line_numbers(tmp_path):
    lines = [
        "Q. Why did you leave the harbour on that",
        "Monday morning?",
        "A. We left because it had rained all night in",
    ]
    lines += ["Oslo.", "Q. Is that so?", "A. It is."]
    page = column([f"{number} {line}" for number, line in enumerate(lines, 1)])
    (document,) = read(path := place(tmp_path / "a.pdf", page))
    assert texts(path)[:2] == [" ".join(lines[:2])[3:], " ".join(lines[2:4])[3:]]
    assert [block.speaker for block in document.blocks] == [*"QAQA"]


def test_a_chunk_has_the_pages_that_it_lies_on(tmp_path):
    (document,) = read(place(tmp_path / "a.pdf", column(START), column(END)))
    assert [chunk.pages for chunk in document.chunks()] == [[1, 2]]
    assert [chunk.pages for chunk in document.chunks(max_words=9)][::3] == [[1], [2]]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("seen", "text"),
    [
        ("2024 םע Big Ship םויה", "היום Big Ship עם 2024"),
        (".ונאצי (ךרעב) םויה", "היום (בערך) יצאנו."),
        ("1990-1995 ךרעב 25% םויה", "היום 25% בערך 1990-1995"),
        ("%25 وأ ١٢٫٥ وه", "هو ١٢٫٥ أو 25%"),
        ("Its name is םילשורי.", "Its name is ירושלים."),
        ("We all said םלוע םולש twice.", "We all said שלום עולם twice."),
    ],
)
def test_right_to_left_text_is_read_by_where_it_stands(tmp_path, seen, text, seed):
    order = random.Random(seed).sample(range(len(seen)), len(seen))
    assert read(save_glyphs(tmp_path / "a.pdf", [seen], order))[0].text == text


@pytest.mark.parametrize("numbers", [(1990, 1995, 2004), (2001, 2002, 2003), (2, 3, 100)])
def test_years_and_quantities_are_no_line_numbers(tmp_path, numbers):
    lines = [f"{number} saw the harbour opened by the mayor" for number in numbers]
    assert " ".join(texts(place(tmp_path / "a.pdf", column(lines)))) == " ".join(lines)


@pytest.mark.parametrize(
    ("line", "y", "size"),
    [("Question {}", 860, 11), ("Dear customer,", 800, 11), ("{} Ibid.", 50, 8), ("4{}0", 50, 11)],
)
def test_what_only_may_be_a_running_head_stays_in_the_text(tmp_path, line, y, size):
    pages = ([*column([LEFT]), (line.format(n), 60, y, size)] for n in (1, 2, 3))
    parts = read(place(tmp_path / "a.pdf", *pages))[0].text.split("\n\n")
    assert [part for part in parts if part != LEFT] == [line.format(n) for n in (1, 2, 3)]


def test_a_link_that_is_drawn_last_stays_in_its_sentence(tmp_path):
    page = [
        ("We left as", 60, 700),
        ("was late.", 157, 700),
        (LEFT, 60, 660),
        ("the ferry", 113, 700),
    ]
    assert texts(place(tmp_path / "a.pdf", page)) == ["We left as the ferry was late.", LEFT]


def test_a_word_that_is_divided_twice_at_one_place_is_joined(tmp_path):
    lines = ["We counted the boats in num-", "bers that grew, and those num-", "bers were right."]
    assert texts(draw(tmp_path / "a.pdf", lines)) == [
        "We counted the boats in numbers that grew, and those numbers were right."
    ]


def test_the_answers_in_a_form_are_read(tmp_path):
    canvas = Canvas(str(tmp_path / "a.pdf"))
    canvas.drawString(72, 720, "Why did you leave?")
    canvas.acroForm.textfield(name="a", value=LEFT, x=72, y=660, width=300, height=20)
    canvas.save()
    assert texts(tmp_path / "a.pdf") == ["Why did you leave?", LEFT]


def test_an_accent_that_is_drawn_apart_goes_onto_its_letter(tmp_path):
    def after(text):
        return 72 + stringWidth(text, "Helvetica", 11)

    page = [("The cafe in Z", 72, 700), ("´", after("The caf") + 1, 700)]
    page += [
        ("¨", after("The cafe in Z") + 1, 700),
        ("urich ran `ls`.", after("The cafe in Z"), 700),
    ]
    assert texts(place(tmp_path / "a.pdf", page)) == ["The café in Zürich ran `ls`."]

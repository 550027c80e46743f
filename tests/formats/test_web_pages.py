"""HTML as input."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from prose_samples import ARTICLE, blocks, texts
from samples import save

from hf_disrpt import read

LEFT = "We left because it rained."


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


@pytest.mark.parametrize("rows", ["<td><th>May<tr><td>Ana<td>", "<td><td><pre>stay()</pre>"])
def test_a_table_with_a_header_or_code_is_no_layout(tmp_path, rows):
    assert texts(save(tmp_path / "a.html", f"Above<table><tr>{rows}</table>")) == ["Above"]


@pytest.mark.parametrize(
    ("page", "shown"),
    [
        ("<ol><li><p>Cut<p>Wait<li>Fold<ul><li>Up</ul></ol>", ["1. Cut", "Wait", "2. Fold", "Up"]),
        ("<ol start=4><li>Cut<ol type=a><li>Up</ol><li value=9>Go", ["4. Cut", "a. Up", "9. Go"]),
        ("<ol reversed type=I><li>Cut<li hidden>No<li>Go</ol>", ["II. Cut", "I. Go"]),
        ("<ol style='list-style: none'><li>Cut</ol><ol start=x><li>Go</ol>", ["Cut", "1. Go"]),
    ],
)
def test_a_list_has_the_numbers_that_a_browser_draws(tmp_path, page, shown):
    assert texts(save(tmp_path / "a.html", page)) == shown


def test_a_nested_list_is_set_in(tmp_path):
    page = "<ul><li>Fruit<ol><li>Apples<ul><li>Red</ul><li>Pears</ol><li>Bread</ul>"
    (document,) = read(path := save(tmp_path / "a.html", page))
    assert document.text.split("\n\n") == ["Fruit", "  1. Apples", "    Red", "  2. Pears", "Bread"]
    assert texts(path) == ["Fruit", "1. Apples", "Red", "2. Pears", "Bread"]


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


@pytest.mark.parametrize(
    "before",
    [
        '<nav><div><a href="/">Home</a></nav>',
        "<nav><a>Home</a><main>",
        "<section hidden><div>x</section>",
        "<embed hidden=true>",
        "<div hidden><main>",
        "<table><tr><td>a<td>b<tr><td>1<td>2</td></tr>",
        "<div>" * 3000,
    ],
    ids=range(7),
)
def test_what_is_left_open_swallows_no_prose(tmp_path, before):
    assert texts(save(tmp_path / "a.html", f"{before}<p>{LEFT}</p>")) == [LEFT]


def test_an_unclosed_tag_in_a_heading_ends_with_it(tmp_path):
    path = save(tmp_path / "a.html", f"<h2><div>Title</h2><p>{LEFT}")
    assert blocks(path) == [("heading", 2, "Title"), ("paragraph", None, LEFT)]


def test_furniture_stays_in_the_text_and_its_sentences_are_counted(tmp_path):
    page = f"""<div role="dialog"><p>We use cookies to improve your visit.</p></div>
    <main><p>{LEFT}</p><aside>Mind the step.</aside></main><aside>Ten soups for winter</aside>"""
    with pytest.warns(UserWarning, match="1 passages with sentences, such as 'We use cookies"):
        assert texts(path := save(tmp_path / "a.html", page)) == [LEFT, "Mind the step."]
        assert read(path)[0].text.endswith("\n\nTen soups for winter")


@pytest.mark.filterwarnings("ignore:.*outside its article")
def test_an_article_is_told_from_furniture_that_no_tag_marks(tmp_path):
    links = "".join(f'<li><a href="/{n}">Another story about the number {n}</a>' for n in range(20))
    story = [text for _, _, text in ARTICLE[:3]]
    story += [f"On day {n}, {story[1]}" for n in range(4)]
    body = f"<h1>{story[0]}</h1>" + "".join(f"<p>{text}</p>" for text in story[1:])
    body += '<ul><li>Call the <a href="/">plumber</a></ul>'
    note = f'<div class="footnotes">{LEFT}</div>'
    page = f'<ul>{links}</ul><div class="content">{body}</div><ul>{links}</ul>{note}'
    assert texts(save(tmp_path / "a.html", page)) == [*story, "Call the plumber", LEFT]


@pytest.mark.parametrize(
    ("label", "codec", "text"),
    [
        ("windows-1252", "cp1252", "Das Café öffnet später."),
        ("iso-8859-1", "cp1252", "It’s late."),
        ("gb2312", "gbk", "朱镕基来了。"),
        ("iso-2022-jp", "iso2022_jp", "雨なので家にいた。"),
        ("utf-8", "utf-16", "Das Café."),
        ("windows-1252", "utf-8", "Das Café."),
        ("", "cp1251", "Мы остались дома, потому что шёл дождь."),
    ],
)
def test_a_page_is_read_in_its_encoding(tmp_path, label, codec, text):
    (path := tmp_path / "a.html").write_bytes(f'<meta charset="{label}"><p>{text}'.encode(codec))
    assert texts(path) == [text]


def test_a_named_encoding_outranks_the_declared_one_and_bad_bytes_are_counted(tmp_path):
    (path := tmp_path / "a.html").write_bytes("<meta charset=utf-8>It’s café".encode("cp1252"))
    assert [read(path, encoding=name)[0].text for name in ("latin-1", "1252")] == ["It’s café"] * 2
    with pytest.warns(UserWarning, match="2 characters are not in its encoding"):
        read(path)


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("10<sup>6</sup> litres.<sup>1</sup>", "10⁶ litres.¹"),
        ("10<sup>-3</sup> and 2<sup>n</sup>", "10⁻³ and 2^n"),
        ("10<sup>2.5</sup> and 2<sup>n+1</sup>", "10^2.5 and 2^(n+1)"),
        ("the 2<sup>nd</sup> H<sub>2</sub>O<sup>[1]</sup>", "the 2nd H₂O[1]"),
        ("<math><msup><mn>10</mn><mn>6</mn></msup></math> <sup>–3</sup>", "10⁶ ⁻³"),
        ("<math><mfrac><mn>1</mn><mn>2</mn></mfrac></math>", "1/2"),
        ("<del>Old</del><ins>New</ins>", "Old New"),
        (f"<pre>{LEFT}</pre>", LEFT),
    ],
)
def test_markup_changes_no_word(tmp_path, markup, text):
    assert texts(save(tmp_path / "a.html", markup)) == [text]


def test_xhtml_keeps_what_xml_allows(tmp_path):
    page = "<html><head><title/><script src='a'/></head><body><p><![CDATA[1 <b & 2]]><br/>so</p>"
    assert texts(save(tmp_path / "a.xhtml", page)) == ["1 <b & 2\nso"]


TAGS = [
    "p",
    "div",
    "li",
    "ul",
    "table",
    "tr",
    "td",
    "th",
    "caption",
    "pre",
    "nav",
    "aside",
    "footer",
    "main",
    "h2",
    "b",
    "button",
    "form",
]


@pytest.mark.filterwarnings("ignore")
@given(st.recursive(st.just(""), lambda inner: st.tuples(st.sampled_from(TAGS), st.lists(inner))))
def test_every_visible_word_is_in_the_text_once_and_in_order(tmp_path_factory, tree):
    words = []

    def written(node):
        words.append(f"w{len(words)}")
        if not node:
            return f" {words[-1]} "
        # Browsers move what lies between a table's cells to before the table.
        tag = "table><tr><td" if node[0] == "table" else node[0].replace("tr", "tr><td")
        inner = f" {words[-1]} " + "".join(map(written, node[1]))
        return f"<{tag}>{inner}" + (
            "" if tag in ("td", "th", "tr><td", "caption") else f"</{node[0]}>"
        )

    (document,) = read(save(tmp_path_factory.getbasetemp() / "words.html", written(tree)))
    assert document.text.split() == words


def test_a_stray_byte_does_not_change_the_encoding(tmp_path):
    (path := tmp_path / "a.html").write_bytes("Das Café öffnet später.".encode() + b"<!-- \xe9 -->")
    assert texts(path) == ["Das Café öffnet später."]


SHADOW = "<style>p {}</style>b <slot></slot>"
POWER = "<math><msup><mn>10</mn><mn>6</mn></msup></math>"


@pytest.mark.parametrize(
    ("inner", "shown"),
    [
        (f'<i class="katex-mathml">{POWER}</i><span class="katex-html">106</span>', "10⁶"),
        (f'<span style="display: none;">{POWER}</span><img alt="x">', "10⁶"),
        ('<script type="math/tex">x=2</script>', "x=2"),
        ("<math><msqrt><msubsup><mi>x</mi><mn>1</mn><mn>2</mn></msubsup></msqrt></math>", "√(x₁²)"),
        ("<math><mfrac><mrow>a<mo>+</mo>1</mrow><mn>2</mn></mfrac></math>", "(a+1)/2"),
        ("<math><mn>3</mn><mfrac><mn>1</mn><mn>2</mn></mfrac></math>", "3 1/2"),
        ('<style>p{}.c1{vertical-align:super}</style>10<span class="c0 c1">6</span>', "10⁶"),
        ('<span style="vertical-align:baseline;font-family:Superb">2024</span>', "2024"),
        ("<s>40</s>30 <ins>new</ins><del>old</del>,", "40 30 new old,"),
        ('<img class="emoji" alt="❤"><span class="sr-only">Opens a tab</span>', "❤"),
        ('<span class="wow" style="visibility: hidden">b</span> <button>c</button>', "b c"),
        ("<del>$20</del><ins>$15</ins> colo<s>u</s>r", "$20 $15 colour"),
        ('<i class="MathJax_Preview">x</i><script type="math/tex">x</script>', "x"),
        ('b<img style="display:block"> <i class="sr-only md:not-sr-only">c</i>', "b c"),
        ("<svg><desc>No</desc><text>b</text><text>cde</text></svg>", "b cde"),
        (f"<x-y>c<template shadowrootmode=open>{SHADOW}</template></x-y>", "b c"),
        ('<i style="-webkit-backface-visibility: hidden">b</i>', "b"),
        ('<i style="visibility:hidden"><b style="visibility:visible">b</b></i>', "b"),
        ('<i style="visibility:hidden">b</i>c', "c"),
        (
            "rain<sup>a</sup> Lee<sup>b,c</sup> 1<sup>o</sup> x<sup>1,2</sup>",
            "rainª Lee^b,c 1º x¹,²",
        ),
    ],
    ids=range(20),
)
def test_a_sentence_has_what_a_visitor_sees(tmp_path, inner, shown):
    assert texts(save(tmp_path / "a.html", f"<p>a {inner} z</p>")) == [f"a {shown} z"]


def test_a_page_that_a_script_would_fill_gives_what_it_has_for_other_visitors(tmp_path):
    plain = f"<noscript><p>{LEFT}</p></noscript>"
    assert texts(save(tmp_path / "a.html", f"<p>Loading</p>{plain}")) == ["Loading", LEFT]
    assert texts(save(tmp_path / "a.html", f"<p>We stayed home.</p>{plain}")) == ["We stayed home."]


def test_a_question_on_a_button_and_the_note_of_a_book_are_prose(tmp_path):
    page = f'<button>Why?</button><aside epub:type="footnote">{LEFT}</aside>'
    page += '<p><b style="display:block">One</b>Two'
    assert texts(save(tmp_path / "a.html", page)) == ["Why?", LEFT, "One", "Two"]

"""Web pages, of which only the article is parsed."""

import codecs
import html
import re
import warnings
from pathlib import Path
from typing import cast

import turbohtml
from turbohtml import Element

from ...core.document import Document
from ...text.sentences import holds_sentence
from ..sizes import MAX_MARKUP_BYTES, check_size
from .flow import Flow
from .pieces import document_of, numeral

_FURNITURE = """nav, footer, dialog, [role=navigation], [role=contentinfo], [role$=dialog],
    :is(aside, [role=complementary], .sidebar, #sidebar, div[id*=cookie i], div[class*=cookie i]
    ):not(html, body, article, article *, main *, :has(h1))"""
_MAIN = "main, [role=main]"
_NOTES = r"""[class*=footnote], [class*=admonition], [role=note], [role^=doc-][role*=note],
    [epub\:type*=note]"""
_FEW_LINKS = 10  # with fewer, the page is a plain document, such as a letter or a chapter
_NUMERALS = {"a": "lowerLetter", "A": "upperLetter", "i": "lowerRoman", "I": "upperRoman"}
_CDATA = re.compile(rb"<!\[CDATA\[(.*?)(?:\]\]>|\Z)", re.DOTALL)
_EMPTY_TAG = re.compile(rb"<(?!br\b)(\w++)([^<>]*)/>")


def read_html(path: Path, encoding: str) -> Document:
    check_size(path, MAX_MARKUP_BYTES)
    root = _tree(path, encoding)
    plain, flow = "".join(part.text for part in root.select("noscript")), Flow(root)
    if "</p>" in plain and not any(holds_sentence(piece.text) for piece in flow.pieces):
        # Only its script would show the prose.
        root = turbohtml.parse(root.html + plain).select("html")[0]
        flow = Flow(root)
    document_of(flow.pieces, path)  # one that is too long is refused before the slower steps
    lost = []
    for piece, is_article in zip(flow.pieces, _article(root, flow), strict=True):
        if piece.kind and not is_article:
            piece.kind = None
            if holds_sentence(piece.text):
                lost.append(piece.text)
    for start, number in _list_numbers(root, flow).items():
        if flow.pieces[start].kind:  # menus and comments are often lists whose numbers are hidden
            flow.pieces[start].text = f"{number}. {flow.pieces[start].text}"
    if lost:
        found = f"{len(lost)} passages with sentences, such as {lost[0][:40]!r}"
        warnings.warn(f"{path}: {found}, lie outside its article and are not parsed.", stacklevel=2)
    return document_of(flow.pieces, path)


def _tree(path: Path, encoding: str) -> Element:
    data = path.read_bytes()
    if path.suffix.lower() == ".xhtml":  # the two things that XML has and HTML reads otherwise
        data = _CDATA.sub(lambda m: html.escape(m[1].decode("latin-1")).encode("latin-1"), data)
        data = _EMPTY_TAG.sub(rb"<\1\2></\1>", data)
    # Scrapers save a page as UTF-8, and leave in it the encoding that it once declared.
    text = data.decode(errors="replace")
    is_utf8 = len(text) - len(text.encode("ascii", "ignore")) > 2 * text.count("\ufffd")
    label = None if encoding == "utf-8" and not is_utf8 else codecs.lookup(encoding).name
    try:
        root = turbohtml.parse(data, encoding=label, detect_encoding=True, scripting=True).root
    except LookupError:  # a name that only Python has
        root = turbohtml.parse(data.decode(encoding, "replace"), scripting=True).root
    assert root is not None
    if "\ufffd".encode() not in data and (unknown := root.text.count("\ufffd")):
        advice = "If it has another, name that with --encoding."
        warnings.warn(
            f"{path}: {unknown} characters are not in its encoding. {advice}", stacklevel=2
        )
    return root


def _list_numbers(root: Element, flow: Flow) -> dict[int, str]:
    """The number that a browser draws before a piece, by the piece's place."""

    def given(element: Element, name: str, default: int) -> int:
        found = re.match(r"\s*-?[0-9]{1,9}", element.attr(name) or "")
        return int(found[0]) if found else default

    numbers = dict[object, str]()
    for listing in root.select("ol:not([style*=list-style i][style*=none i])"):
        items = [node for node in listing.children if getattr(node, "tag", "") == "li"]
        step = -1 if listing.matches("[reversed]") else 1
        count = given(listing, "start", len(items) if step < 0 else 1) - step
        for item in items:
            count = given(cast(Element, item), "value", count + step)
            numbers[item] = numeral(count, _NUMERALS.get(listing.attr("type") or "", ""))
    items_of = enumerate(owner.closest("li") for owner in flow.owners) if numbers else ()
    return {start: numbers.pop(item) for start, item in items_of if item in numbers}


def _article(root: Element, flow: Flow) -> list[bool]:
    """For each piece, whether it is part of the article."""
    marks = {e: s for s in (_FURNITURE, _NOTES, _MAIN) for e in root.select(s)}
    places: dict[object, str] = {}
    for element in root.iter_elements():
        places[element] = marks.get(element, places.get(element.parent, ""))
    kinds = [places.get(owner) for owner in flow.owners]
    if len(root.select("a[href]")) < _FEW_LINKS:
        return [kind != _FURNITURE for kind in kinds]
    long, short = _extracted(root, [piece.text for piece in flow.pieces])
    # An unclosed menu can hold the whole article.
    sure = [n for n in long if kinds[n] != _FURNITURE] or long
    # The library passes over leads, lists and notes. So all counts from the title to its last find.
    first, last = (sure[0], sure[-1]) if sure else (0, len(kinds))
    while (
        sure and last + 1 < len(kinds) and _is_beside(flow.owners[sure[-1]], flow.owners[last + 1])
    ):
        last += 1
    title = max((n for n, piece in enumerate(flow.pieces[:last]) if piece.level == 1), default=last)
    found = short.union(range(min(first, title), last + 1))
    kept = {
        n for n, kind in enumerate(kinds) if kind == _NOTES or (n in found and kind != _FURNITURE)
    }
    kept.update(sure)
    return [n in kept for n in range(len(kinds))]


def _is_beside(paragraph: Element, other: Element) -> bool:
    """Whether it goes on in the same element, as a closing list or figure does."""
    outer = other.closest("ul, ol, dl, figure, table, blockquote, p, h2, h3, h4, h5, h6")
    return outer is not None and outer.parent == paragraph.parent


def _extracted(root: Element, texts: list[str]) -> tuple[list[int], set[int]]:
    """Which of the long texts, and which of the short, trafilatura takes for the article's."""
    with warnings.catch_warnings(action="ignore"):  # about proxies, for a downloader that we skip
        import trafilatura

    article = trafilatura.extract(root.html, include_comments=False) or ""
    lines = {"".join(line.split()) for line in re.split(r"\n(?:- )?|\|", article)}
    whole, texts = "".join(article.split()), ["".join(text.split()) for text in texts]
    # It parts and joins paragraphs otherwise than we do, so a text is known by its two ends.
    stretches = {whole[start : start + 20] for start in range(0, len(whole), 10)}

    def is_found(end: str) -> bool:
        return any(end[start : start + 20] in stretches for start in range(10))

    long = [
        n for n, x in enumerate(texts) if len(x) >= 29 and is_found(x[:29]) and is_found(x[-29:])
    ]
    return long, {n for n, text in enumerate(texts) if text in lines}

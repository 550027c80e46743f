"""The text of an HTML page, as a browser shows it."""

import re
import warnings
from collections.abc import Iterator
from pathlib import Path

import regex
from lxml import etree

from ...core.document import Document
from ...text.blocks import HEADING, ITEM, PARAGRAPH
from ...text.words import BLANK_LINE
from ..lines import BOM, read_lines
from ..sizes import MAX_MARKUP_BYTES, check_size
from .pieces import Piece, document_of

_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_BLOCKS = {
    *_HEADINGS, "address", "article", "aside", "blockquote", "body", "caption", "center", "dd",
    "details", "dialog", "div", "dl", "dt", "fieldset", "figcaption", "figure", "footer", "form",
    "header", "hgroup", "hr", "legend", "li", "main", "menu", "nav", "ol", "p", "pre", "section",
    "summary", "table", "td", "th", "tr", "ul",
}  # fmt: skip
_UNSEEN = {
    "annotation", "audio", "canvas", "datalist", "iframe", "noembed", "noframes", "rp",
    "rt", "script", "select", "style", "svg", "template", "title", "video", "xml",
}  # fmt: skip
_HIDING_STYLE = re.compile(r"display\s*:\s*none", re.IGNORECASE)
_FURNITURE = {"nav", "footer", "navigation", "contentinfo"}  # tags, and their roles
_CONTROLS = ("button", "input", "noscript", "select", "textarea")
# A cell that holds a sentence. Thai has no full stops, so a long one counts too.
_PROSE = regex.compile(r"(?=.{20}).*\p{Sentence_Terminal}(?![a-zA-Z\d])|.{200}")
_SPACE = re.compile(r"[ \t\r\n\f]+")


def read_html(path: Path, encoding: str) -> Document:
    check_size(path, MAX_MARKUP_BYTES)
    return document_of(pieces_of("".join(read_lines(path, encoding)), path), path)


def pieces_of(page: str, path: Path) -> Iterator[Piece]:
    parser = etree.HTMLParser(encoding="utf-8", huge_tree=True, remove_comments=True)
    # Browsers show what follows these tags too.
    page = re.sub(r"(?i)</(?:body|html)\s*>", "", page.removeprefix(BOM))
    root = etree.fromstring(page.encode(), parser)
    if fatal := parser.error_log.filter_from_fatals():
        raise ValueError(f"{path}, line {fatal[0].line}: {fatal[0].message.partition(',')[0]}.")
    if root is not None:
        yield from _blocks_in(root, path)


def _blocks_in(root: etree._Element, path: Path) -> Iterator[Piece]:
    texts: list[str] = []
    kinds: list[tuple[str | None, int | None]] = [(PARAGRAPH, None)]  # of each open block
    wordy: list[str] = []  # the cells of tables that hold sentences
    for event, element, text in _walk(root):
        tag = element.tag
        if event == "text":
            texts.append(text)
        elif tag in _BLOCKS or _is_worded_control(element):
            if own := _tidied("".join(texts)):
                yield from (Piece(part.strip(), *kinds[-1]) for part in BLANK_LINE.split(own))
            texts = []
            if event == "whole":
                yield Piece(text, None)
                if tag == "table" and kinds[-1][0]:
                    wordy += filter(_PROSE.match, re.split("[\t\n]", text))
            elif event == "end":
                kinds.pop()
            elif not kinds[-1][0] or tag in _CONTROLS or {tag, element.get("role")} & _FURNITURE:
                kinds.append((None, None))
            elif tag in _HEADINGS:
                kinds.append((HEADING, int(tag[1])))
            else:
                kinds.append((ITEM, None) if tag == "li" else kinds[-1])
    if wordy:
        found = f"{len(wordy)} cells hold sentences, such as {wordy[0][:40]!r}"
        warnings.warn(f"{path}: its tables are not parsed, though {found}.", stacklevel=2)


def _walk(root: etree._Element) -> Iterator[tuple[str, etree._Element, str]]:
    """Each element's start and end, and the text between. Code and tables come whole."""
    walker = etree.iterwalk(root, events=("start", "end"))
    skipped = None
    for event, element in walker:
        if element.tag in _CONTROLS and not _is_hidden(element):
            yield "text", element, " "
        if event == "end":
            if element is not skipped:
                yield "end", element, ""
            if element is not root:
                yield "text", element, _SPACE.sub(" ", element.tail or "")
        elif element.tag in _UNSEEN or _is_hidden(element):
            walker.skip_subtree()
            skipped = element
        elif element.tag == "pre" or _is_data_table(element):
            walker.skip_subtree()
            skipped = element
            yield "whole", element, _code(element) if element.tag == "pre" else _table(element)
        else:
            yield "start", element, ""
            own = "\n" if element.tag == "br" else _SPACE.sub(" ", element.text or "")
            yield "text", element, own


def _is_hidden(element: etree._Element) -> bool:
    # Some pages hide their whole body until a script has run.
    return element.tag not in ("html", "body") and (
        element.get("hidden") not in (None, "until-found")
        or (element.tag == "dialog" and element.get("open") is None)
        or bool(_HIDING_STYLE.search(element.get("style", "")))
    )


def _is_worded_control(element: etree._Element) -> bool:
    """A button that is all of a heading, as in a list of questions that unfold, is that heading."""
    if element.tag not in _CONTROLS or not (text := _text_of(element)):
        return False
    return element.getparent().tag not in _HEADINGS or _text_of(element.getparent()) != text


def _is_data_table(table: etree._Element) -> bool:
    """Emails, old pages and Word files use tables to lay out their prose."""
    if table.tag != "table" or table.get("role") in ("presentation", "none"):
        return False
    if next(table.iterdescendants("table", *_HEADINGS), None) is not None:
        return False
    if all(len(row) < 2 for row in table.iter("tr")):
        return False
    if next(table.iterdescendants("th", "pre"), None) is not None:
        return True
    rows = [cells for row in table.iter("tr") if (cells := list(filter(None, map(_text_of, row))))]
    if all(len(row) == 1 for row in rows):  # beside pictures or empty cells
        return False
    are_prose = [bool(_PROSE.match(cell)) for row in rows for cell in row]
    return not (any(are_prose) if len(rows) == 1 else all(are_prose))


def _code(element: etree._Element) -> str:
    for line_break in element.iter("br"):
        line_break.text = "\n"
    return "".join(element.itertext()).strip("\r\n")


def _table(table: etree._Element) -> str:
    """A line for each row, with tabs between its cells."""
    rows = (row if row.tag == "tr" else [row] for row in table.iter("caption", "tr"))
    return "\n".join("\t".join(map(_text_of, row)) for row in rows)


def _text_of(element: etree._Element) -> str:
    texts = (text or " " * (part.tag in _BLOCKS) for _, part, text in _walk(element))
    return " ".join("".join(texts).split())


def _tidied(text: str) -> str:
    return re.sub(r" ?\n ?", "\n", re.sub(r" {2,}", " ", text)).strip()

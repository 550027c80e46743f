"""Word's `.docx` files, by way of HTML.

The converters that were tried (mammoth, docx2python, office-oxide and undoc) each drop the text of
some elements, and none gives the numbers that Word shows. Here an unknown element keeps its text.
"""

import html
import posixpath
import warnings
from functools import cache
from pathlib import Path
from zipfile import ZipFile

import turbohtml
from lxml import etree

from ...core.document import Document
from ..sizes import MAX_MARKUP_BYTES, check_archive, read_as
from .flow import Flow
from .pieces import document_of
from .word_styles import Styles, attribute, is_on, value

_UNSEEN = {"del", "moveFrom", "rt", "pPr", "rPr", "sectPr", "instrText", "sdtPr", "docParts"}
# What goes before and after an element's text.
_AROUND = {
    **{name: (f"<{name}>", f"</{name}>") for name in ("tr", "sup", "sub")},
    **dict.fromkeys(("br", "cr"), ("<br>", "")),
    **dict.fromkeys(("tab", "ptab", "oMath"), (" ", "")),
    "tbl": ("<table>", "</table>"),
    "tc": ("<td>", "</td>"),
    "noBreakHyphen": ("-", ""),
    "oMathPara": ("<pre><code>", "</code></pre>"),
    "num": ("(", ")/"),
    **dict.fromkeys(("f", "den", "d"), ("(", ")")),
    "rad": ("√(", ")"),
    "fName": ("", " "),
    **dict.fromkeys(("hdr", "ftr"), ("<pre><code>", "</code></pre>")),
}
_SHIFTS = {"superscript": ("<sup>", "</sup>"), "subscript": ("<sub>", "</sub>")}
# Old fonts have these in the places of other characters.
_SYMBOLS = {
    "Symbol": str.maketrans(
        "abcdefghiklmnopqrstuwxyzDFGLPQSWXY£³´»¹®¬¥·",
        "αβχδεφγηικλμνοπθρστυωξψζΔΦΓΛΠΘΣΩΞΨ≤≥×≈≠→←∞•",
    ),
    "Wingdings": str.maketrans("àßèçJLü¨oþý", "→←→←☺☹✓☐☐☑☒"),
}
_AFTER_THE_BODY = ("diagramData", "footnotes", "endnotes", "header", "footer")


def read_word(path: Path, encoding: str) -> Document:
    check_archive(path, "a Word document", MAX_MARKUP_BYTES)
    with read_as(path, "a Word document"), ZipFile(path) as archive:
        page = _Converter(archive, path).page().replace("</code></pre><pre><code>", "\n")
    return document_of(Flow(turbohtml.parse_fragment(page)).pieces, path)


class _Converter:
    def __init__(self, archive: ZipFile, path: Path) -> None:
        self._archive, self._path = archive, path
        self._body = dict(self._related("").values())["officeDocument"]
        self._parts = self._related(self._body)
        named = dict(self._parts.values())
        self._styles = Styles(*(self._tree(named.get(kind)) for kind in ("styles", "numbering")))
        self._boxes, self._carried = list[etree._Element](), ""
        self._embedded = cache(self._embed)

    def page(self) -> str:
        parts = self._parts.values()
        others = [name for wanted in _AFTER_THE_BODY for kind, name in parts if kind == wanted]
        pages = (self._html(self._tree(name)) for name in dict.fromkeys([self._body, *others]))
        return "".join(dict.fromkeys(pages)) + self._carried  # sections repeat their headers

    def _tree(self, name: str | None) -> etree._Element:
        if name not in self._archive.NameToInfo:
            return etree.Element("absent")
        return etree.fromstring(self._archive.read(name), etree.XMLParser(remove_comments=True))

    def _related(self, part: str) -> dict[str, tuple[str, str]]:
        """The kind and the name of each part that this one points to, by its id."""
        folder, name = posixpath.split(part)
        return {
            link.get("Id"): (
                posixpath.basename(link.get("Type")),
                posixpath.normpath(posixpath.join("/", folder, link.get("Target"))).lstrip("/"),
            )
            for link in self._tree(posixpath.join(folder, "_rels", f"{name}.rels"))
        }

    def _html(self, element: etree._Element, style: str | None = None) -> str:
        """`style` is that of the paragraph around it."""
        tag = str(element.tag).rpartition("}")[2]
        before, after = _AROUND.get(tag, ("", ""))
        if tag in _UNSEEN:
            return ""
        if tag == "t":
            return html.escape(element.text or "")
        if tag == "p":
            return self._paragraph(element)
        if tag == "txbxContent":  # it floats beside its paragraph, and must not cut a sentence
            self._boxes += element
            return ""
        if tag == "AlternateContent":  # the same thing, for new programs and for old
            worded = (branch for branch in element if branch.find(".//{*}t") is not None)
            return self._html(next(worded, element[-1]), style)
        if tag == "altChunk":
            return self._embedded(self._parts[attribute(element, "id") or ""][1])
        if tag == "sym":
            letter = chr(int(attribute(element, "char") or "20", 16) & ~0xF000)
            return html.escape(letter.translate(_SYMBOLS.get(attribute(element, "font") or "", {})))
        if tag == "naryPr":
            return html.escape(value(element.find("{*}chr")) or "∫")
        if tag == "r":
            if is_on(self._styles.of_run(element, style, "vanish")):
                return ""
            shift = value(self._styles.of_run(element, style, "vertAlign"))
            before, after = _SHIFTS.get(shift or "", ("", ""))
        inner = "".join([self._html(child, style) for child in element])
        return before + inner + after

    def _paragraph(self, paragraph: etree._Element) -> str:
        style = value(paragraph.find("{*}pPr/{*}pStyle"))
        text, self._carried = self._carried, ""
        text += "".join([self._html(child, style) for child in paragraph])
        # Without its mark, a paragraph runs on into the next.
        mark = (
            paragraph.find("{*}pPr/{*}rPr/{*}" + name) for name in ("del", "moveFrom", "vanish")
        )
        if any(map(is_on, mark)) and getattr(paragraph.getnext(), "tag", "") == paragraph.tag:
            self._carried = text
            return ""
        number = self._styles.number(paragraph, style)
        tag = self._styles.tag(paragraph, style) or ("div" if number is None else "li")
        # Word parts one raised number into several runs at will.
        text = text.replace("</sup><sup>", "")
        text = f"{html.escape(number)} {text}" if number and text.strip() else text
        boxes, self._boxes = self._boxes, []
        own = f"<pre><code>{text}</code></pre>" if tag == "pre" else f"<{tag}>{text}</{tag}>"
        return (own if text else "") + "".join([self._html(box) for box in boxes])

    def _embed(self, name: str) -> str:
        if name.lower().endswith((".htm", ".html", ".xhtml")):
            return f"<div>{turbohtml.parse(self._archive.read(name)).select('body')[0].html}</div>"
        advice = "Open the file in Word and save it, which takes its text in."
        warnings.warn(f"{self._path}: the embedded {name} is left out. {advice}", stacklevel=2)
        return ""

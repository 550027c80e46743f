"""Word's `.docx` files, by way of HTML.

The converters that were tried (mammoth, docx2python, office-oxide and undoc) each drop the text of
some elements, and none gives the numbers that Word shows. Here an unknown element keeps its text.
"""

import html
import posixpath
import re
import warnings
from functools import cache
from pathlib import Path
from zipfile import ZipFile

import regex
import turbohtml
from lxml import etree

from ...core.document import Document
from ..sizes import MAX_MARKUP_BYTES, check_archive, read_as
from .flow import Flow
from .pieces import document_of
from .word_styles import Styles, attribute, in_font, is_on, symbol, value

_UNSEEN = {"del", "moveFrom", "rt", "pPr", "rPr", "sectPr", "sdtPr", "docParts"}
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
    **dict.fromkeys(("f", "den"), ("(", ")")),
    "deg": ("<sup>", "</sup>√("),
    "rad": ("", ")"),
    "fName": ("", " "),
    **dict.fromkeys(("hdr", "ftr"), ("<pre><code>", "</code></pre>")),
}
_SHIFTS = {"superscript": ("<sup>", "</sup>"), "subscript": ("<sub>", "</sub>")}
# The fields that have no stored result, since Word draws them: old furigana, and symbols.
_DRAWN = regex.compile(
    r"(?i)\s*(?:EQ\s+\\f\((?P<text>[^,;]*)[,;](?P<text>.*)\)|EQ .*[)○],(?P<text>.*)\)"
    r'|MACROBUTTON\s+(?!MT)\S+ (?P<text>.*)|SYMBOL (?P<code>\d{1,4}) \\f "(?P<font>[^"]*)")'
)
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
        self._fields = list[str]()  # for each open one, its instruction until its result starts
        self._baseline = 0.0
        self._embedded = cache(self._embed)

    def page(self) -> str:
        if (body := self._tree(self._body).find("{*}body")) is None:
            raise ValueError("it has no body")
        parts = self._parts.values()
        others = [name for wanted in _AFTER_THE_BODY for kind, name in parts if kind == wanted]
        pages = map(self._html, [body, *map(self._tree, dict.fromkeys(others))])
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

    def _html(
        self, element: etree._Element, style: str | None = None, font: str | None = None
    ) -> str:
        """`style` is that of the paragraph around it, and `font` that of the run."""
        tag = str(element.tag).rpartition("}")[2]
        before, after = _AROUND.get(tag, ("", ""))
        if tag in _UNSEEN:
            return ""
        if tag == "t":
            return "" if any(self._fields) else html.escape(in_font(element.text or "", font))
        if tag == "r":
            return self._run(element, style)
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
            code = int(attribute(element, "char") or "20", 16)
            return html.escape(symbol(attribute(element, "font") or "", code))
        if tag in ("fldChar", "instrText"):
            return html.escape(self._field(element))
        if tag == "e" and getattr(element.getprevious(), "tag", "") == element.tag:
            before = ","
        if tag == "d":
            signs = (value(element.find("{*}dPr/{*}" + name)) for name in ("begChr", "endChr"))
            before, after = (
                html.escape(x if y is None else y) for x, y in zip("()", signs, strict=True)
            )
        if tag == "rad" and element.find("{*}deg") is None:
            before = "√("
        if tag == "acc":
            after = html.escape(value(element.find("{*}accPr/{*}chr")) or "\u0302")
        if tag == "textpath" and element.get("string"):  # WordArt
            before, after = f"<div>{html.escape(element.get('string'))}", "</div>"
        if tag == "OLEObject":
            message = f"{self._path}: its embedded objects, such as old equations, are left out."
            warnings.warn(message, stacklevel=1)
        if tag == "naryPr":
            return html.escape(value(element.find("{*}chr")) or "∫")
        return before + "".join([self._html(child, style) for child in element]) + after

    def _run(self, run: etree._Element, style: str | None) -> str:
        properties = self._styles.of_run(run, style)
        if is_on(properties.get("vanish")):
            for mark in run.iterfind("{*}fldChar"):  # a field may end in hidden text
                self._field(mark)
            return ""
        fonts, shift = properties.get("rFonts"), value(properties.get("vertAlign"))
        font = None
        if fonts is not None and not attribute(fonts, "asciiTheme"):
            font = attribute(fonts, "ascii")
        # An exponent may also be only moved up, by two points or more.
        if abs(rise := _height(properties.get("position")) - self._baseline) >= 4 and not shift:
            shift = "superscript" if rise > 0 else "subscript"
        before, after = _SHIFTS.get(shift or "", ("", ""))
        text = before + "".join([self._html(child, style, font) for child in run]) + after
        return f"<s>{text}</s>" if is_on(run.find("{*}rPr/{*}strike")) else text

    def _field(self, element: etree._Element) -> str:
        kind = attribute(element, "fldCharType")
        if kind == "begin":
            self._fields.append(" ")
            choices = element.findall(".//{*}listEntry")
            chosen = choices[int(value(element.find(".//{*}result")) or 0) :]
            if (box := element.find(".//{*}checkBox")) is not None:
                state = box.find("{*}checked")
                return "☐☒"[is_on(box.find("{*}default") if state is None else state)]
            return (value(chosen[0]) or "") if chosen else ""
        if self._fields and kind != "end":
            self._fields[-1] = "" if kind else self._fields[-1] + (element.text or "")
        elif self._fields and (drawn := _DRAWN.match(self._fields.pop())):
            return (
                symbol(drawn["font"], int(drawn["code"]))
                if drawn["code"]
                else "/".join(drawn.captures("text"))
            )
        return ""

    def _paragraph(self, paragraph: etree._Element) -> str:
        style = value(paragraph.find("{*}pPr/{*}pStyle"))
        text, self._carried = self._carried, ""
        # Converters from PDF move whole lines, so heights count from the first run of some length.
        runs = paragraph.iterfind("{*}r")
        first = max(runs, key=lambda run: len(run.findtext("{*}t") or "") > 5, default=paragraph)
        self._baseline = _height(self._styles.of_run(first, style).get("position"))
        text += "".join([self._html(child, style) for child in paragraph])
        self._fields.clear()  # one that is never closed must not hide the rest
        # Without its mark, a paragraph runs on into the next. A hidden mark also ends a heading.
        marks = ("del", "moveFrom", *(() if text else ("vanish",)))
        is_gone = any(is_on(paragraph.find("{*}pPr/{*}rPr/{*}" + name)) for name in marks)
        frame = paragraph.find("{*}pPr/{*}framePr")
        is_gone |= frame is not None and attribute(frame, "dropCap") in ("drop", "margin")
        if is_gone and (not text or getattr(paragraph.getnext(), "tag", "") == paragraph.tag):
            self._carried = text
            return ""
        number = self._styles.number(paragraph, style)
        tag = self._styles.tag(paragraph, style) or ("div" if number is None else "li")
        # Word parts one raised number into several runs at will.
        text = text.replace("</s><s>", "").replace("</sup><sup>", "")
        text = f"{html.escape(number)} {text}" if number else text
        boxes, self._boxes = self._boxes, []
        own = f"<pre><code>{text}</code></pre>" if tag == "code" else f"<{tag}>{text}</{tag}>"
        return (own if text else "") + "".join([self._html(box) for box in boxes])

    def _embed(self, name: str) -> str:
        if name.lower().endswith((".htm", ".html", ".xhtml")):
            return f"<div>{turbohtml.parse(self._archive.read(name)).select('body')[0].html}</div>"
        advice = "Open the file in Word and save it, which takes its text in."
        warnings.warn(f"{self._path}: the embedded {name} is left out. {advice}", stacklevel=2)
        return ""


def _height(position: etree._Element | None) -> float:
    """In half points."""
    found = re.fullmatch(r"(-?\d+(?:\.\d+)?)(pt)?", value(position) or "")
    return float(found[1]) * (2 if found[2] else 1) if found else 0

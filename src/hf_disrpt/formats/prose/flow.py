"""The text of an HTML tree, as a browser shows it."""

import re
from itertools import chain
from typing import NamedTuple

from turbohtml import Element, Text

from ...text.blocks import HEADING, ITEM, PARAGRAPH
from ...text.sentences import holds_sentence, reads_as_prose
from ...text.words import BLANK_LINE, is_visible
from .pieces import APART, Piece, shifted

_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
BLOCK_TAGS = {
    *_HEADINGS, "address", "article", "aside", "blockquote", "body", "caption", "center", "dd",
    "details", "dialog", "div", "dl", "dt", "fieldset", "figcaption", "figure", "footer", "form",
    "header", "hgroup", "hr", "legend", "li", "main", "menu", "nav", "ol", "p", "pre", "section",
    "summary", "table", "td", "th", "tr", "ul",
}  # fmt: skip
_CONTROLS = ("button", "input", "select", "textarea")
_HIDDEN = (
    '[hidden]:not([hidden=until-found]), [style*="display:none" i], [style*="display: none" i], '
    ':is([style*="visibility:hidden" i], [style*="visibility: hidden" i])'
    ':not([style*=backface i], :has([style*="visibility:visible"], [style*="visibility: visible"]))'
)
_UNSEEN = (
    "annotation, audio, canvas, datalist, iframe, noembed, noframes, noscript, option, rp, rt, "
    'script:not([type^="math/tex"]), style, template, title, video, dialog:not([open]), '
    "svg:not(:has(text, foreignObject)), svg :is(defs, desc, metadata), "
    ".headerlink[title], .screen-reader-text, .sr-only:not([class*=not-sr-only]), "
    ".katex-mathml + .katex-html, [class*=MathJax] + script, "  # the same formula again
    # Some pages hide all that they have until a script has run.
    f':is({_HIDDEN}):not(body, :has(main), :has(> math), .wow, [id^="S:"])'
)
_BLOCKS = ':is([style*="display:block" i], [style*="display: block" i]):not(img, br)'
_SHIFTS = {
    "sup": "sup, msup > :nth-child(2), msubsup > :nth-child(3)",
    "sub": "sub, :is(msub, msubsup) > :nth-child(2)",
}
_ALIGNED = re.compile(r"(?i)vertical-align:\s*(su[bp])")
_CLASS_RULE = re.compile(r"(?:^|(?<=\}))\s*\.([\w-]+)\s*\{([^{}]*)")
_APART = "\0"  # parts two words, but no word from its punctuation; a parsed page has no NUL
_IN_A_WORD = re.compile(r"(?<=[^\W\d])\0([^\W\d]{1,2})\0")
_BETWEEN_WORDS = re.compile(r"(?<=[\w%.,!?])\0+(?=[\w$£€])")
# What goes before and after an element's text.
_AROUND = {
    "del, s, strike, mfrac, svg text": (_APART, _APART),
    "msqrt": ("√(", ")"),
    "mroot > :nth-child(2)": ("^(1/", ")"),
    "mfrac > :nth-child(2)": ("/", ""),
    "mfrac > :nth-child(2):has(mo)": ("/(", ")"),
    "mfrac > :first-child:has(mo)": ("(", ")"),
}
_MAX_DEPTH = 6  # so that lists that are never closed do not run off the page
_SPACE = re.compile(r"[ \t\r\n\f]+")


class _Place(NamedTuple):
    owner: Element
    kind: str | None = PARAGRAPH
    level: int | None = None
    is_in_table: bool = False
    is_wordy: bool = False  # in a cell that holds a sentence
    is_typed: bool = False
    depth: int = 0  # how many list items it lies in


class Flow:
    """`pieces` has the text under an element, and `owners` the block element around each."""

    def __init__(self, root: Element) -> None:
        self.pieces, self.owners = list[Piece](), list[Element]()
        self._texts, self._gap = list[str](), APART
        self._shifts = _shifts(root)
        self._around = {e: both for own, both in _AROUND.items() for e in root.select(own)}
        self._blocks = set(root.select(_BLOCKS))
        self._read(root.remove(_UNSEEN), _Place(root))

    def _read(self, element: Element, place: _Place) -> None:
        """The parser nests no deeper than 512, as browsers do, so this can call itself."""
        tag, texts = element.tag, self._texts
        before, after = self._around.get(element, ("", ""))
        if is_block := tag in BLOCK_TAGS or element in self._blocks or _is_worded_control(element):
            self._close(place)
            if tag == "table":
                self._gap = APART
            elif place.is_in_table and tag == "tr":
                self._gap = APART if self._gap.startswith(APART) else "\n"
            elif (
                place.is_in_table and tag in ("td", "th") and element.matches(":not(:first-child)")
            ):
                self._gap += "\t"
            place = _within(element, place)
        elif tag == "br" or tag in _CONTROLS:
            texts.append("\n" if tag == "br" else " ")
        elif tag == "img" and element.matches("[class*=emoji], [class*=smiley]"):
            texts.append(element.attr("alt") or "")
        first = len(texts)
        texts.append(before)
        if shadow := element.shadow_root:
            shadow.remove(_UNSEEN)
        for node in element.flattened_children if shadow or tag == "slot" else element.children:
            if isinstance(node, Element):
                self._read(node, place)
            elif isinstance(node, Text):
                texts.append(node.data if place.is_typed else _SPACE.sub(" ", node.data))
        texts.append(after)
        if is_block:
            self._close(place)
            self._gap = APART if tag == "table" else self._gap
        elif element in self._shifts:
            texts[first:] = [
                shifted("".join(texts[first:]).replace(_APART, ""), self._shifts[element])
            ]

    def _close(self, place: _Place) -> None:
        text = _IN_A_WORD.sub(r"\1", "".join(self._texts))
        text = _BETWEEN_WORDS.sub(" ", text).replace(_APART, "")
        self._texts.clear()
        for part in filter(is_visible, BLANK_LINE.split(text)):
            if place.is_typed and not (place.kind and reads_as_prose(part)):
                piece = Piece(part.strip("\n"), None)
            else:
                tidy = re.sub(r" ?\n ?", "\n", re.sub(r" {2,}", " ", part)).strip()
                piece = Piece(tidy, place.kind, place.level)
            if place.is_in_table:
                piece.text, piece.gap = " ".join(piece.text.split()), self._gap or " "
                piece.kind = piece.kind if place.is_wordy else None
            elif piece.kind == ITEM:
                piece.lead = "  " * (min(place.depth, _MAX_DEPTH) - 1)
            self.pieces.append(piece)
            self.owners.append(place.owner)
            self._gap = ""


def _shifts(root: Element) -> dict[Element, str]:
    """The elements that are raised or lowered. Google Docs says so only in its style sheet."""
    rules = (rule for sheet in root.select("style") for rule in _CLASS_RULE.findall(sheet.text))
    styles = {name: style for name, style in rules if _ALIGNED.search(style)}
    found = {e: way for way, own in _SHIFTS.items() for e in root.select(own)}
    for element in root.select("span[class], [style*=vertical-align i]"):
        own = (styles.get(name, "") for name in (element.attr("class") or "").split())
        if aligned := _ALIGNED.search("".join([element.attr("style") or "", *own])):
            found[element] = aligned[1].lower()
    return found


def _within(element: Element, outer: _Place) -> _Place:
    tag, place = element.tag, outer._replace(owner=element)
    is_question = tag == "button" and element.text.rstrip().endswith("?")  # of a list that unfolds
    if (tag in _CONTROLS and not is_question) or (tag == "pre" and element.find("code")):
        place = place._replace(kind=None, level=None)
    if tag in _HEADINGS and place.kind:
        return place._replace(kind=HEADING, level=int(tag[1]))
    if tag == "li" and place.kind:
        return place._replace(kind=ITEM, level=None, depth=place.depth + 1)
    if tag in ("td", "th", "caption") and place.is_in_table:
        return place._replace(is_wordy=holds_sentence(element.to_text()))
    if tag == "table":
        return place._replace(is_in_table=_is_data_table(element))
    return place._replace(is_typed=True) if tag == "pre" else place


def _is_worded_control(element: Element) -> bool:
    """A button that is all of a heading, as in a list of questions that unfold, is that heading."""
    if element.tag not in _CONTROLS or not is_visible(element.text):
        return False
    if element.matches("p > button") and len(element.text.split()) < 3:
        return not is_visible(getattr(element.next_sibling, "text", ""))  # or it cuts a sentence
    others = chain(element.previous_siblings, element.next_siblings)
    is_in_heading = getattr(element.parent, "tag", "") in _HEADINGS
    return not is_in_heading or any(is_visible(node.text) for node in others)


def _is_data_table(table: Element) -> bool:
    """Emails, old pages and Word files use tables to lay out their prose."""
    if table.attr("role") in ("presentation", "none") or table.find(["table", *_HEADINGS]):
        return False
    rows = [[cell.text for cell in row.find_all(["td", "th"])] for row in table.find_all("tr")]
    if table.find(["th", "pre"]):
        return any(len(row) > 1 for row in rows)
    if len(rows) == 1 and any(map(holds_sentence, rows[0])):
        return False
    return any(sum(map(is_visible, row)) > 1 for row in rows)  # not beside pictures or empty cells

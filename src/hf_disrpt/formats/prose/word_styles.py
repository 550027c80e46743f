"""What a Word paragraph or run inherits from its styles, and the number that goes before it."""

import re
from collections import defaultdict
from functools import cache

from lxml.etree import _Element as Element

from .pieces import numeral

_HEADING = re.compile(r"heading (\d)|title")
_UNPARSED = re.compile(r"toc \d|table of figures|code|code block|source code|macro")

# Word stores some characters by their place in an old font. These are from 32 to 126, and from 161.
_SYMBOL = (
    " !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_"
    "�αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±"
    "″≥×∝∂•÷≠≡≈…��↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇���∏√⋅¬∧∨⇔⇐⇑⇒⇓◊〈���∑"
)
_FONTS = {
    "Symbol": dict(zip([*range(32, 127), *range(161, 230)], _SYMBOL, strict=True)),
    "Wingdings": dict(zip(map(ord, "àßèçJLüû¨oþý"), "→←→←☺☹✓✗☐☐☑☒", strict=True)),
    "Wingdings 2": dict(zip(map(ord, "POR£"), "✓✗☑☐", strict=True)),
}


def attribute(element: Element, name: str) -> str | None:
    """In any namespace, since Strict files have their own."""
    return next((own for key, own in element.items() if key.endswith("}" + name)), None)


def value(element: Element | None) -> str | None:
    return None if element is None else attribute(element, "val")


def is_on(switch: Element | None) -> bool:
    return switch is not None and value(switch) not in ("0", "false", "off")


def _by(name: str, root: Element, path: str) -> dict[str | None, Element]:
    return {attribute(element, name): element for element in root.iterfind("{*}" + path)}


def _first(path: str, *owners: Element | None) -> Element | None:
    path = "{*}" + path.replace("/", "/{*}")
    found = (owner.find(path) for owner in owners if owner is not None)
    return next((element for element in found if element is not None), None)


def _properties(*owners: Element) -> dict[str, Element]:
    """Of those that have one name, the first counts."""
    found = [element for owner in owners for element in owner.iterfind("{*}rPr/{*}*")]
    return {element.tag.rpartition("}")[2]: element for element in reversed(found)}


class Styles:
    def __init__(self, styles: Element, numbering: Element) -> None:
        self._styles = _by("styleId", styles, "style")
        self._lists = _by("numId", numbering, "num")
        self._kinds = _by("abstractNumId", numbering, "abstractNum")
        self._counts = defaultdict[Element, dict[int, int]](dict)  # for each level of a list
        self._restarted = set[Element]()
        self._chain = cache(self._based_on)
        self._inherited = cache(lambda style: _properties(*self._chain(style)))

    def _based_on(self, style: str | None) -> list[Element]:
        chain = list[Element]()
        while style in self._styles and len(chain) < 20:  # a damaged file's styles can loop
            chain.append(self._styles[style])
            style = value(_first("basedOn", chain[-1]))
        return chain

    def of_run(self, run: Element, style: str | None) -> dict[str, Element]:
        """Its properties by name, with those of its own style and of its paragraph's."""
        own = _properties(run)
        return self._inherited(style) | self._inherited(value(own.get("rStyle"))) | own

    def tag(self, paragraph: Element, style: str | None) -> str | None:
        """The HTML tag of a heading, or of code."""
        for owner in paragraph, *self._chain(style):
            name = (value(_first("name", owner)) or "").lower()
            if _UNPARSED.fullmatch(name):
                return "code"
            if "preformatted" in name:  # which pasted prose often is
                return "pre"
            if level := value(_first("pPr/outlineLvl", owner)):
                return None if level == "9" else f"h{min(6, int(level) + 1)}"
            if heading := _HEADING.fullmatch(name):
                return f"h{min(6, int(heading[1] or 1))}"
        return None

    def number(self, paragraph: Element, style: str | None) -> str | None:
        """Such as "Clause 2.", or "" for a bullet. Call it for each paragraph once, in order."""
        owners = paragraph, *self._chain(style)
        own = self._lists.get(value(_first("pPr/numPr/numId", *owners)))
        if own is None or (kind := self._kind_of(own)) is None:
            return None
        changes, plain = _by("ilvl", own, "lvlOverride"), _by("ilvl", kind, "lvl")
        linked = (n for n, lvl in plain.items() if style and value(_first("pStyle", lvl)) == style)
        depth = int(value(_first("pPr/numPr/ilvl", *owners)) or next(linked, None) or 0)

        def setting(level: int, name: str) -> str | None:
            changed = _first("lvl", changes.get(str(level)))
            return value(_first(name, changed, plain.get(str(level))))

        # Lists of one kind count together, unless one says that it starts anew.
        counts = self._counts[kind]
        restart = _first("startOverride", changes.get(str(depth)))
        if restart is not None and restart not in self._restarted:
            self._restarted.add(restart)
            counts.pop(depth, None)
        for level in range(min(depth, 8) + 1):
            if level not in counts:
                start = value(_first("startOverride", changes.get(str(level))))
                counts[level] = int(start or setting(level, "start") or 0)
            elif level == depth:
                counts[level] += 1
        for level in [n for n in counts if n > depth and setting(n, "lvlRestart") != "0"]:
            del counts[level]
        if setting(depth, "numFmt") == "bullet":
            return ""
        is_legal = is_on(_first("isLgl", plain.get(str(depth))))

        def written(place: re.Match[str]) -> str:
            level = int(place[1]) - 1
            return numeral(counts.get(level, 1), "" if is_legal else setting(level, "numFmt") or "")

        return re.sub(r"%(\d)", written, setting(depth, "lvlText") or "")

    def _kind_of(self, own: Element) -> Element | None:
        kind = self._kinds.get(value(_first("abstractNumId", own)))
        linked = _first("pPr/numPr/numId", *self._chain(value(_first("numStyleLink", kind))))
        return self._kinds.get(value(_first("abstractNumId", self._lists.get(value(linked)))), kind)


def in_font(text: str, font: str | None) -> str:
    """In the font Symbol, an m is a μ."""
    if font not in _FONTS:
        return text
    return re.sub("[!-~\uf020-\uf0ff]", lambda x: symbol(font, ord(x[0])), text)


def symbol(font: str, code: int) -> str:
    """One that is not known stays in the private range, so that it is taken for no letter."""
    if font in _FONTS or code >> 8 == 0xF0:
        return _FONTS.get(font, {}).get(code & 0xFF, chr(0xF000 | code & 0xFF))
    return chr(code)

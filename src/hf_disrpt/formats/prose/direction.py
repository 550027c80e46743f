"""The order in which one reads right-to-left text, from where a page has its letters.

PDFium's own order is often wrong there, as in what a browser prints.
"""

from bisect import bisect
from collections.abc import Callable
from itertools import groupby, pairwise
from typing import NamedTuple

import regex

RIGHT_TO_LEFT = regex.compile(r"[\p{Bidi_Class=R}\p{Bidi_Class=AL}]")
LEFT_TO_RIGHT = regex.compile(r"\p{Bidi_Class=L}")
SPACE = -1  # the place of a space that is only a gap

_ARABIC, _MARK = regex.compile(r"\p{Bidi_Class=AL}"), regex.compile(r"\p{Mn}")
# What runs against its line, in a string with R, L or the character itself for each glyph.
_IN_LATIN = r"R(?:[^L]*R)?"
_IN_ARABIC = r"(?:\d[^R]*?)?L(?:[^R]*[L\d])?|%?\d+(?:[.,:/٫٬]\d+)*"
_IN_HEBREW = _IN_ARABIC.replace("٫٬", "-") + r"\p{Sc}?"
_OPENING, _CLOSING = str.maketrans(")]", "(["), str.maketrans("([", ")]")
_BRACKET = regex.compile(r"(?P<opens>(?<!\S)[)\]](?=\w))|(?<=\w)[(\[](?!\w)")


class Box(NamedTuple):
    left: float
    right: float
    height: float
    size: float


class _Glyph(NamedTuple):
    box: Box
    places: list[int]  # of a ligature's letters, and of the marks on it


def reading_order(text: str, box_of: Callable[[int], Box]) -> tuple[str, list[int]]:
    """The text in that order, and where each of its characters was."""
    lines, height = list[list[_Glyph]](), 0.0
    for box, places in groupby(range(len(text)), box_of):
        glyph = _Glyph(box, list(places))
        is_letter = _is_letter(text, glyph)
        if not lines or (is_letter and abs(box.height - height) > 0.6 * box.size):
            lines.append([])
        lines[-1].append(glyph)
        height = box.height if is_letter else height
    texts, order = list[str](), list[int]()
    for line in lines:
        own = [place for glyph in line for place in glyph.places]
        if RIGHT_TO_LEFT.search(part := "".join(text[place] for place in own)):
            own = [SPACE, *_in_order(text, line, bool(_ARABIC.search(part))), SPACE]
            part = "".join(" " if place == SPACE else text[place] for place in own)
            # Programs differ on whether they store a bracket as it looks, or as it is meant.
            part = _BRACKET.sub(
                lambda x: x[0].translate(_OPENING if x["opens"] else _CLOSING), part
            )
        texts.append(part)
        order += own
    return "".join(texts), order


def _is_letter(text: str, glyph: _Glyph) -> bool:
    return not all(text[n].isspace() or _MARK.match(text[n]) for n in glyph.places)


def _in_order(text: str, line: list[_Glyph], is_arabic: bool) -> list[int]:
    letters = sorted((glyph for glyph in line if _is_letter(text, glyph)), key=_middle)
    for mark in (glyph for glyph in line if not _is_letter(text, glyph)):
        if not text[mark.places[0]].isspace():
            at = bisect(letters, middle := _middle(mark), key=_middle)
            base = min(letters[max(0, at - 1) : at + 1], key=lambda x: abs(_middle(x) - middle))
            base.places.extend(mark.places)
    # A space without a width is PDFium's guess.
    blanks = (glyph for glyph in line if text[glyph.places[0]] == " ")
    spaces = sorted(_middle(glyph) for glyph in blanks if glyph.box.right > glyph.box.left)
    glyphs = letters[:1]
    for left, right in pairwise(letters):
        is_apart = right.box.left - left.box.right > 0.2 * left.box.size
        if is_apart or bisect(spaces, left.box.right) < bisect(spaces, right.box.left):
            glyphs.append(_Glyph(left.box, [SPACE]))
        glyphs.append(right)
    firsts = (" " if glyph.places[0] == SPACE else text[glyph.places[0]] for glyph in glyphs)
    kinds = RIGHT_TO_LEFT.sub("R", LEFT_TO_RIGHT.sub("L", "".join(firsts)))
    pattern = _IN_LATIN
    # A line that such a letter opens may have a few long names in Latin letters.
    if kinds.count("R") * (3 if kinds.endswith("R") else 1) >= kinds.count("L"):
        glyphs, kinds, pattern = glyphs[::-1], kinds[::-1], _IN_ARABIC if is_arabic else _IN_HEBREW
    for run in regex.finditer(pattern, kinds):
        glyphs[run.start() : run.end()] = reversed(glyphs[run.start() : run.end()])
    return [place for glyph in glyphs for place in glyph.places]


def _middle(glyph: _Glyph) -> float:
    return (glyph.box.left + glyph.box.right) / 2

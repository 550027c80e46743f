"""The lines of a PDF's page, with their places and fonts."""

import ctypes
import math
import unicodedata
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import groupby, pairwise
from operator import attrgetter
from statistics import median
from typing import NamedTuple

import regex
from pypdfium2 import PdfDocument, PdfPage, raw

from ...text.words import is_visible
from .direction import RIGHT_TO_LEFT, Box, reading_order
from .pages import Line, Row
from .pieces import shifted

# PDFium puts this control code in the place of a hyphen and the line break after it.
_WORD = regex.compile(r"[^\s\x02]+\x02?|\x02")
_SLANTED = -1  # as a watermark is
_LONG = 200  # words, which no line of a web page has
_INITIAL, _MAX_INITIALS = regex.compile(r"[\p{Pi}\"„]?\p{Lu}['’]?"), 20  # on a page
_FIGURE = regex.compile(r"[\d−]")
_SPACED_OUT = regex.compile(r"(?=.*(?:\p{L} ){3}\p{L})[^ =+](?: [^ =+])+")
_ARABIC = regex.compile(r"[\p{Arabic}&&\p{L}]{2,}", regex.V1)
_LIGATURE = regex.compile("[\ufb00-\ufb06]")
# TeX draws an accent as a glyph of its own, which PDFium can put far from its letter.
_ACCENTS = {mark: unicodedata.normalize("NFKD", mark)[1] for mark in "´˜¯˘˙¨˚˝¸˛"}
_ACCENTS |= {"`": "\u0300", "ˆ": "\u0302", "ˇ": "\u030c"}
_ACCENT = regex.compile(rf"(\s?)([{''.join(_ACCENTS)}])( ?)")
_LATIN, _REACH = regex.compile("[A-Za-zı]"), 80  # characters on either side
_BOLD = regex.compile(rb"(?i)bold|black|-medi\b|cmbx")
_FIXED_WIDTH = regex.compile(rb"(?i)mono(?!type)|courier|consolas|menlo|cmtt")


class _Style(NamedTuple):
    size: float  # as it is drawn
    height: float
    turn: int  # quarter turns to the left
    font: bytes


class _Word(NamedTuple):
    found: regex.Match
    left: float
    right: float
    style: _Style


def flattened(pdf: PdfDocument, index: int) -> PdfPage:
    """A page whose text includes the answers in its form, and any boxes typed onto it."""
    page = pdf[index]
    if raw.FPDFPage_Flatten(page, raw.FLAT_NORMALDISPLAY) != raw.FLATTEN_SUCCESS:
        return page
    page.close()  # the change shows only once it is loaded again
    return pdf[index]


class TextLayer:
    """A page, turned so that most of its text is upright. Closing the page closes this."""

    def __init__(self, page: PdfPage, number: int) -> None:
        self._number, self._turn, self.text = number, 0, page.get_textpage()
        self._places: Sequence[int] = range(self.text.count_chars())  # in the order of reading
        sample = range(0, self.text.count_chars(), 1 + self.text.count_chars() // 200)
        real = (index for index in sample if not raw.FPDFText_IsGenerated(self.text, index))
        turns = Counter(self._style(index).turn for index in real)
        del turns[_SLANTED]
        self._turn = max(turns, key=turns.__getitem__, default=0)
        if page.get_rotation() != 90 * self._turn:  # PDFium orders the lines as they are shown
            page.set_rotation(90 * self._turn)
            self.text = page.get_textpage()
            self._places = range(self.text.count_chars())
        box = page.get_cropbox()
        self._bottom, self._top = sorted(
            self._upright(*corner).imag for corner in (box[:2], box[2:])
        )

    def rows(self) -> Iterator[Row]:
        # One at a time, since the text of a whole page can omit characters, and shift the rest.
        codes = map(partial(raw.FPDFText_GetUnicode, self.text), range(self.text.count_chars()))
        text = "".join(chr(code) if 0 < code <= 0x10FFFF else "\ufffd" for code in codes)
        if RIGHT_TO_LEFT.search(text):
            text, self._places = reading_order(self._with_ligatures_turned(text), self._box)
        text = self._with_accents(text)
        words = [self._word(own) for own in _WORD.finditer(text) if is_visible(own[0])]
        return map(self._cells, _with_strays(self._level_runs(_with_initials(words))))

    def _level_runs(self, words: Iterable[_Word]) -> Iterator[list[_Word]]:
        row, tallest = list[_Word](), _Style(0, 0, 0, b"")
        for word in words:
            # PDFium's own line breaks also fall at an exponent, or where the direction changes.
            step = abs(word.style.height - tallest.height) / max(word.style.size, tallest.size)
            if row and (
                word.style.turn != tallest.turn or (step > 0.6 and tallest.turn == self._turn)
            ):
                yield row
                row = []
            tallest = word.style if not row or word.style.size >= tallest.size else tallest
            row.append(word)
        if row:
            yield row

    def _cells(self, row: list[_Word]) -> Row:
        starts, reach, cells = [], -math.inf, defaultdict[int, list[_Word]](list)
        size = max(word.style.size for word in row)
        for word in sorted(row, key=attrgetter("left")):
            starts += [word.left] * (word.left - reach > 2 * size)
            reach = max(reach, word.right)
        for word in row:
            cells[bisect_right(starts, word.left)].append(word)
        return list(map(self._line, cells.values()))

    def _line(self, words: list[_Word]) -> Line:
        # A bullet or a footnote's mark has a font of its own, so the usual one counts.
        styles = sorted(word.style for word in words for _ in word.found[0][:5])
        size, height, turn, _ = styles[len(styles) // 2]

        def way(index: int) -> str:
            own = self._style(index)
            rise = (own.height - height) / size * (own.size < 0.9 * size)
            return "sup" if rise > 0.2 else "sub" if rise < -0.08 else ""

        def shown(word: regex.Match) -> str:
            runs = groupby(range(*word.span()), way)
            parts = (("".join(word.string[n] for n in run), own) for own, run in runs)
            return "".join(shifted(text, own) if own else text for text, own in parts)

        texts = [
            shown(w.found) if _FIGURE.search(w.found[0]) or w.style.size < size else w.found[0]
            for w in words
        ]
        spacing = self._letter_spacing(words)
        for number, (before, word) in enumerate(pairwise(words)):
            may_touch = spacing or word.style.size != before.style.size
            touches = may_touch and abs(word.left - before.right - spacing) < 0.2 * size
            texts[number] += "" if touches else " "
        fonts = [word.style.font for word in words if any(map(str.isalpha, word.found[0]))] or [b""]
        return Line(
            _cleaned("".join(texts)),
            left=min(word.left for word in words),
            right=max(word.right for word in words),
            height=height,
            size=size,
            page=self._number,
            margin=min(height - self._bottom, self._top - height),
            is_bold=all(map(_BOLD.search, fonts)),
            is_fixed_width=all(map(_FIXED_WIDTH.search, fonts)),
            is_sideways=turn != self._turn,
            ends_in_space=words[-1].found.string.startswith(" ", words[-1].found.end()),
        )

    def _letter_spacing(self, words: list[_Word]) -> float:
        """In a spaced-out title, PDFium takes each letter for a word. Elsewhere this is 0."""
        if not _SPACED_OUT.fullmatch(" ".join(word.found[0] for word in words)):
            return 0
        gaps = [
            b.left - a.right
            for a, b in pairwise(words)
            if raw.FPDFText_IsGenerated(self.text, self._places[a.found.end()])
        ]
        return median(gaps) if 2 * len(gaps) >= len(words) else 0

    def _with_ligatures_turned(self, text: str) -> str:
        """PDFium turns right-to-left text round letter by letter, even within one glyph."""
        box = partial(self.text.get_charbox, loose=True)
        words = (range(*word.span()) for word in _ARABIC.finditer(text))
        glyphs = [list(letters) for word in words for _, letters in groupby(word, box)]
        # It leaves them right where the font names the ligature, and not its letters.
        if not any(len(g) == 2 and text[g[0]] in "اأإآ" and text[g[1]] == "ل" for g in glyphs):
            return text
        turned = list(text)
        for glyph in glyphs:
            turned[glyph[0] : glyph[-1] + 1] = (text[index] for index in reversed(glyph))
        return "".join(turned)

    def _with_accents(self, text: str) -> str:
        letters = list(text)
        for found in _ACCENT.finditer(text):
            at, (start, end) = found.start(2), found.span()
            near = range(max(0, at - _REACH), min(len(text), at + _REACH))
            if (index := self._below(at, (n for n in near if _LATIN.match(text[n])))) is None:
                continue
            marked = text[index].replace("ı", "i") + _ACCENTS[found[2]]
            if len(marked := unicodedata.normalize("NFC", marked)) == 1:
                letters[index], letters[at] = marked, ""
                gap = self._sides(min(end, len(text) - 1))[0] - self._sides(max(0, start - 1))[1]
                if text[end : end + 1].strip() and abs(gap) < 0.1 * self._style(at).size:
                    letters[start:end] = [""] * (end - start)  # it parted a word
        self._places = [place for place, kept in zip(self._places, letters, strict=True) if kept]
        return "".join(letters)

    def _below(self, accent: int, letters: Iterable[int]) -> int | None:
        own, middle = self._style(accent), sum(self._sides(accent)) / 2
        for index in letters:
            left, right = self._sides(index)
            if left < middle < right and abs(self._style(index).height - own.height) < own.size / 2:
                return index
        return None

    def _word(self, found: regex.Match) -> _Word:
        # In a word of two directions, the first and last letters need not be outermost.
        ends = (found.start(), found.end() - 1) if found[0].isascii() else range(*found.span())
        sides = [side for index in ends for side in self._sides(index)]
        middle = (found.start() + found.end() - 1) // 2
        style = max(map(self._style, {found.start(), middle}))
        if _INITIAL.match(found[0]):  # which may hang down beside the next lines
            last = self._style(found.end() - 1)
            style = last if last.height - style.height > last.size < style.size / 1.8 else style
        return _Word(found, min(sides), max(sides), style)

    def _sides(self, index: int) -> list[float]:
        box = self.text.get_charbox(self._places[index], loose=True)
        return sorted(self._upright(*corner).real for corner in (box[:2], box[2:]))

    def _box(self, index: int) -> Box:
        (left, right), style = self._sides(index), self._style(index)
        is_level = style.turn == self._turn  # any other text keeps its order, as one glyph does
        return Box(left, right, style.height, style.size) if is_level else Box(0, 0, 0, 1)

    def _style(self, index: int) -> _Style:
        index = self._places[index]
        matrix, x, y = raw.FS_MATRIX(), ctypes.c_double(), ctypes.c_double()
        name = ctypes.create_string_buffer(256)
        raw.FPDFText_GetMatrix(self.text, index, matrix)
        raw.FPDFText_GetCharOrigin(self.text, index, x, y)
        raw.FPDFText_GetFontInfo(self.text, index, name, len(name), None)
        size = abs(raw.FPDFText_GetFontSize(self.text, index)) * math.hypot(matrix.c, matrix.d)
        quarters = math.atan2(matrix.b, matrix.a) / (math.pi / 2)
        turn = round(quarters) % 4 if abs(quarters - round(quarters)) < 0.15 else _SLANTED
        return _Style(round(size, 1) or 1, self._upright(x.value, y.value).imag, turn, name.value)

    def _upright(self, x: float, y: float) -> complex:
        return complex(x, y) * (-1j) ** self._turn


def _with_initials(words: list[_Word]) -> list[_Word]:
    """A large initial stands beside several lines, and belongs to the first of them."""
    usual = median(word.style.size for word in words) if words else 0
    large = [w for w in words if w.style.size > 1.8 * usual and _INITIAL.fullmatch(w.found[0])]
    for initial in large[:_MAX_INITIALS]:
        size, height = initial.style[:2]
        above = (w for w in words if usual / 2 < w.style.height - height < 0.8 * size)
        beside = (w for w in above if -usual < w.left - initial.right < size / 2)
        first = max(beside, key=lambda word: (word.style.height, -word.left), default=None)
        if first and first.style.size < 1.2 * usual:
            # It touches that line in another size, so it is joined, unless it is a word itself.
            is_word = initial.found.string.startswith(" ", initial.found.end())
            is_word |= first.found[0][1:].islower() and first.found[0].istitle()  # as after a "Q"
            style = first.style._replace(size=first.style.size + 0.1 * (not is_word))
            words.remove(initial)
            words.insert(words.index(first), initial._replace(right=first.left, style=style))
    return words


def _with_strays(runs: Iterable[list[_Word]]) -> list[list[_Word]]:
    """A browser draws some links last. They go back into the line that has a gap for them."""
    rows, by_height = list[list[_Word]](), dict[int, list[_Word]]()
    for run in runs:
        first, last = run[0], run[-1]
        row = by_height.setdefault(round(first.style.height), run)
        gap = min(max(word.left - last.right, first.left - word.right) for word in row[:_LONG])
        is_open = row is not run and len(row) < _LONG
        if is_open and -1 < gap < 0.5 * first.style.size and row[0].left <= row[-1].left:
            at = sum(word.left < first.left for word in row)
            row[at:at] = run
        else:
            rows.append(run)
    return rows


def _cleaned(text: str) -> str:
    text = text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")  # joins pairs
    text = _LIGATURE.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text)
    return regex.sub(r" (?=\p{Mn})", "", text).replace("\x02", "-")

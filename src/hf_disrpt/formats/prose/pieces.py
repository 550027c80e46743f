"""A document put together from the pieces of text that a reader finds in a file."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from pathlib import Path

from ...core.document import Document
from ...storage.files import Record
from ...text.blocks import PARAGRAPH, Block, cut_at_messages
from ...text.words import MAX_CHARACTERS, is_visible
from ..lines import TOO_LONG

APART = "\n\n"
_RAISED = str.maketrans("0123456789+-\u2011−–=()", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻⁻⁼⁽⁾")
_ORDINAL = {"a": "ª", "e": "ᵉ", "o": "º", "p": "ᵖ"}  # as in 1º and 2ᵉ, or a note's mark
_LOWERED = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
# But the Greek endings of ordinals.
_EXPONENT = re.compile(r"[-−+]?(?:\d+[./]\d+|\w*[-−+/]\w+|\d+[a-z]|\w(?:,\w)+|[a-zβ-ζθ-ξπ-ω])")
_ROMAN = {"M": 1000, "CM": 900, "D": 500, "CD": 400, "C": 100, "XC": 90, "L": 50, "XL": 40}
_ROMAN |= {"X": 10, "IX": 9, "V": 5, "IV": 4, "I": 1}


@dataclass
class Piece:
    """A block's text. Without a `kind`, it is code or a value, which is kept but not parsed.

    `lead` goes before it and outside the block, as a speaker's name does. `gap` parts it from the
    piece before. `pages` has where each of its lines starts, and on which page, and `cues`
    has the same with a time.
    """

    text: str
    kind: str | None = PARAGRAPH
    level: int | None = None
    _: KW_ONLY
    gap: str = APART
    lead: str = ""
    pages: Sequence[tuple[int, int]] = ()
    cues: Sequence[tuple[int, float]] = ()
    speaker: str | None = None
    time: float | None = None


def document_of(pieces: Iterable[Piece], path: Path) -> Document:
    texts, blocks, turns, end = list[str](), [], list[tuple[int, int]](), 0
    cues = list[tuple[int, float]]()
    for piece in (piece for piece in pieces if is_visible(piece.lead + piece.text)):
        texts.append((piece.gap if texts else piece.gap.lstrip("\n")) + piece.lead + piece.text)
        if (end := end + len(texts[-1])) > MAX_CHARACTERS:
            raise ValueError(f"{path}: {TOO_LONG}")
        start, page = end - len(piece.text), piece.pages[0][1] if piece.pages else None
        if piece.kind and is_visible(piece.text):
            source: Record = {"page": page, "speaker": piece.speaker, "time": piece.time}
            blocks.append(Block(start, end, piece.kind, piece.level, **source))
        cues += [(start + offset, time) for offset, time in piece.cues]
        for offset, page in piece.pages:
            if not turns or turns[-1][1] != page:
                turns.append((start + offset if offset else start - len(piece.lead), page))
    blocks = cut_at_messages(text := "".join(texts), blocks)
    return Document(text, blocks=blocks, page_starts=turns or None, cue_starts=cues or None)


def shifted(text: str, way: str) -> str:
    """Text that is raised ("sup") or lowered, so that 10⁶ does not become 106."""
    if way == "sup" and text.strip() in _ORDINAL:
        return text.translate(str.maketrans(_ORDINAL))
    if way == "sup" and _EXPONENT.fullmatch(text.strip()) and re.search(r"[^\W\d]|[./]", text):
        return f"^({text})" if re.search(r"\w[-−+/]", text) else f"^{text}"
    is_worded = re.search(r"[^\d\s,+−=()–\u2011-]", text)
    return text if is_worded else text.translate(_RAISED if way == "sup" else _LOWERED)


def numeral(number: int, kind: str) -> str:
    """`kind` is Word's name for it. Other scripts' numerals are given in digits."""
    text = {"none": "", "decimalZero": f"{number:02}"}.get(kind, str(number))
    if kind.startswith("ordinal"):
        text += {1: "st", 2: "nd", 3: "rd"}.get(number % 10 * (number % 100 // 10 != 1), "th")
    elif kind.endswith("Letter") and 0 < number < 800:
        text = chr(ord("A") + (number - 1) % 26) * ((number + 25) // 26)
    elif kind.endswith("Roman") and 0 < number < 4000:
        text = ""
        for letters, size in _ROMAN.items():
            text, number = text + letters * (number // size), number % size
    return text.lower() if kind.startswith("lower") else text

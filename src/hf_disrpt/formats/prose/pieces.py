"""A document put together from the pieces of text that a reader finds in a file."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import regex

from ...core.document import Document
from ...text.blocks import PARAGRAPH, Block
from ...text.words import MAX_CHARACTERS, is_visible
from ..lines import TOO_LONG

_ENDING = regex.compile(r"(?r)[\p{Sentence_Terminal}:：][\p{Pe}\p{Pf}\"']*\s*$")


@dataclass
class Piece:
    """A block's text. Without a `kind`, it is code or a table, which is kept but not parsed.

    `speaker` goes before the text, outside the block.
    """

    text: str
    kind: str | None = PARAGRAPH
    level: int | None = None
    speaker: str = ""


def document_of(pieces: Iterable[Piece], path: Path) -> Document:
    """The pieces, with a blank line between them."""
    texts, blocks, start = [], [], 0
    for piece in (piece for piece in pieces if is_visible(piece.text)):
        texts.append(piece.speaker + piece.text)
        if (end := start + len(texts[-1])) > MAX_CHARACTERS:
            raise ValueError(f"{path}: {TOO_LONG}")
        if piece.kind:
            blocks.append(Block(end - len(piece.text), end, piece.kind, piece.level))
        start = end + 2
    return Document("\n\n".join(texts), blocks=blocks)


def has_ended(line: str) -> bool:
    """Whether a sentence may end with this line."""
    return _ENDING.match(line) is not None

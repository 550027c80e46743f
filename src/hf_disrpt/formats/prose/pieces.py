"""A document put together from the pieces of text that a reader finds in a file."""

from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass
from pathlib import Path

from ...core.document import Document
from ...text.blocks import PARAGRAPH, Block
from ...text.words import MAX_CHARACTERS, is_visible
from ..lines import TOO_LONG

APART = "\n\n"
RAISED = str.maketrans("0123456789+-−=()", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁼⁽⁾")


@dataclass
class Piece:
    """A block's text. Without a `kind`, it is code or a value, which is kept but not parsed.

    `lead` goes before it and outside the block, as a speaker's name does. `gap` parts it from the
    piece before. The other fields are those of a `Block`.
    """

    text: str
    kind: str | None = PARAGRAPH
    level: int | None = None
    _: KW_ONLY
    gap: str = APART
    lead: str = ""
    page: int | None = None
    speaker: str | None = None
    time: float | None = None


def document_of(pieces: Iterable[Piece], path: Path) -> Document:
    texts, blocks, end = list[str](), [], 0
    for piece in (piece for piece in pieces if is_visible(piece.lead + piece.text)):
        texts.append((piece.gap if texts else piece.gap.lstrip("\n")) + piece.lead + piece.text)
        if (end := end + len(texts[-1])) > MAX_CHARACTERS:
            raise ValueError(f"{path}: {TOO_LONG}")
        if piece.kind and is_visible(piece.text):
            source = {name: getattr(piece, name) for name in ("page", "speaker", "time")}
            blocks.append(Block(end - len(piece.text), end, piece.kind, piece.level, **source))
    return Document("".join(texts), blocks=blocks)

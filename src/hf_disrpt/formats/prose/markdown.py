"""Markdown. The text is the file as it is, and the blocks say where its prose lies."""

import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from markdown_it import MarkdownIt

from ...core.document import Document
from ...text.blocks import HEADING, ITEM, PARAGRAPH, Block
from ...text.words import is_visible
from ..lines import FormatError, read_text
from .pieces import has_ended

MAX_DEPTH = 100

_LINE_END = re.compile(r"\r\n?|\n")
_FRONT_MATTER = re.compile(
    r"(---|\+\+\+)[ \t]*(?>\r\n|\r|\n)(?![ \t]*[\r\n])"  # before a blank line, it is a rule
    r"(.*?)[\r\n](?:\1|\.\.\.)(?=-*[ \t]*(?:[\r\n]|\Z))",
    re.DOTALL,
)
_FIELD = re.compile(r"[\w\"'][\w\"'./ -]*:")
# A slip of the keyboard, or an editor's doing, which CommonMark would take for prose.
_UNBROKEN_MARKER = re.compile(r"(?<![^\r\n])( *(?:#{1,6}|[-*+]|\d+[.)]))\xa0")
_TARGET = r"(?:\([^()]*\)|\[[^\[\]]*\])"
# A formula, a row of pictures or badges, or a Pandoc fence.
_NO_PROSE = re.compile(
    rf"\$\$[^$]*\$\$|(?:\[?!\[[^\[\]]*\]{_TARGET}(?:\]{_TARGET})?\s*)+|:::[^\r\n]*"
)
_CLOSING_HASHES = re.compile(r"\s#+$")
# What lies between the pieces of prose in a block of HTML.
_HTML_LAYOUT = re.compile(
    r"<!--.*?(?:-->|\Z)|<(script|style|pre|table|svg|noscript|button|textarea)\b.*?(?:</\1>|\Z)"
    r"|<(?!/?(?:[abiu]|em|strong|su[bp]|span|mark|kbd|code)\b)[/!?]?[a-z][^<>]*>",
    re.DOTALL | re.IGNORECASE,
)
_TAG = re.compile(r"<[^<>]*>")
_HEADING_TAG = re.compile(r"<[hH]([1-6])")


def read_markdown(path: Path, encoding: str) -> Document:
    return markdown_document(read_text(path, encoding), path)


def markdown_document(text: str, path: Path | str = "the Markdown") -> Document:
    starts = [0, *(end.end() for end in _LINE_END.finditer(text)), len(text)]
    front = _front_matter(text)
    body = "\n" * len(_LINE_END.findall(front)) + _UNBROKEN_MARKER.sub(r"\1 ", text[len(front) :])
    # Only the blocks are wanted, so the slower inline rules are off.
    reader = MarkdownIt("commonmark", {"maxNesting": MAX_DEPTH}).enable("table").disable("inline")
    blocks, is_in_item = [], False
    for token in reader.parse(body):
        if token.map:
            start, end = starts[token.map[0]], starts[token.map[1]]
            if token.level >= MAX_DEPTH - 1:  # the library would pass over what lies deeper
                cause = f"lists or quotations are nested deeper than the limit of {MAX_DEPTH}."
                raise FormatError(path, token.map[0] + 1, cause)
            if token.type == "heading_open":
                blocks.append(_trimmed(text, start, end, HEADING, int(token.tag[1])))
            elif token.type == "paragraph_open":
                blocks.append(_trimmed(text, start, end, ITEM if is_in_item else PARAGRAPH))
            elif token.type == "html_block":
                blocks += _in_html(text, start, end)
        is_in_item = token.type == "list_item_open"
    return Document(text, blocks=[block for block in blocks if _is_prose(text, block)])


def _front_matter(text: str) -> str:
    """The fields at the top, unless they are prose between two rules, as "Note: We left." is."""
    if not (found := _FRONT_MATTER.match(text)):
        return ""
    # The others are comments, or go on with a field's value.
    lines = [line for line in _LINE_END.split(found[2]) if line and line[0] not in " \t#-]}"]
    fields = list(filter(_FIELD.match, lines))
    usual = sum(field[0].islower() for field in fields)
    are_values = fields == lines and (usual or not all(has_ended(f.rstrip(": ")) for f in fields))
    return found[0] if found[1] == "+++" or usual > 1 or are_values else ""


def _trimmed(text: str, start: int, end: int, kind: str, level: int | None = None) -> Block:
    own = text[start:end].rstrip()
    own = _CLOSING_HASHES.sub("", own).rstrip() if level else own
    return Block(start + len(own) - len(own.lstrip()), start + len(own), kind, level)


def _in_html(text: str, start: int, end: int) -> Iterator[Block]:
    tags = [
        (start, start),
        *(t.span() for t in _HTML_LAYOUT.finditer(text, start, end)),
        (end, end),
    ]
    for before, after in pairwise(tags):
        level = int(tag[1]) if (tag := _HEADING_TAG.match(text, *before)) else None
        yield _trimmed(text, before[1], after[0], HEADING if level else PARAGRAPH, level)


def _is_prose(text: str, block: Block) -> bool:
    own = text[block.start_char : block.end_char]
    return is_visible(_TAG.sub("", own).strip("#>")) and not _NO_PROSE.fullmatch(own)

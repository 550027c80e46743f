"""The paragraphs, headings and list items of a text, and the marks that only lay it out."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass, replace
from itertools import pairwise

import regex

from .chat import SPEAKER, Head, caption_times, message_heads
from .sentences import has_ended
from .words import BLANK_LINE, CODE, Offsets, is_visible

PARAGRAPH, HEADING, ITEM = KINDS = "paragraph", "heading", "item"

_LINE = regex.compile(r"\S[^\r\n\u2028\u2029]*")
_BULLET = r"[-*+•◦▪▫‣⁃●○■□►▶➢→·✓✔–]\s+(?:\[[ xX]\]\s+)?|[•◦▪‣●■]"
_NUMBER = r"(?:\(?(?:\d{1,3}(?:\.\d{1,2})*|[a-z]|[ivx]{2,4})[.)]|\d{1,2}(?:\.\d{1,2})+)\s+"
_MARKER = regex.compile(
    rf"(?:>\s*)*(?:(?P<hashes>#{{1,6}})\s+|(?P<bullet>{_BULLET})|(?P<number>{_NUMBER}))?"
)
_RULE = regex.compile(r"([-=*_])(?:\s*\1){2,}\s*")
_EASTERN = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}、。，]"
# Each pattern's group `m` is the markup.
_INLINE = regex.compile(
    rf"{CODE.pattern}(*SKIP)(*FAIL)"
    # A mark of emphasis has a partner. East Asian scripts set no space beside it.
    r"|(?<![\w*])(?P<m>(?P<k>[*_])(?P=k){0,2}+|(?P<k>~)~)(?=[^\s*_])(?=[\s\S]{1,999}?(?P=k))"
    r"|(?<=[^\s*_])(?P<m>(?P<k>[*_])(?P=k){0,2}+|(?P<k>~)~)(?![\w*])(?<=(?P=k)[\s\S]{1,999}?(?P=k)++)"
    rf"|(?<={_EASTERN})(?P<m>\*\*)|(?P<m>\*\*)(?={_EASTERN})"
    r"|(?P<m>\[![A-Z]{3,9}\]| \{#[\w-]{1,99}\}(?![^\r\n])|\\(?=\R))"
    r"|(?P<m><)https?://[^\s<>]{1,999}(?P<m>>)"
    r"|(?P<m>!?\[)(?=[^\[\]]{0,300}\]\()"
    r"|(?P<m>\]\((?:[^()\s]|\([^()\s]{0,100}\)){0,2000}(?: \"[^\"]{0,300}\")?\))"
    # A link by reference, as in "[the ticket][t-1]", but not "[1][2]" or "a[i][j]".
    r"|(?<!\w)(?P<m>\[)(?=\p{L}[^\[\]]{0,300}\]\[[\w -]{0,60}\])"
    r"|(?P<m>\]\[[\w -]{0,60}\])(?<=(?<!\w)\[\p{L}[^\[\]]{0,300}\]\[[\w -]{0,60}\])"
    r"|(?P<m></?(?:[abiqsu]|em|strong|su[bp]|br|span|mark|kbd|abbr|small|code|cite|del|ins|img)"
    r"(?: [^<>]{0,300})?/?>)"
    r"|(?P<m>\[\^\w{1,20}\])|(?<=(?<![^\r\n])[ >]{0,9})(?P<m>>)"
    # The number of a footnote, as in "It was signed in secret.7 Nobody knew."
    r"|(?<=\p{Ll}{4}[.!?][\"”’)]?)(?P<m>\d{1,3}|[⁰¹²³⁴-⁹]+)(?=\s+[\p{Lu}\p{Pi}\"]|\s*\Z)"
)
_WRAPPED = 120  # nobody wraps text at a greater width


@dataclass
class Block:
    """A paragraph, a heading or a list item. No unit or sentence crosses its edges.

    A heading has a `level`, which is 1 for the highest. Where the source has them, `page` is the
    page on which the block starts, from 1, `speaker` says it, and `time` is in seconds.
    """

    start_char: int
    end_char: int
    kind: str = PARAGRAPH
    level: int | None = None
    _: KW_ONLY
    page: int | None = None
    speaker: str | None = None
    time: float | None = None


def line_blocks(text: str, within: Block) -> list[Block]:
    """A block for each line of one, as in a list."""
    own = text[within.start_char : within.end_char]
    return [_placed(_block(own, line, line), within) for line in _lines(own)]


def find_blocks(text: str) -> list[Block]:
    """The blocks of plain text, in which a line break may be only that of a wrapped line."""
    return message_blocks(text) or _laid_out(text)


def message_blocks(text: str) -> list[Block] | None:
    """If the text is a log with times, its messages, without the names and times."""
    whole = [Block(0, len(text))]
    if (parts := cut_at_messages(text, whole)) == whole:
        return None
    return [
        _placed(b, part) for part in parts for b in _laid_out(text[part.start_char : part.end_char])
    ]


def cut_at_messages(text: str, blocks: list[Block]) -> list[Block]:
    """The same for a log whose blocks are known. One that a text only quotes is left as it is."""
    edges = [edge for block in blocks for edge in (block.start_char, block.end_char)]
    heads = [head for head in message_heads(text) if bisect_right(edges, head.start) % 2]
    if 5 * len(heads) < len(blocks):
        return blocks
    heads = [Head(0, 0, None, None), *heads]
    starts, messages = [*(head.start for head in heads), len(text)], []
    for block in blocks:
        first = bisect_right(starts, block.start_char) - 1
        for number in range(first, bisect_left(starts, block.end_char)):
            _, start, speaker, time = heads[number]
            start, end = max(start, block.start_char), min(starts[number + 1], block.end_char)
            if is_visible(own := text[start:end]):
                start, end = end - len(own.lstrip()), start + len(own.rstrip())
                place = replace(block, start_char=start, end_char=end)
                messages.append(replace(place, speaker=speaker, time=time) if number else place)
    return messages


def _placed(block: Block, part: Block) -> Block:
    """A block that was found in a part of the text, with that part's place and source."""
    start, end = part.start_char + block.start_char, part.start_char + block.end_char
    return replace(part, start_char=start, end_char=end, kind=block.kind, level=block.level)


def _laid_out(text: str) -> list[Block]:
    blocks = []
    for lines in _paragraphs(text):
        edges = [0, *_block_starts([text[a:b] for a, b in lines]), len(lines)]
        blocks += [_block(text, lines[a], lines[b - 1]) for a, b in pairwise(edges)]
    return blocks


def _lines(text: str) -> list[Offsets]:
    lines = (line for line in _LINE.finditer(text) if is_visible(line[0]))
    return [(line.start(), line.start() + len(line[0].rstrip())) for line in lines]


def _paragraphs(text: str) -> Iterator[list[Offsets]]:
    lines: list[Offsets] = []
    for line in _lines(text):
        if lines and BLANK_LINE.search(text, lines[-1][1], line[0]):
            yield lines
            lines = []
        lines.append(line)
    if lines:
        yield lines


def _block_starts(lines: list[str]) -> Iterator[int]:
    """Which of a paragraph's later lines begin a block of their own."""
    marks = [_MARKER.match(line) for line in lines]
    # A wrapped line can happen to start with a dash, a number or "Note:", but seldom do two.
    kinds = [
        mark.lastgroup or ("speaker" if SPEAKER.match(line) else None)
        for mark, line in zip(marks, lines, strict=True)
    ]
    repeated = {kind for kind in set(kinds) if kinds.count(kind) > 1}
    for number, (before, line) in enumerate(pairwise(lines), start=1):
        ended = has_ended(before)
        if not _RULE.fullmatch(line) and (
            "hashes" in (kinds[number - 1], kinds[number])
            or (kinds[number] and (ended or kinds[number] in repeated))
            or (ended and len(before) > _WRAPPED)
            or _RULE.fullmatch(before)
        ):
            yield number


def _block(text: str, first: Offsets, last: Offsets) -> Block:
    mark = _MARKER.match(text, *first)
    if mark["hashes"]:
        return Block(first[0], last[1], HEADING, len(mark["hashes"]))
    if first != last and (rule := _RULE.fullmatch(text, *last)) and rule[1] in "=-":
        return Block(first[0], last[1], HEADING, 1 + (rule[1] == "-"))
    return Block(first[0], last[1], ITEM if mark.lastgroup else PARAGRAPH)


def early_breaks(text: str) -> list[int]:
    """Where a line starts although the one before it had room, as after a title."""
    starts, times = [], set(caption_times(text))
    for paragraph in _paragraphs(text):
        lines = [line for line in paragraph if line not in times]
        width = max((end - start for start, end in lines), default=0)
        starts += [
            after
            for (start, end), (after, _) in pairwise(lines)
            if end - start < 0.6 * width or width < 35 or end - start > _WRAPPED
        ]
    return starts


def speaker_labels(text: str) -> list[Offsets]:
    """Each name and colon that opens a line, as in "Ann Lee:"."""
    return [label.span() for line in _lines(text) if (label := SPEAKER.match(text, *line))]


def markup_in(text: str, block: Block) -> list[Offsets]:
    """A block's bullet or number, its marks of emphasis, its links' targets and the like."""
    own = text[block.start_char : block.end_char]
    found = [
        _MARKER.match(own).span(),
        *caption_times(own),
        *(m for mark in _INLINE.finditer(own) for m in mark.spans("m")),
    ]
    found += [line for line in _lines(own)[-1:] if _RULE.fullmatch(own, *line)]
    return [(block.start_char + a, block.start_char + b) for a, b in found if a < b]

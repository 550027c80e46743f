"""Paragraphs from the lines of typeset pages, which say only where each line is drawn."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise

import regex

from ...text.blocks import HEADING, ITEM, PARAGRAPH
from ...text.chat import message_heads
from ...text.sentences import UNSPACED, has_ended, holds_sentence, reads_as_prose, space_between
from .pages import BULLET, MARKER, TURN, Line, body_size, runs_on, said_by
from .pieces import APART, Piece

_WORD = regex.compile(r"\p{L}+(?:-\p{L}+)*")
_DIVIDED = regex.compile(r"(?r)((?:\p{L}+-)*\p{L}+|\d)[-\u2010\xad–]$")
_SUSPENDED = regex.compile(
    r"(?:and|or|to|en|of|och|og) \w+-|(?:und|oder|bzw)\b"
)  # "low- and high-"
_PREFIX = regex.compile(
    r"(?i)(?:well|self|half|ill|high|low|long|short|full|non)-(?!ness|ish)\w{4}"
)
_ADDRESS = regex.compile(r"(?:://|www\.)\S*$")
_HANGUL = regex.compile(r"\p{Hangul}{2}")
_CAPTION = regex.compile(r"\[?\p{L}{1,12}\.? ?\d+[.:\]]\s")  # such as "Figure 2: "
_NEARBY = 4  # lines on either side that show a column's width
_UNDIVIDED = 30  # a program that divides words does so far more often than once in so many lines


def pieces_of(lines: Sequence[Line]) -> Iterator[Piece]:
    lines = _with_messages(lines) or _with_speakers(lines)
    body, words = body_size(lines), _whole_words(lines)
    is_mostly_bold = _is_most(lines, [line.is_bold for line in lines])
    is_typed = _is_most(lines, [line.is_fixed_width for line in lines])
    divides = _UNDIVIDED * sum(bool(_DIVIDED.search(line.text)) for line in lines) > len(lines)
    marks_spaces = any(line.ends_in_space and not has_ended(line.text) for line in lines)

    def is_prose(block: Sequence[Line]) -> bool:
        text = " ".join(line.text for line in block)
        is_code = block[0].is_fixed_width and not is_typed and not reads_as_prose(text)
        is_worded = sum(map(str.isalpha, text)) >= sum(map(str.isdigit, text)) or holds_sentence(
            text
        )
        return block[0].is_prose and not is_code and is_worded

    def is_heading(block: Sequence[Line]) -> bool:
        is_bold = block[0].is_bold and not is_mostly_bold and not has_ended(block[-1].text)
        is_large = block[0].size > 1.12 * body and not block[-1].text.endswith((".", "。"))
        is_plain = not (block[0].is_sideways or block[0].gap or block[0].lead)
        return len(block) <= 3 and (is_large or is_bold) and is_plain and is_prose(block)

    starts = [0, *_starts(lines), len(lines)]
    blocks = _resumed([list(lines[a:b]) for a, b in pairwise(starts)], body)
    sizes = sorted({block[0].size for block in blocks if is_heading(block)}, reverse=True)
    levels, before = {size: min(6, n) for n, size in enumerate(sizes, 1)}, ""
    for block in blocks:
        first, texts = block[0], _joined(block, words, divides, marks_spaces)
        piece = Piece("", ITEM if _is_item(first) else PARAGRAPH)
        if not is_prose(block):
            piece.kind, texts = None, [f"{line.text}\n" for line in block]
        elif is_heading(block):
            piece.kind, piece.level = HEADING, levels[first.size]
        elif bullet := BULLET.match(texts[0]):
            texts[0] = texts[0][bullet.end() :]
        offsets = accumulate(map(len, texts), initial=0)
        piece.pages = list(zip(offsets, (line.page for line in block), strict=False))
        piece.text, piece.gap = "".join(texts).rstrip("\n"), (before and first.gap) or APART
        before = first.gap
        yield replace(piece, lead=first.lead, speaker=first.speaker, time=first.time)


def _whole_words(lines: Sequence[Line]) -> Counter[str]:
    """The two parts of a divided word do not show that either is a word."""
    words = Counter(_WORD.findall(" ".join(line.text for line in lines).lower()))
    for line, after in pairwise(lines):
        if (left := _DIVIDED.search(line.text)) and (right := _WORD.match(after.text)):
            words.subtract([left[1].lower(), right[0].lower()])
    return words


def _with_messages(lines: Sequence[Line]) -> list[Line] | None:
    """In a log, each name and time becomes the lead of the line where its message starts."""
    heads = message_heads(text := "\n".join(line.text for line in lines))
    if 20 * len(heads) < len(lines):
        return None
    starts = list(accumulate((len(line.text) + 1 for line in lines), initial=0))
    kept = dict(enumerate(lines))
    for head, end in zip(heads, [*(head.start for head in heads[1:]), len(text)], strict=False):
        if (start := end - len(text[head.end : end].lstrip())) < end:
            first, last = (bisect_right(starts, place) - 1 for place in (head.start, start))
            for number in range(first, last):
                del kept[number]
            line = replace(lines[last], text=text[start : starts[last + 1] - 1], is_prose=True)
            lead = text[head.start : start]
            kept[last] = replace(line, lead=lead, speaker=head.speaker, time=head.time)
    return list(kept.values())


def _with_speakers(lines: Sequence[Line]) -> list[Line]:
    """In a transcript, several names each open several lines."""
    labels = [TURN.match(line.text) if line.text[0].isupper() else None for line in lines]
    uses = Counter(label[0] for label in labels if label)
    names = {name for name, count in uses.items() if count > 1}
    lines = list(lines)
    if len(uses) > 1 and 10 * sum(uses[name] for name in names) >= len(lines):
        for number, (line, label) in enumerate(zip(lines, labels, strict=True)):
            said = line.text[label.end() :] if label and not line.lead else ""
            if label and said and (label[0] in names or not said[0].islower()):
                lines[number] = said_by(label[0], replace(line, text=said))
    return lines


def _resumed(blocks: Sequence[list[Line]], body: float) -> list[list[Line]]:
    """A paragraph goes on in the next column, past any notes and figures. Those then follow it."""
    kept, last = list[list[Line]](), list[Line]()
    for block in blocks:
        line, text = block[0], " ".join(line.text for line in block)
        is_float = line.is_sideways or line.gap or not line.is_prose or _CAPTION.match(text)
        is_plain = line.size < 1.05 * body and not line.is_bold
        is_label = is_plain and not (holds_sentence(text) or has_ended(text))
        for before in () if is_float or is_label else (*kept[-1:], last):
            if before and _goes_on(before, line):
                before += block
                break
        else:
            kept.append(block)
            last = last if is_float or is_label or line.size < 0.95 * body else block
    return kept


def _goes_on(block: Sequence[Line], line: Line) -> bool:
    before, widths = block[-1], [x.right - x.left for x in (line, *block[-_NEARBY:])]
    is_full = widths[-1] > 0.85 * max(widths) and not has_ended(before.text)
    is_full &= holds_sentence(before.text) and not (_is_item(block[0]) and line.text[0].isupper())
    is_alike = abs(line.size - before.size) < 0.05 * line.size and line.is_bold == before.is_bold
    has_turned = line.page > before.page or line.height > before.height + line.size
    is_new = _is_item(line) or line.lead or before.gap or before.is_sideways or not before.is_prose
    return has_turned and is_alike and not is_new and (is_full or runs_on(before, line))


def _is_most(lines: Sequence[Line], flags: Sequence[bool]) -> bool:
    lengths = [len(line.text) for line in lines]
    return 2 * sum(n for n, flag in zip(lengths, flags, strict=True) if flag) > sum(lengths)


def _is_item(line: Line) -> bool:
    return bool(BULLET.match(line.text) or MARKER.match(line.text))


def _starts(lines: Sequence[Line]) -> Iterator[int]:
    """Which lines begin a block. In doubt one goes on, so that no sentence is cut in two."""
    steps = [(a.height - b.height) / b.size for a, b in pairwise(lines)]
    # The step down within a paragraph shows where a sentence runs on.
    running = [s for s, a in zip(steps, lines, strict=False) if s > 0.5 and not has_ended(a.text)]
    usual = min(2.5, sorted(running)[len(running) // 3]) if running else 1.2
    for number, (before, line) in enumerate(pairwise(lines), start=1):
        step, ended, goes_on = steps[number - 1], has_ended(before.text), runs_on(before, line)
        is_close = 0 < step < 1.2 * usual
        is_wrapped = goes_on and abs(line.left - before.left) < line.size
        is_apart = (
            line.gap
            or line.lead
            or (before.gap and not is_wrapped)
            or (before.is_prose, before.is_sideways) != (line.is_prose, line.is_sideways)
            or (before.is_fixed_width != line.is_fixed_width and not (is_wrapped and is_close))
        )
        is_new_paragraph = (
            line.is_prose
            and abs(step) > 0.5
            and (
                abs(line.size - before.size) > 0.08 * line.size
                or BULLET.match(line.text)
                or (MARKER.match(line.text) and (ended or _is_item(before)))
                or (_is_item(before) and line.left <= before.left and not goes_on)
                or not (is_close or goes_on)  # a gap, or a new page or column
                or _stops_short(lines, number - 1, goes_on)
                or (ended and line.left > before.left + 0.8 * line.size and not _is_item(before))
            )
        )
        if is_apart or is_new_paragraph:
            yield number


def _stops_short(lines: Sequence[Line], number: int, goes_on: bool) -> bool:
    """Whether a line had room for the next word, in either direction of writing."""
    line, after = lines[number : number + 2]

    def column_width(reach: int) -> float:
        nearby = lines[max(0, number - reach) : number + reach + 1]
        return max(
            x.right - x.left for x in nearby if x.left <= line.right and x.right >= line.left
        )

    letters = 1 if UNSPACED.match(after.text) else len(after.text.split()[0])
    word = (after.right - after.left) * letters / len(after.text)
    # A first line may be indented, and word processors do not always fill a line.
    needed = line.right - line.left + 1.3 * word + 4 * line.size
    half = 0.5 * column_width(_NEARBY)
    if goes_on:
        return needed < half
    # Within a sentence only its neighbours count, since a quotation is narrower than its column.
    return needed < max(column_width(_NEARBY if has_ended(line.text) else 1), half)


def _joined(
    lines: Sequence[Line], words: Counter[str], divides: bool, marks_spaces: bool
) -> list[str]:
    """Korean lines can end within a word, so it counts if the file marks those that do not."""
    texts = [line.text for line in lines]
    for number, (line, after) in enumerate(pairwise(lines)):
        left, right = _DIVIDED.search(line.text), _WORD.match(after.text)
        mark = line.text[-1]
        if left and _ADDRESS.search(line.text):
            continue
        if left and _SUSPENDED.match(after.text):
            texts[number] += " "
        elif left and right and mark != "–" and _is_one_word(left[1], right[0], words, divides):
            texts[number] = line.text[:-1]
        elif _HANGUL.fullmatch(mark + after.text[0]) and marks_spaces:
            texts[number] += " " * (line.ends_in_space or line.right < after.right - 2 * line.size)
        elif not left:
            texts[number] += space_between(line.text, after.text)
    return texts


def _is_one_word(left: str, right: str, words: Counter[str], divides: bool) -> bool:
    """Whether a hyphen at a line's end is only the typesetter's. The rest of the text can tell."""
    if (
        left.isdigit()
        or words[f"{left}-{right}".lower()]
        or (right[0].isupper() and not left.isupper())
    ):
        return False
    are_words = all(len(part) > 2 and words[part.lower()] > 0 for part in (left, right))
    is_compound = are_words or "-" in left + right or _PREFIX.match(f"{left}-{right}")
    return bool(words[(left + right).lower()]) or (divides and not is_compound)

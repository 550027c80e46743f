"""Putting paragraph breaks into the text of an annotated document."""

import re
from bisect import bisect_right
from collections.abc import Collection, Sequence
from itertools import accumulate

from ...core.document import Document
from ...core.remapping import remapped
from ...text.words import Offsets, split_words

_BREAK = "\n\n"
_MARK = re.compile(r"\s*(<P>\s*)+")


def spaced_words(document: Document) -> list[Offsets]:
    """The words as the treebanks' own tables count them: between white space."""
    return [word.span() for word in re.finditer(r"\S+", document.text)]


def break_before(document: Document, starts: Collection[int]) -> None:
    """Put a blank line before each of these `spaced_words`, which count from 0."""
    words = spaced_words(document)
    _edit(document, [(words[n - 1][1], words[n][0], _BREAK) for n in sorted(set(starts) - {0})])


def break_at_marks(document: Document) -> None:
    """Turn the `<P>` of the Russian treebank, whose text is not split into words, into breaks."""
    if any(_MARK.fullmatch(edu.text) for edu in document.edus):
        raise ValueError("a unit has no text but <P>.")
    marks = (mark.span() for mark in _MARK.finditer(document.text))
    document.words = []
    _edit(document, [(a, b, _BREAK * (a > 0 and b < len(document.text))) for a, b in marks])
    document.words = [
        (edu.start_char + start, edu.start_char + end)
        for edu in document.edus
        for start, end in split_words(edu.text)
    ]


def _edit(document: Document, edits: Sequence[tuple[int, int, str]]) -> None:
    """Replace stretches of the text, and move every offset. No span starts or ends in new text."""
    if not edits:
        return
    old, starts = document.text, [start for start, _, _ in edits]
    kept = zip([0, *(end for _, end, _ in edits)], edits, strict=False)
    text = "".join(old[at:start] + new for at, (start, _, new) in kept) + old[edits[-1][1] :]
    shifts = [0, *accumulate(len(new) - (end - start) for start, end, new in edits)]

    def moved(start: int, end: int) -> Offsets:
        first, last = bisect_right(starts, start), bisect_right(starts, end - 1)
        start = max(start, edits[first - 1][1]) if first else start
        if last and end <= edits[last - 1][1]:
            end, last = starts[last - 1], last - 1
        return start + shifts[first], end + shifts[last]

    vars(document).update(vars(remapped(document, text, moved)))

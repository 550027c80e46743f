"""Text as people have it, brought close to the edited prose that the models learnt from."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, pairwise

import numpy as np
import regex
from numpy.typing import NDArray

from ..document import Document, blocks_of, paragraph_starts, with_words
from ..layout import early_breaks, markup_in, speaker_labels
from ..words import CODE, is_visible

_CERTAIN = 1e4
_EARLY_BREAK = 5.0  # added to the logit of a boundary
_ABBREVIATED = -4.0
_LEAST_SHOUTED = 3  # fewer words in capitals are likely to be names, such as "UN GA"
_ENDS = regex.compile(r"[\p{Sentence_Terminal}…]+")
# A short word's full stop before a number is mostly an abbreviation's, as in "vol. 3".
_ABBREVIATION = regex.compile(r"(?<=\b\p{L}{1,4})\. (?=[\d§¶№])")
# No unit starts within these. A boundary in opening marks goes before them, and in closing after.
_JOINED = regex.compile(
    rf"(?<=(?={CODE.pattern})`)[^`]+`|(?<=[A-Za-z0-9])[-/=&@#+\\]\w"
    r"|(?<=(?<!\S)[^\w\s`])(?P<opening>[^\w\s]*+\w)|(?<=[\w`])(?P<closing>[^\w\s]++)(?!\w)"
)


def in_usual_case(forms: Sequence[str]) -> Sequence[str]:
    """The words, with any stretch in capitals written as ordinary sentences are."""
    usual, run = list(forms), list[int]()
    for index, form in enumerate([*forms, "a"]):
        if form.isupper():
            run.append(index)
        elif run and form != form.upper():
            starts = True
            for place in range(run[0], run[-1] + 1) if len(run) >= _LEAST_SHOUTED else ():
                word = forms[place]
                usual[place] = word.capitalize() if starts or word == "I" else word.lower()
                starts = bool(_ENDS.fullmatch(word)) or (starts and not word[:1].isalnum())
            run = []
    return usual


def _is_raw(document: Document) -> bool:
    return not (document.words or document.edus or document.sentences)


def without_markup(document: Document) -> Document:
    """A document with the words for a model to read. Of raw text, those leave out any markup."""
    if not _is_raw(document):
        return with_words(document)
    text, pieces, done = document.text, list[str](), 0
    for block in blocks_of(document):
        if marks := markup_in(text, block):
            own = list(text[block.start_char : block.end_char])
            for start, end in marks:
                own[start - block.start_char : end - block.start_char] = " " * (end - start)
            if is_visible(prose := "".join(own)):
                pieces += text[done : block.start_char], prose
                done = block.end_char
    return replace(with_words(replace(document, text="".join(pieces) + text[done:])), text=text)


def with_markup(parsed: Document, given: Document) -> Document:
    """The reverse, in place: a parse's units and sentences take in the markup around them."""
    if not _is_raw(given) or not any(markup_in(given.text, block) for block in blocks_of(given)):
        return parsed
    text, read, words = parsed.text, parsed.words, with_words(given).words
    firsts, blocks = [start for start, _ in words], [b.start_char for b in blocks_of(given)]
    starts, ends = {read[0][0]: words[0][0]}, {read[-1][1]: words[-1][1]}
    for (_, end), (start, _) in pairwise(read):
        if is_visible(gap := text[end:start]):
            # What touches the word before stays with it, and so does the rest of its block.
            edge = end + len(gap.split(maxsplit=1)[0]) * (not gap[0].isspace())
            word = bisect_left(firsts, max(edge, blocks[bisect_left(blocks, start + 1) - 1]))
            if word < len(words) and firsts[word] <= start:
                starts[start], ends[end] = firsts[word], words[word - 1][1]
    sides = (side for r in parsed.relations for side in (r.source, r.target))
    for span in chain(parsed.edus, *sides):
        span.start_char = starts.get(span.start_char, span.start_char)
        span.end_char = ends.get(span.end_char, span.end_char)
        span.text = text[span.start_char : span.end_char]
    for node in parsed.tree.walk() if parsed.tree else ():
        node.start_char = starts.get(node.start_char, node.start_char)
        node.end_char = ends.get(node.end_char, node.end_char)
    if parsed.sentences:
        parsed.sentences = [(starts.get(a, a), ends.get(b, b)) for a, b in parsed.sentences]
    parsed.words = words
    return parsed


def with_layout(document: Document, logits: NDArray[np.float32]) -> NDArray[np.float32]:
    """Each word's logit for starting a unit or a sentence, given how the text is laid out."""
    logits, firsts = logits.copy(), [start for start, _ in document.words]
    for first, last, target in _joined_words(document.text, firsts):
        if target is not None and 0 <= target < len(firsts):
            logits[target] = max(logits[target], logits[first:last].max())
        logits[first:last] = -_CERTAIN
    for start, end in speaker_labels(document.text):
        logits[bisect_left(firsts, start) + 1 : bisect_left(firsts, end)] = -_CERTAIN
    for stop in _ABBREVIATION.finditer(document.text):
        word = bisect_left(firsts, stop.start())
        if firsts[word : word + 2] == [*stop.span()]:  # a corpus's words may hold their stops
            logits[word + 1] += _ABBREVIATED
    if document.blocks is None:
        lines = {bisect_left(firsts, start) for start in early_breaks(document.text)}
        logits[list(lines - {len(firsts)})] += _EARLY_BREAK
    logits[paragraph_starts(document)] = _CERTAIN
    return logits


def _joined_words(text: str, firsts: Sequence[int]) -> Iterator[tuple[int, int, int | None]]:
    """Ranges of words that start no unit, each with the word that starts one in their place."""
    for match in _JOINED.finditer(text):
        first, last = bisect_left(firsts, match.start()), bisect_left(firsts, match.end())
        if match["opening"]:  # counted from the first mark that is a word, since markup is not
            first = bisect_left(firsts, match.start() - 1) + 1
        if first < last:
            yield first, last, {"opening": first - 1, "closing": last}.get(match.lastgroup or "")

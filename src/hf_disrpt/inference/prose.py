"""Text as people have it, brought close to the edited prose that the models learnt from."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, pairwise

import regex

from ..core.document import Document, blocks_of, with_words
from ..text.blocks import Block, markup_in
from ..text.words import is_visible

_LEAST_SHOUTED = 3  # fewer words in capitals are likely to be names, such as "UN GA"
_ENDS = regex.compile(r"[\p{Sentence_Terminal}…]+")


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


class Prose:
    """`document` has the words for a model to read. Of raw text, those leave out any markup."""

    def __init__(self, given: Document) -> None:
        is_raw = not (given.words or given.edus or given.sentences or given.relations)
        self._given, self._blocks = given, blocks_of(given) if is_raw else []
        bare = _without_markup(given.text, self._blocks)
        self._has_markup = bare != given.text
        self.document = replace(with_words(replace(given, text=bare)), text=given.text)

    def with_markup(self, parsed: Document) -> Document:
        """In place: a parse's units and sentences take in the markup around them."""
        if not self._has_markup:
            return parsed
        # Markup can change where its neighbours split, so these are not the words that were read.
        text, read, words = parsed.text, parsed.words, with_words(self._given).words
        firsts, blocks = [start for start, _ in words], [b.start_char for b in self._blocks]
        starts, ends = {read[0][0]: words[0][0]}, {read[-1][1]: words[-1][1]}
        for (_, end), (start, _) in pairwise(read):
            if is_visible(gap := text[end:start]):
                # What touches the word before stays with it, and so does the rest of its block.
                edge = end + len(gap.split(maxsplit=1)[0]) * (not gap[0].isspace())
                block = blocks[bisect_left(blocks, start + 1) - 1]
                word = bisect_left(firsts, block if block >= end else edge)
                word = min(word, bisect_right(firsts, start) - 1)
                is_apart = firsts[word] >= end  # or the markup lies within one word
                starts[start] = firsts[word] if is_apart else start
                ends[end] = words[word - 1][1] if is_apart else start
        sides = (side for r in parsed.relations for side in (r.source, r.target))
        pairs = ((t.arg1, t.arg2) for t in parsed.transitions or ())
        for span in chain(parsed.edus, *sides, *pairs):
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


def _without_markup(text: str, blocks: Sequence[Block]) -> str:
    """Spaces take its place, so that offsets stay. A block of nothing but markup keeps it."""
    pieces, done = list[str](), 0
    for block in blocks:
        if marks := markup_in(text, block):
            own = list(text[block.start_char : block.end_char])
            for start, end in marks:
                own[start - block.start_char : end - block.start_char] = " " * (end - start)
            if is_visible(prose := "".join(own)):
                pieces += text[done : block.start_char], prose
                done = block.end_char
    return "".join(pieces) + text[done:]

"""From words to an encoder's inputs: subwords, in windows that fit. Nothing is truncated."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain, pairwise

import numpy as np

from ..core.document import Document, sentence_starts
from .batching import cut_windows
from .prose import in_usual_case

Inputs = dict[str, np.ndarray]

_UNKNOWN, _INSIDE_SENTENCE, _SENTENCE_START = range(3)


@dataclass(frozen=True)
class SpecialIds:
    """What a tokenizer's ids mean, beyond text. `before` and `after` enclose each window."""

    before: list[int]
    after: list[int]
    padding: int
    unknown: int
    reserved: list[int]
    spaces: list[int]


@dataclass(frozen=True)
class Subwords:
    """A tokenizer of either runtime. `tokenize` gives each text's ids, with none added."""

    tokenize: Callable[[list[str]], list[list[int]]]
    special: SpecialIds
    max_length: int

    def split(self, forms: Sequence[str]) -> list[list[int]]:
        """At least one subword id for each word."""
        distinct, special = list(dict.fromkeys(forms)), self.special
        # Byte-level vocabularies mark a word by its space.
        encoded = self.tokenize([f" {form}" for form in distinct])
        pieces, reserved = {}, set(special.reserved)
        for form, ids in zip(distinct, encoded, strict=True):
            # Punctuation and Chinese words get a piece for the space, which running text lacks.
            if len(ids) > 1 and ids[0] in special.spaces:
                ids = ids[1:]
            pieces[form] = [special.unknown if i in reserved else i for i in ids]
        return [pieces[form] or [special.unknown] for form in forms]

    def windows(
        self, texts: Sequence[Sequence[str]], window: int, overlap: int, shuffle_cuts: bool = False
    ) -> Inputs:
        """Encoder inputs for lists of words, which are numbered through all the texts.

        Returns:
            `input_ids`, `attention_mask`, `subword_words` (-1 for special tokens and padding) and
            `core_mask` (true for the one copy of each subword that counts). All are
            (windows, subwords).
        """
        before, after = self.special.before, self.special.after
        window = min(window, self.max_length)
        size = window - len(before) - len(after)
        if size <= overlap:
            raise ValueError(
                f"A window of {window} subwords has no room for an overlap of {overlap}."
            )
        pieces = self.split([form for forms in texts for form in in_usual_case(forms)])
        counts = np.fromiter(map(len, pieces), np.int64)
        ids, words = np.fromiter(chain.from_iterable(pieces), np.int64), np.arange(len(pieces))
        words = words.repeat(counts)
        edges = np.concatenate([[0], counts.cumsum()])[[0, *accumulate(map(len, texts))]]
        cuts: list[tuple[int, range, range]] = []
        for first, last in pairwise(edges.tolist()):
            if shuffle_cuts and last - first > size:
                own = cut_windows(last - first, random.randint(size - size // 3, size), 0)
            else:
                own = cut_windows(last - first, size, overlap)
            cuts += [(first, span, core) for span, core in own]
        shape = len(cuts), len(before) + max(len(span) for _, span, _ in cuts) + len(after)
        table = {
            "input_ids": np.full(shape, self.special.padding, np.int64),
            "attention_mask": np.zeros(shape, np.int64),
            "subword_words": np.full(shape, -1, np.int64),
            "core_mask": np.zeros(shape, bool),
        }
        for row, (first, span, core) in enumerate(cuts):
            source, shift = slice(first + span.start, first + span.stop), len(before) - span.start
            length = len(before) + len(span) + len(after)
            table["input_ids"][row, :length] = np.concatenate([before, ids[source], after])
            table["attention_mask"][row, :length] = 1
            table["subword_words"][row, span.start + shift : span.stop + shift] = words[source]
            table["core_mask"][row, core.start + shift : core.stop + shift] = True
        return table


def parser_inputs(
    documents: Sequence[Document],
    corpora: Sequence[str],
    windows: Callable[[list[Sequence[str]]], Inputs],
) -> Inputs:
    """The parser's inputs. Documents with the same words and sentences share their windows."""
    first_word: dict[tuple[tuple[str, ...], tuple[int, ...]], int] = {}
    marks: list[int] = []
    places = np.full((len(documents), max(len(d.words) for d in documents)), -1)
    for row, document in zip(places, documents, strict=True):
        text = tuple(document.forms), tuple(_sentence_marks(document))
        if text not in first_word:
            first_word[text] = len(marks)
            marks += text[1]
        row[: len(document.words)] = first_word[text] + np.arange(len(document.words))
    inputs = windows([forms for forms, _ in first_word])
    hints = [corpora.index(d.corpus) + 1 if d.corpus in corpora else 0 for d in documents]
    return inputs | {
        "sentence_marks": np.array([*marks, _UNKNOWN])[inputs["subword_words"]],
        "word_index": places,
        "corpus_ids": np.array(hints),
    }


def _sentence_marks(document: Document) -> list[int]:
    starts = sentence_starts(document)
    marks = [_UNKNOWN if starts is None else _INSIDE_SENTENCE] * len(document.words)
    for index in starts or []:
        marks[index] = _SENTENCE_START
    return marks

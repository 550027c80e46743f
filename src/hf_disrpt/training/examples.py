"""Which documents a model may learn from."""

import warnings
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import accumulate, groupby, pairwise
from typing import Any
from zlib import crc32

import regex
from datasets import Dataset

from ..core.document import Document, sentence_starts, with_words
from ..core.remapping import excerpt
from ..core.trees import reconciled
from ..corpora.records import documents_of
from ..corpora.registry import how_to_restore
from ..corpora.relabelling import unify_labels
from ..models.collating import has_tree

# Shorter sentences, such as "Thank you.", recur without being copies.
_SHORTEST_COPY = 10
_PIECE = 1000  # words


def as_documents(data: object) -> list[Document]:
    """Documents from a list of them, a split of `load_corpus`, or a list of either."""
    if isinstance(data, Document):
        return [data]
    if isinstance(data, Dataset):
        return documents_of(data)
    if isinstance(data, str | Mapping) or not isinstance(data, Iterable):
        raise TypeError(f"Expected documents or one split of a corpus, not {type(data).__name__}.")
    return [document for item in data for document in as_documents(item)]


def trainable_documents(data: object, labels: Sequence[str] | None) -> list[Document]:
    """Copies of the unmasked documents, with any relation labels brought into `labels`."""
    documents = [document for document in map(with_words, as_documents(data)) if document.words]
    kept = [
        replace(document, relations=list(map(replace, document.relations)), _settled=None)
        for document in map(reconciled, documents)
        if not document.masked
    ]
    for corpus in dict.fromkeys(document.corpus for document in documents):
        name = corpus or "the data"
        if not any(document.corpus == corpus for document in kept):
            raise ValueError(f"All of {name} is masked with underscores. {how_to_restore(corpus)}")
        masked = dict.fromkeys(str(d.id) for d in documents if d.corpus == corpus and d.masked)
        if masked:
            warnings.warn(
                f"Left out masked documents of {name}: {', '.join(masked)}.", stacklevel=2
            )
    if labels is not None:
        unify_labels(kept, labels)
    return kept


def check_scripts(documents: Sequence[Document], tokenizers: Sequence[Any]) -> None:
    """Refuse a corpus whose letters no backbone has, since it would learn nothing from them."""

    @cache
    def is_unknown(letter: str) -> bool:
        return all(t.unk_token_id in t.encode(letter, add_special_tokens=False) for t in tokenizers)

    words = defaultdict[str | None, list[str]](list)
    for document in documents:
        words[document.corpus].extend(regex.findall(r"\p{L}+", document.text[:1000]))
    for corpus, own in words.items():
        lost = [[x for x in word if not x.isascii() and is_unknown(x)] for word in own]
        name, advice = corpus or "the data", "Choose a multilingual one."
        example = next((letters[0] for letters in lost if letters), "")
        if 2 * sum(map(len, lost)) > sum(map(len, own)):
            cause = f"its tokenizer lacks most of the letters, such as {example}"
            raise ValueError(f"The backbone cannot read {name}: {cause}. {advice}")
        # DiscoFLAN was published with such a tokenizer for Russian, so it is not refused.
        if 2 * sum(map(bool, lost)) > len(own):
            found = f"The backbone lacks a letter, such as {example}, of most words in {name}"
            warnings.warn(f"{found}. {advice}", stacklevel=2)


def some_of(documents: list[Document], words: int | None) -> list[Document]:
    """A fixed sample with about so many words. A larger sample holds any smaller one."""
    if words is None:
        return documents
    mixed = sorted(documents, key=lambda document: crc32(str(document.id).encode()))
    before = accumulate((len(document.words) for document in mixed), initial=0)
    return [document for document, count in zip(mixed, before, strict=False) if count < words]


def in_pieces(document: Document) -> list[Document]:
    """A long document without a tree is cut between sentences, to bound the memory of a step."""
    if len(document.words) <= 2 * _PIECE or not document.sentences or has_tree(document):
        return [document]
    starts = groupby(sentence_starts(document) or (), lambda start: start // _PIECE)
    edges = [*(next(own) for _, own in starts), len(document.words)]
    return [excerpt(document, a, b) for a, b in pairwise(edges)]


def without_overlap(train: Iterable[Document], held_out: Iterable[Document]) -> list[Document]:
    """The train documents, cut around each long sentence that a held-out document has too."""
    seen, kept, removed = _SeenText(held_out), [], Counter[str]()
    for document in train:
        copies = seen.copies_in(document)
        if not copies:
            kept.append(document)
            continue
        removed[document.corpus or "the data"] += len(copies)
        edges = [0, *(edge for copy in copies for edge in copy), len(document.words)]
        stretches = zip(edges[::2], edges[1::2], strict=True)
        kept += [excerpt(document, a, b) for a, b in stretches if b - a >= _SHORTEST_COPY]
    if removed:
        counts = ", ".join(f"{count} in {name}" for name, count in removed.items())
        warnings.warn(
            f"Left out train sentences that recur in dev or test: {counts}.", stacklevel=2
        )
    return kept


class _SeenText:
    """The long sentences of some documents, without case, spacing and punctuation.

    Where sentences are not marked, as in a `.tok` file, any long run of words counts as one.
    """

    def __init__(self, documents: Iterable[Document]) -> None:
        self.keys: set[str] = set()
        self.has_runs = False
        for document in documents:
            text, at = _letters(document)
            self.has_runs |= bool(text) and not document.sentences
            ranges = _long_sentences(document) if document.sentences else _runs(document)
            self.keys |= {text[at[a] : at[b]] for a, b in ranges} - {""}
        self.lengths: dict[str, set[int]] = defaultdict(set)  # of the keys, by their openings
        for key in self.keys:
            if len(key) >= _SHORTEST_COPY:
                self.lengths[key[:_SHORTEST_COPY]].add(len(key))

    def copies_in(self, document: Document) -> list[tuple[int, int]]:
        """The word ranges to leave out: whole sentences, where the document marks them."""
        text, at = _letters(document)
        copied = bytearray(len(text))
        for start in set(at) if self.has_runs or not document.sentences else ():
            for length in self.lengths.get(text[start : start + _SHORTEST_COPY], ()):
                if (key := text[start : start + length]) in self.keys:
                    copied[start : start + len(key)] = b"\1" * len(key)
        if document.sentences:
            return [
                (a, b)
                for a, b in _long_sentences(document)
                if text[at[a] : at[b]] in self.keys or set(copied[at[a] : at[b]]) == {1}
            ]
        # Punctuation has no letters, and so goes with the word before it.
        stretches = groupby(range(len(at) - 1), lambda n: at[n + 1] and copied[at[n + 1] - 1])
        found = [list(words) for is_copy, words in stretches if is_copy]
        return [(words[0], words[-1] + 1) for words in found]


def _letters(document: Document) -> tuple[str, list[int]]:
    """The letters and digits in lower case, and where among them each word starts."""
    words = ["".join(filter(str.isalnum, form.casefold())) for form in document.forms]
    return "".join(words), [0, *accumulate(map(len, words))]


def _runs(document: Document) -> Iterator[tuple[int, int]]:
    """Those of a few words and many numbers, such as a game's moves, recur by chance."""
    forms = document.forms
    for end in range(_SHORTEST_COPY, len(forms) + 1):
        run = forms[end - _SHORTEST_COPY : end]
        if 2 * len({form for form in run if form[:1].isalpha()}) >= _SHORTEST_COPY:
            yield end - _SHORTEST_COPY, end


def _long_sentences(document: Document) -> list[tuple[int, int]]:
    edges = pairwise([*(sentence_starts(document) or []), len(document.words)])
    return [(start, end) for start, end in edges if end - start >= _SHORTEST_COPY]

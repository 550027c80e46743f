"""Raw text to words with offsets, in any script, and where sentences and paragraphs start."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import pairwise

import regex
from icu4py.breakers import WordBreaker

from .document import Document, Offsets

MOST_CHARACTERS = 2_000_000  # a very long novel

_CHUNK = regex.compile(r"\S+")
_VISIBLE = regex.compile(r"[^\s\p{Cc}\p{Cf}]")
_SURROGATE = regex.compile(r"\p{Cs}")
# ICU keeps "didn't" and "qu'il" whole. The corpora split them, and "lorsqu'" is a connective.
_CLITIC = regex.compile(
    r"(?<=\p{L})(?=n['’]t$|['’](?:s|m|d|re|ve|ll)$)|(?<=\p{L}['’])(?=[aeiouhàâéèêîô]\p{L}*$)",
    regex.IGNORECASE,
)
_BLANK_LINE = regex.compile(r"(?>\r\n|\r|\n)[^\S\r\n]*[\r\n]|\u2029")


def check_text(text: str) -> str:
    if len(text) > MOST_CHARACTERS:
        raise ValueError(
            f"the text has {len(text):,} characters, and the limit is {MOST_CHARACTERS:,}. "
            "Split it into several documents."
        )
    # JSON escapes and command lines can carry code points that no tokenizer takes.
    if surrogate := _SURROGATE.search(text):
        raise ValueError(f"the text has half of a surrogate pair at character {surrogate.start()}.")
    return text


def is_visible(text: str) -> bool:
    return _VISIBLE.search(text) is not None


def split_words(text: str) -> list[Offsets]:
    """Offsets of the words and punctuation marks. Together they hold every visible character."""
    check_text(text)
    words: list[Offsets] = []
    offset = 0
    # ICU's own offsets count UTF-16 units and drift after an emoji, so add up the lengths.
    for piece in WordBreaker(text, "und"):
        if piece.isalnum():  # as most are
            words.append((offset, offset + len(piece)))
        elif piece != " ":
            words += _words_in(piece, offset)
        offset += len(piece)
    return words


def _words_in(piece: str, offset: int) -> Iterator[Offsets]:
    for chunk in _CHUNK.finditer(piece):
        if is_visible(chunk[0]):
            cuts = [0, *(cut.start() for cut in _CLITIC.finditer(chunk[0])), len(chunk[0])]
            start = offset + chunk.start()
            yield from ((start + left, start + right) for left, right in pairwise(cuts))


def with_words(document: str | Document) -> Document:
    if isinstance(document, str):
        document = Document(document)
    return document if document.words else replace(document, words=split_words(document.text))


def sentence_starts(document: Document) -> list[int] | None:
    if document.sentences is None:
        return None
    return [document.word_range(sentence)[0] for sentence in document.sentences]


def set_sentences(document: Document, starts: Iterable[int]) -> None:
    edges = pairwise([*starts, len(document.words)])
    document.sentences = [(document.words[a][0], document.words[b - 1][1]) for a, b in edges]


def paragraph_starts(document: Document) -> list[int]:
    """The first word, and each word that follows a blank line."""
    gaps = enumerate(pairwise(document.words), start=1)
    later = [i for i, (a, b) in gaps if _is_break(document.text[a[1] : b[0]])]
    return [0, *later] if document.words else []


def _is_break(gap: str) -> bool:
    return gap != " " and _BLANK_LINE.search(gap) is not None

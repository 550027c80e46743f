"""Raw text to words with offsets, in any script, and where sentences and paragraphs start."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import pairwise

import regex
from icu4py.breakers import WordBreaker

from .document import Document, Offsets

_CHUNK = regex.compile(r"\S+")
_VISIBLE = regex.compile(r"[^\p{Cc}\p{Cf}]")
_SURROGATE = regex.compile(r"\p{Cs}")
# ICU keeps "didn't" and "qu'il" whole. The corpora split them, and "lorsqu'" is a connective.
_CLITIC = regex.compile(
    r"(?<=\p{L})(?=n['’]t$|['’](?:s|m|d|re|ve|ll)$)|(?<=\p{L}['’])(?=[aeiouhàâéèêîô]\p{L}*$)",
    regex.IGNORECASE,
)
_BLANK_LINE = regex.compile(r"(?>\r\n|\r|\n)[^\S\r\n]*[\r\n]|\u2029")


def check_text(text: str) -> str:
    """JSON escapes and command lines can carry code points that no tokenizer takes."""
    if surrogate := _SURROGATE.search(text):
        raise ValueError(f"the text has half of a surrogate pair at character {surrogate.start()}.")
    return text


def split_words(text: str) -> list[Offsets]:
    """Offsets of the words and punctuation marks. Together they hold every visible character."""
    check_text(text)
    words: list[Offsets] = []
    offset = 0
    # ICU's own offsets count UTF-16 units and drift after an emoji, so add up the lengths.
    for piece in WordBreaker(text, "und"):
        for chunk in _CHUNK.finditer(piece):
            if _VISIBLE.search(chunk[0]):
                cuts = [0, *(cut.start() for cut in _CLITIC.finditer(chunk[0])), len(chunk[0])]
                start = offset + chunk.start()
                words += [(start + left, start + right) for left, right in pairwise(cuts)]
        offset += len(piece)
    return words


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
    later = [i for i, (a, b) in gaps if _BLANK_LINE.search(document.text[a[1] : b[0]])]
    return [0, *later] if document.words else []

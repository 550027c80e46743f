"""How long a text is, in words or in a tokenizer's tokens."""

import re
from collections.abc import Callable, Iterator, Sized
from itertools import pairwise
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Protocol

import regex
import tokenizers

from ..text.words import Offsets, split_words

Length = Callable[[str], int]

_BETWEEN_SPACES = re.compile(r"\S+")  # `re` agrees with `str.split` on what a space is
_UNSPACED = regex.compile(
    r"[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]"
)
_OPENING = regex.compile(r"[\p{Ps}\p{Pi}]*", regex.REVERSE)


class Encoder(Protocol):
    def encode(self, text: str, /) -> Sized: ...


Tokenizer = str | PathLike[str] | Encoder | Callable[[str], int | Sized]


def counted_words(text: str, start: int, end: int) -> Iterator[Offsets]:
    """What lies between white space, or each word of a script that has no spaces."""
    for piece in _BETWEEN_SPACES.finditer(text, start, end):
        cuts = sorted({0, *_unspaced_starts(piece[0]), len(piece[0])})
        yield from pairwise(piece.start() + cut for cut in cuts)


def _unspaced_starts(piece: str) -> Iterator[int]:
    """Punctuation stays with its word, as it does between spaces."""
    if _UNSPACED.search(piece):
        words = [(a, b) for a, b in split_words(piece) if any(map(str.isalnum, piece[a:b]))]
        for (_, end), (start, _) in pairwise(words):
            yield _OPENING.match(piece, end, start).start()


def count_words(text: str) -> int:
    return sum(1 for _ in counted_words(text, 0, len(text)))


def check_count(name: str, value: int, least: int = 1) -> None:
    if not isinstance(value, Integral) or value < least:
        raise ValueError(f"{name} must be a whole number, at least {least}, and not {value!r}.")


def token_counter(tokenizer: Tokenizer) -> Length:
    """The count includes any special tokens, since they take up room in a model too."""
    if isinstance(tokenizer, str | PathLike):
        tokenizer = _loaded(str(tokenizer))
    if isinstance(tokenizer, tokenizers.Tokenizer) and (tokenizer.truncation or tokenizer.padding):
        tokenizer = tokenizers.Tokenizer.from_str(tokenizer.to_str())  # the caller's stays as it is
        tokenizer.no_truncation()
        tokenizer.no_padding()
    encode = tokenizer.encode if hasattr(tokenizer, "encode") else tokenizer

    def length(text: str) -> int:
        tokens = encode(text)
        return len(tokens) if isinstance(tokens, Sized) else tokens

    return length


def _loaded(name: str) -> tokenizers.Tokenizer:
    path = Path(name).expanduser()
    try:
        if path.exists():
            file = path / "tokenizer.json" if path.is_dir() else path
            return tokenizers.Tokenizer.from_file(str(file))
        return tokenizers.Tokenizer.from_pretrained(name)
    except Exception as error:  # the library raises nothing narrower
        expected = "a tokenizer.json, or a folder or Hub id with one"
        raise OSError(f"Cannot load the tokenizer {name!r} ({error}). Give {expected}.") from None

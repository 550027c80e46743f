"""Raw text to words with offsets, in any script."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

import regex
from icu4py.breakers import WordBreaker

Offsets = tuple[int, int]

MAX_CHARACTERS = 2_000_000  # a very long novel

_CHUNK = regex.compile(r"\S+")
_VISIBLE = regex.compile(r"[^\s\p{Cc}\p{Cf}]")
_SURROGATE = regex.compile(r"\p{Cs}")
# ICU keeps "didn't" and "qu'il" whole. The corpora split them, and "lorsqu'" is a connective.
# Only known clitics are cut off, since "O'Hara", "aujourd'hui" and "Boston'da" are one word there.
_ELIDED = (
    "[cçdjlmnstv]|(?:jus|lors|puis|quoi)?qu|(?:a|da|de|ne|que|su)ll|(?:de)?gl|gliel"
    "|(?:qualc|ness)?un|anch|co[ms]|d[eo]v|mezz|qual|quant|quest|senz|tutt"
)
_CLITIC = regex.compile(
    r"(?<=\p{L})(?=n['’]t$|['’](?:s|m|d|re|ve|ll)$)"
    rf"|(?<=(?:^|['’])(?:{_ELIDED})['’])(?=[aeiouyhàâæéèêëìîïòôœùû])",
    regex.IGNORECASE,
)
# Text typed without a space after the full stop, which ICU takes for one word.
_CAPITALISED = r"\p{Lu}(?:\p{Ll}|['’]|$)"
_RUN_ON = regex.compile(
    rf"(?<=\p{{Ll}}{{2}})(?=\.{_CAPITALISED})|(?<=\p{{Ll}}{{2}}\.)(?={_CAPITALISED})"
)
EMOTICON = regex.compile(r"[:;=][-'^]?(?:\)+|\(+|[DPpO/\\|*\]\[])|<3|\^_*\^|-_-")
CODE = regex.compile(r"(?<![\w`])`(?!\s)[^`\r\n]{1,200}(?<!\s)`")
_IN_ADDRESS = r"[^\s<>\"`()\[\]\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\u3000-\u303f\uff00-\uffef]"
# What ICU would cut to pieces, although no reader does.
_WHOLE = regex.compile(
    rf"\b(?:(?:https?|ftp)://|www\.)(?:{_IN_ADDRESS}|\(\w*\))+(?<![.,;:!?'’”»*_])"
    r"|(?<![\w.+-])[A-Za-z0-9][A-Za-z0-9_.+-]{0,63}@[A-Za-z0-9-]+(?:\.[A-Za-z0-9-]+)+"
    r"|(?<![\w.])v?\d+(?:\.\d+){2,}+[-+][A-Za-z0-9]+(?:\.\d+)*"  # 2.1.0-beta.3
    r"|(?<!\S)\.\d+\b|\.{2,}|[!?]{2,}|-{2,}"
    rf"|(?<!\S)(?:{EMOTICON.pattern})(?![^\s.,!?])"
)
_MARK = regex.compile(r"(?:^|\s|(\p{L}))(?:[,.،](?=\s|$)|[，。])")
BLANK_LINE = regex.compile(r"(?>\r\n|\r|\n)[^\S\r\n]*[\r\n]|\u2029")


def check_text(text: str) -> str:
    if len(text) > MAX_CHARACTERS:
        raise ValueError(
            f"the text has {len(text):,} characters, and the limit is {MAX_CHARACTERS:,}. "
            "Split it into several documents."
        )
    # JSON escapes and command lines can carry code points that no tokenizer takes.
    if surrogate := _SURROGATE.search(text):
        raise ValueError(f"the text has half of a surrogate pair at character {surrogate.start()}.")
    return text


def is_visible(text: str) -> bool:
    return _VISIBLE.search(text) is not None


def visible_characters(text: str) -> str:
    return "".join(_VISIBLE.findall(text))


def split_words(text: str) -> list[Offsets]:
    """Offsets of the words and punctuation marks. Together they hold every visible character."""
    check_text(text)
    words: list[Offsets] = []
    done = 0
    for whole in _WHOLE.finditer(text):
        words += [*_icu_words(text[done : whole.start()], done), whole.span()]
        done = whole.end()
    return [*words, *_icu_words(text[done:], done)]


def _icu_words(text: str, offset: int) -> Iterator[Offsets]:
    # ICU's own offsets count UTF-16 units and drift after an emoji, so add up the lengths.
    for piece in WordBreaker(text, "und") if text.strip() else ():
        if piece.isalnum():  # as most are
            yield offset, offset + len(piece)
        elif piece != " ":
            yield from _words_in(piece, offset)
        offset += len(piece)


def _words_in(piece: str, offset: int) -> Iterator[Offsets]:
    for chunk in _CHUNK.finditer(piece):
        if is_visible(chunk[0]):
            found = (cut.start() for kind in (_CLITIC, _RUN_ON) for cut in kind.finditer(chunk[0]))
            cuts = sorted({0, *found, len(chunk[0])})
            start = offset + chunk.start()
            yield from ((start + left, start + right) for left, right in pairwise(cuts))


def annotated_words(texts: Sequence[str]) -> list[list[Offsets]]:
    """The words of each unit of a treebank's text, which its makers may have split already.

    They have if more of its commas and full stops stand alone than follow a letter.
    """
    marks = [mark for text in texts for mark in _MARK.findall(text)]
    if sum(not before for before in marks) > len(marks) / 2:
        return [[chunk.span() for chunk in _CHUNK.finditer(text)] for text in texts]
    return list(map(split_words, texts))


def parts_between(divider: re.Pattern[str], text: str, start: int, end: int) -> list[Offsets]:
    edges = [
        start,
        *(edge for gap in divider.finditer(text, start, end) for edge in gap.span()),
        end,
    ]
    return list(zip(edges[::2], edges[1::2], strict=True))

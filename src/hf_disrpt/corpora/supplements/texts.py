"""Plain text in many languages: bare, with its own sentences, or with connectives from a lexicon.

A lexicon's phrase counts as a connective where it opens a clause. Anywhere else it is left open,
and the other words count as none.
"""

import json
from bisect import bisect_left
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path
from zlib import crc32

import regex
from lxml import etree

from ...core.document import (
    Connective,
    Document,
    PartlyLabelled,
    paragraph_starts,
    set_sentences,
    with_words,
)
from ...core.remapping import excerpt
from ...storage.files import Record

_PASSAGE = 250  # words
SENTENCE_WORDS, DEV_PASSAGES = 27_000, 3  # of each language that has gold sentences
KEPT_OUT = 8  # passages of each language's unlabelled text, on which a student can be measured

# The lexicons of Connective-Lex.info, by language.
LEXICONS = {
    "ar": "arabic_d",
    "bn": "bangla_dimlex",
    "cs": "czedlex_connective_lex",
    "es": "Es-DiMLex",
    "fr": "lexconn_d",
    "hu": "dimlex_hu",
    "nl": "discodict",
    "pt": "ldm-pt_d",
    "ru": "Ru_XML",
    "tr": "TCL",
    "uk": "UK_DiMLex",
}
_WORDS = 25_000  # of each language
_OPENING = regex.compile(r"[\p{Terminal_Punctuation}\p{Pd}]+")
# Categories whose phrases open a clause as often without being connectives.
_DOUBTFUL = regex.compile(r"(?i)prep|adp|postp|noun|verb$|pron|other|unknown")


def passages(path: Path, words: int, *, with_sentences: bool = False) -> list[Document]:
    """A fixed sample of about so many words, taken from each source in turn.

    The documents that have gold sentences are in no other sample, so that their dev stays unseen.
    """
    by_source: dict[str, list[Record]] = {}
    with path.open("rb") as file:
        for line in sorted(file, key=crc32):
            if ("sentences" in (record := json.loads(line))) == with_sentences:
                by_source.setdefault(record["source"], []).append(record)
    sources = (_passages(records, with_sentences) for records in by_source.values())
    found: list[Document] = []
    for passage in (p for turn in zip_longest(*sources) for p in turn if p):
        passage.id = f"{path.stem}-{len(found)}"
        found.append(passage)
        if (words := words - len(passage.words)) <= 0:
            break
    return found


def _passages(records: list[Record], with_sentences: bool) -> Iterator[Document]:
    for record in records:
        document = with_words(record["text"])
        starts = paragraph_starts(document)
        if with_sentences:
            firsts = [start for start, _ in document.words]
            starts = sorted({0, *(bisect_left(firsts, at) for at in record["sentences"])})
            set_sentences(document, starts := [n for n in starts if n < len(firsts)])
        first = 0
        for end in [*starts, len(document.words)]:
            if end - first >= _PASSAGE or end == len(document.words):
                yield excerpt(document, first, min(end, first + 3 * _PASSAGE))
                first = end


def read_sentences(sources: Path, split: str) -> list[Document]:
    """The same amount of each language that has any. Dev has three passages of each."""
    found: list[Document] = []
    for path in sorted(sources.parent.glob("*.jsonl")) if split != "test" else ():
        own = passages(path, SENTENCE_WORDS, with_sentences=True)
        found += own[DEV_PASSAGES:] if split == "train" else own[:DEV_PASSAGES]
    return found


def read_unlabelled(sources: Path, split: str) -> list[Document]:
    """The same amount of each language, but five times as much English."""
    paths = sorted(sources.parent.glob("*.jsonl")) if split == "train" else ()
    samples = (passages(path, 400_000 if path.stem == "en" else 80_000) for path in paths)
    return [passage for own in samples for passage in own[KEPT_OUT:]]


class Lexicon:
    def __init__(self, path: Path) -> None:
        self.is_sure: dict[str, bool] = {}  # for each phrase
        suffixes = set()
        for entry in etree.parse(path).iter("entry"):
            kinds = [kind.text or "" for kind in entry.iter("cat")]
            is_doubtful = any(_DOUBTFUL.match(kind) for kind in kinds)
            for orth in entry.iter("orth"):
                parts = [part for part in orth.iter("part") if part.text]
                for part in parts:
                    phrase = "".join(regex.findall(r"[\w']", part.text.lower().replace("’", "'")))
                    if part.get("type") == "suffixal":
                        suffixes.add(part.text.split()[0])
                    elif phrase:
                        is_sure = len(parts) == 1 and not is_doubtful
                        self.is_sure[phrase] = is_sure or self.is_sure.get(phrase, False)
        self.suffixes = tuple(suffixes)

    def label(self, document: Document) -> PartlyLabelled:
        found = PartlyLabelled(document.text, id=document.id, words=document.words)
        forms = [form.lower().replace("’", "'") for form in document.forms]
        openings = set(paragraph_starts(document))
        for start, end in self._matches(forms):
            opens = start in openings or _OPENING.fullmatch(forms[start - 1])
            if opens and self.is_sure.get("".join(forms[start:end])):
                found.connectives.append(Connective(**vars(found.word_span(start, end))))
            else:
                found.unknown.append(found.word_span(start, end))
        return found

    def _matches(self, forms: list[str]) -> Iterator[tuple[int, int]]:
        """The longest at each place. Phrases are compared without spaces, as words may differ."""
        end = 0
        for start in range(len(forms)):
            ends = range(start + 1, min(start + 6, len(forms)) + 1) if start >= end else ()
            if known := [n for n in ends if "".join(forms[start:n]) in self.is_sure]:
                yield start, (end := known[-1])
            elif ends and forms[start].endswith(self.suffixes):
                yield start, start + 1


def weakly_labelled(lexicons: Path, texts: Path) -> list[Document]:
    found: list[Document] = []
    for language, name in LEXICONS.items():
        if (path := texts / f"{language}.jsonl").is_file():
            found += map(Lexicon(lexicons / f"{name}.xml").label, passages(path, _WORDS))
    return found

"""Copies of edited text as people type or dictate it, for a model to learn from.

Upper case, missing spaces and list markers need no copies, because the model never reads those.
"""

import random
import string
from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise

from ..document import Document, as_connective, sentence_starts, set_sentences

Forms = list[str | None]  # what stands for each word, if anything does


def roughened(document: Document) -> Document:
    """A copy with its sentences, units and connectives. The same document gives the same copy."""
    chance = random.Random(document.text)
    (change,) = chance.choices(list(_CHANGES), list(_CHANGES.values()))
    return _with_forms(document, change(document.forms, chance))


def as_transcript(document: Document) -> Document:
    """In lower case, without punctuation or paragraphs."""
    return _with_forms(document, _transcript(document.forms, random.Random()))


def _is_word(form: str) -> bool:
    return any(map(str.isalnum, form))


def _transcript(forms: Sequence[str], _: random.Random) -> Forms:
    return [form.lower() if _is_word(form) else None for form in forms]


def _chat(forms: Sequence[str], chance: random.Random) -> Forms:
    """Most capitals and half of the punctuation are gone."""
    typed = (form.lower() if chance.random() < 0.8 else form for form in forms)
    return [form if _is_word(form) or chance.random() < 0.5 else None for form in typed]


def _with_addresses(forms: Sequence[str], chance: random.Random) -> Forms:
    """Some names give way to addresses and numbers, which end no unit."""

    def made_up() -> str:
        a, b, c = ("".join(chance.choices(string.ascii_lowercase, k=n)) for n in (6, 4, 5))
        x, y = chance.randrange(20), chance.randrange(100)
        kinds = f"https://{a}.org/{b}?{c}={y}", f"www.{a}.com", f"{b}@{a}.net", f"{x}.{y}.{x % 7}"
        return chance.choice(kinds)

    return [
        made_up() if before.islower() and form.istitle() and chance.random() < 0.4 else form
        for before, form in pairwise(["", *forms])
    ]


_CHANGES: dict[Callable[[Sequence[str], random.Random], Forms], float] = {
    _transcript: 0.75,
    _chat: 0.15,
    _with_addresses: 0.1,
}


def _with_forms(document: Document, forms: Forms) -> Document:
    copy = Document.from_words((form for form in forms if form is not None), id=document.id)
    copy.corpus, places = document.corpus, [0, *accumulate(int(f is not None) for f in forms)]

    def moved(starts: Sequence[int]) -> list[int]:
        return sorted({places[start] for start in starts} - {len(copy.words)})

    if (starts := sentence_starts(document)) is not None:
        set_sentences(copy, moved(starts))
    units = moved([document.word_range(edu)[0] for edu in document.edus])
    copy.edus = [copy.word_span(*words) for words in pairwise([*units, len(copy.words)])]
    ranges = ([places[n] for n in document.word_range(span)] for span in document.connectives)
    copy.connectives = [as_connective(copy.word_span(a, b)) for a, b in ranges if a < b]
    return copy

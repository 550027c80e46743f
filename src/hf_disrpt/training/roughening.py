"""Copies of edited text as people type or dictate it, for a model to learn from.

Upper case, missing spaces and list markers need no copies, because the model never reads those.
"""

import random
import string
from collections.abc import Callable, Sequence
from itertools import pairwise

from ..core.document import Document
from ..core.remapping import with_forms

Forms = list[str | None]  # what stands for each word, if anything does


def roughened(document: Document) -> Document:
    """A copy with all its labels. Documents with the same words get the same changes."""
    chance = random.Random(" ".join(document.forms))
    (change,) = chance.choices(list(_CHANGES), list(_CHANGES.values()))
    return with_forms(document, change(document.forms, chance))


def as_transcript(document: Document) -> Document:
    """In lower case, without punctuation or paragraphs."""
    return with_forms(document, _transcript(document.forms, random.Random()))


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

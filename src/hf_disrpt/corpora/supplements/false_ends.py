"""Sentences with marks that seem to end them, of which real text has too few to learn from.

The word lists here only make train text. No parser consults them.
"""

import random
import re
from itertools import accumulate
from pathlib import Path

from ...core.document import Document, set_sentences, with_words
from .texts import read_sentences

_NAMES = "Alice, Ben, Carla, Dmitri, Esme, Farid, Grace, Hugo, Jun, Mr. Reed, Dad, Aunt Polly, I"
_TAGS = (
    "said, asked, cried, shouted, yelled, called, screamed, exclaimed, replied, whispered, gasped, "
    "snapped, roared, added, said at last, called from the hall, cried in alarm"
)
_DEEDS = (
    "turned away, opened the window, ran outside, sat down again, looked at the clock, was tired, "
    "had heard enough, took the letter, stood up, did not answer, said nothing, called a taxi"
)
_CLIPPED = re.compile(r"[^aeiou]*[aeiou]+[^aeiou]{1,2}")


def read_false_ends(sources: Path, split: str) -> list[Document]:
    """Three changed copies of each English passage, and one of every tenth in any language."""
    passages = read_sentences(sources, split) if split == "train" else []
    english = [own for own in passages if str(own.id).startswith("en-")]
    chosen = enumerate([*english * 3, *passages[::10]])
    return [_changed(passage, number, number < 3 * len(english)) for number, passage in chosen]


def _changed(passage: Document, seed: int, is_english: bool) -> Document:
    chance, sentences = random.Random(seed), list[str]()
    words = re.findall(r"\b[a-z]{6,}\b", passage.text)
    for start, end in passage.sentences or ():
        text, draw = passage.text[start:end], chance.random()
        if is_english and draw < 0.6 and re.fullmatch(r'[A-Z][^"“”]{2,70}\w[.!?]', text):
            sentences += _spoken(text[:-1], chance)
        elif words and draw > 0.75 and (places := list(re.finditer(r"(?<= )[a-z]{5,}\b", text))):
            first, last = chance.choice(places).span()
            sentences.append(text[:first] + _citation(words, chance) + text[last:])
        else:
            sentences.append(text)
    forms = [with_words(sentence).forms for sentence in sentences]
    document = Document.from_words(form for own in forms for form in own)
    document.id = f"{passage.id}-{seed}"
    set_sentences(document, accumulate(map(len, forms[:-1]), initial=0))
    return document


def _spoken(words: str, chance: random.Random) -> list[str]:
    """A quotation and its speech tag are one sentence. What someone does next is another."""
    name, tag, deed = (chance.choice(own.split(", ")) for own in (_NAMES, _TAGS, _DEEDS))
    opening, closing = chance.choice([('"', '"'), ("“", "”")])
    if chance.random() < 0.4:  # a cry is short
        words = " ".join(words.split()[: chance.randint(1, 3)]).rstrip(",;:")
    said = f"{opening}{words}{chance.choice('!!!?')}{closing}"
    return [f"{said} {name} {tag}."] if chance.random() < 0.65 else [said, f"{name} {deed}."]


def _citation(words: list[str], chance: random.Random) -> str:
    """As of a statute or a journal: some words, most of them clipped, and a number."""

    def clipped(word: str) -> str:
        short = found[0] if (found := _CLIPPED.match(word)) else word[:3]
        return chance.choices([f"{short}.", f"{word[0]}.", word], [7, 2, 1])[0].title()

    parts = map(clipped, chance.choices(words, k=chance.randint(2, 4)))
    mark, part = chance.choice(["", "", "§ "]), chance.choice(["", "", "(a)", "(d)(2)", ".12"])
    return f"{' '.join(parts)} {mark}{chance.randint(1, 10 ** chance.randint(1, 3))}{part}"

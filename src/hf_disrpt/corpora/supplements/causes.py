"""Three English corpora of causes, brought to the guidelines of one of them, BECauSE.

The word lists here only sort out the other two corpora's labels. No parser consults them.
"""

import ast
import csv
import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import pairwise
from pathlib import Path

from ...core.document import Cause, Document, PartlyLabelled, Span, paragraph_starts, with_words
from ...core.remapping import excerpt, remapped
from ...formats.brat import read_brat

_HEARINGS = {"train": "110hhrg44900-1", "dev": "111shrg61651", "test": "110hhrg44900-2"}
_SENTENCES = 12  # to a document, since a parser seldom reads one alone
_PASSAGE = 400  # words of a hearing to a train document

_CAUSING = (
    r"caus(?:e[sd]?|ing)|result(?:s|ed|ing)?|trigger\w*|(?:lead(?:s|ing)?|led)(?= to)|induc\w+"
    r"|provok\w+|instigat\w+|spark(?:s|ed|ing)|prompt(?:s|ed|ing)|stem(?:s|med|ming)|ensu(?:ed|es)"
    r"|(?:due|owing|thanks)(?= to)|because|responsible(?= for)|reasons?|fuell?(?:ed|ing)"
)
# These also say who made a thing, or where it is from.
_MAKING = (
    r"generat(?:e[sd]?|ing)|produc(?:e[sd]?|ing)|creat(?:e[sd]?|ing)|aris\w+|arose|originat\w+"
    r"|(?:com(?:es?|ing)|came)(?= from)|source(?= of)"
)
_SIGNAL = re.compile(rf"(?i)\b(?:{_CAUSING}|{_MAKING})\b(?: (?:by|from|in|to|of|for|off)\b)?")
# What BECauSE often marks, and the others may or may not have.
_CUE = re.compile(
    rf"(?i){_SIGNAL.pattern}|\b(?:so|thus|hence|therefore|why|since|if|unless|when|after|following"
    r"|given|too|enough|ma[kd](?:es?|ing)|(?:allow|enabl|ensur|forc|help|prevent|requir|stop"
    r"|avoid|promot|facilitat|encourag|discourag|contribut|driv|permit|block|need)\w{0,3})\b"
)
# Signals of the Causal News Corpus. The first kind is right, and the second is mostly a purpose.
_NEWS_CAUSE = re.compile(
    r"(?i)for|as|over|if|since|so|thus|hence|thereby|forcing|leaving|left|made|making|ensured"
    r"|prevented|on account of|in (?:the )?wake of|in response to|in view of|as a result of"
)
_NEWS_OTHER = re.compile(
    r"(?i)\b(?:to|that|in|despite|(?:al)?though|even|till|until|about|against|as part|with|by|at"
    r"|(?:demand|protest|seek|alleg|accus|condemn|say|call|ask|urg|oppos)\w*)\b"
)
# What ties a phrase to the signal after it, as in "the fire [that was] caused by".
_TIE = re.compile(
    r"(?i)(?:\W|\b(?:that|which|who|is|are|was|were|ha(?:s|ve|d)|be(?:en|ing)?|can|could|may"
    r"|will|would|also|often|to|and|an?|the|one|of|most|main|major|leading|common|\w+ly)\b)*$"
)
_DETERMINED = re.compile(r"(?i)\b(?:an?|the|this|these|his|her|its|their|my|our) (?:[\w-]+ ){0,2}$")


def read_because(folder: Path, split: str) -> list[Document]:
    (hearing,) = read_brat(folder / f"CHRG-{_HEARINGS[split]}.ann")
    if split != "train":
        return [hearing]
    edges = [0]
    for start in paragraph_starts(hearing):
        edges += [start] * (start - edges[-1] >= _PASSAGE)
    return [excerpt(hearing, *words) for words in pairwise([*edges, len(hearing.words)])]


def read_causal_news(train: Path, split: str) -> list[Document]:
    """It counts purposes, protests and mere order in time as causes. Those are left out."""
    if split == "test":
        return []
    with train.with_name(train.name.replace("train", split)).open(
        encoding="utf-8-sig", newline=""
    ) as file:
        rows = list(csv.DictReader(file))
    pairs = ((row["text"], ast.literal_eval(row["causal_text_w_pairs"])) for row in rows)
    return _joined([_news_sentence(*pair) for pair in pairs], "news")


def _news_sentence(text: str, tagged: Sequence[str]) -> PartlyLabelled:
    sentence = _sentence(text)
    sentence.causes, doubts = [], [match.span() for match in _CUE.finditer(text)]
    for plain, spans in map(_untagged, tagged):
        if plain != text or not {"ARG0", "ARG1", "SIG0"} <= spans.keys():
            continue
        marked = sentence.span(*spans["SIG0"])
        known = _NEWS_CAUSE.fullmatch(text, *spans["SIG0"]) or _SIGNAL.search(text, *spans["SIG0"])
        if known and "SIG1" not in spans:
            cause, effect = (_beside(sentence, spans[name], marked) for name in ("ARG0", "ARG1"))
            sentence.causes.append(Cause(cause, effect, sentence.span(*known.span())))
        elif known or not _NEWS_OTHER.match(marked.text):
            doubts.append(spans["SIG0"])
    signals = {cause.signal.end_char for cause in sentence.causes if cause.signal}
    sentence.unknown = [sentence.span(a, b) for a, b in doubts if b not in signals]
    return sentence


def _beside(sentence: Document, side: tuple[int, int], signal: Span) -> tuple[Span, ...]:
    """A side without the signal, which this corpus counts as part of it."""
    start, end = side
    parts = (start, min(end, signal.start_char)), (max(start, signal.end_char), end)
    texts = (sentence.span(a, b) for a, b in parts if a < b)
    return tuple(span for span in texts if span.text.strip())


def read_semeval(train: Path, split: str) -> list[Document]:
    """Task 8 of SemEval-2010 marks two nouns. The signal is sought between them."""
    if split != "train":
        return []
    rows = re.findall(r'\t"(.*)"\s+(\S+)', train.read_text(encoding="utf-8"))
    return _joined([s for n, row in enumerate(rows) for s in _semeval_sentence(n, *row)], "semeval")


def _semeval_sentence(number: int, tagged: str, label: str) -> Iterator[PartlyLabelled]:
    text, nouns = _untagged(tagged)
    sentence, (start, left), (right, end) = _sentence(text), nouns["e1"], nouns["e2"]
    signals = list(_SIGNAL.finditer(text, left, right))
    if not label.startswith("Cause-Effect"):
        if signals or number % 4 == 0:  # the rest would teach little
            denied = {s.start() for s in signals if re.match(_MAKING, s[0])}
            cues = (cue.span() for cue in _CUE.finditer(text) if cue.start() not in denied)
            sentence.unknown = [sentence.span(*cue) for cue in cues]
            yield sentence
    elif signals := signals or list(re.compile(r"\bfrom\b").finditer(text, left, right)):
        signal, determined = signals[-1], _DETERMINED.search(text, 0, start)
        tie = _TIE.search(text, left, signal.start())
        first = sentence.span(
            determined.start() if determined else start, tie.start() if tie else left
        )
        second = sentence.span(signal.end() + 1, end)
        cause, effect = (first, second) if label.endswith("(e1,e2)") else (second, first)
        sentence.causes = [Cause((cause,), (effect,), sentence.span(*signal.span()))]
        # Either phrase may run on outwards, as far as the next punctuation.
        outside = (w for w in sentence.words if w[1] <= first.start_char or w[0] >= end)
        spans = (sentence.span(*word) for word in outside)
        sentence.unknown = [span for span in spans if span.text not in ",.;:!?"]
        yield sentence


def _sentence(text: str) -> PartlyLabelled:
    return PartlyLabelled(text, words=with_words(text).words, causes=[])


def _untagged(tagged: str) -> tuple[str, dict[str, tuple[int, int]]]:
    """The text without tags such as <e1>, and the offsets that each pair of them encloses."""
    text, places = "", dict[str, list[int]]()
    for number, piece in enumerate(re.split(r"</?(e[12]|ARG[01]|SIG\d)>", tagged)):
        if number % 2:
            places.setdefault(piece, []).append(len(text))
        else:
            text += piece
    return text, {name: (own[0], own[-1]) for name, own in places.items()}


def _joined(sentences: Sequence[PartlyLabelled], name: str) -> list[Document]:
    """Each sentence is a paragraph."""
    documents: list[Document] = []
    for first in range(0, len(sentences), _SENTENCES):
        parts, at = sentences[first : first + _SENTENCES], 0
        whole = PartlyLabelled("\n\n".join(part.text for part in parts), id=f"{name}-{first}")
        whole.causes = []
        for part in parts:
            moved = remapped(part, whole.text, partial(_shifted, at))
            whole.words += moved.words
            whole.causes += moved.causes or []
            whole.unknown += moved.unknown
            at += len(part.text) + 2
        documents.append(whole)
    return documents


def _shifted(by: int, start: int, end: int) -> tuple[int, int]:
    return start + by, end + by

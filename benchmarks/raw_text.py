"""Scores from plain text: our own words and units, no sentences and no corpus hint."""

import re
from dataclasses import replace

from hf_disrpt import score
from hf_disrpt.core.tasks import spans_of
from hf_disrpt.metrics.alignment import Places


def plain_text(document):
    """The words, spaced as people write them. The files keep only the words."""
    if (document.corpus or "")[:3] in ("zho", "tha"):
        return re.sub(r"(?<![A-Za-z0-9]) | (?![A-Za-z0-9])", "", document.text)
    text = re.sub(r" (?=[,.;:!?)\]%”»،؟]|n['’]t\b|['’](?:s|m|d|re|ve|ll)\b)", "", document.text)
    return re.sub(r"(?<=[(\[“«¿¡]) |(?<=\w['’]) (?=[aeiouhàéèê])", "", text)


def raw_f1(gold, parsed, task):
    if task == "relations":
        return score(
            gold, [replace(p, id=g.id) for g, p in zip(gold, parsed, strict=True)], task="links"
        )["labelled"]
    ours, theirs = set(items(gold, task)), set(items(parsed, task))
    return 2 * len(ours & theirs) / (len(ours) + len(theirs))


def items(documents, task):
    """Where each unit starts, or where each connective lies."""
    for number, document in enumerate(documents):
        for place in map(Places(document), spans_of(document, task)):
            yield number, place[0] if task == "segmentation" else place

"""Scores from plain text: our own words and units, no sentences and no corpus hint."""

import re
from itertools import accumulate

from hf_disrpt.trees import join_same_units


def plain_text(document):
    """The words, spaced as people write them. The files keep only the words."""
    if (document.corpus or "")[:3] in ("zho", "tha"):
        return re.sub(r"(?<![A-Za-z0-9]) | (?![A-Za-z0-9])", "", document.text)
    text = re.sub(r" (?=[,.;:!?)\]%”»،؟]|n['’]t\b|['’](?:s|m|d|re|ve|ll)\b)", "", document.text)
    return re.sub(r"(?<=[(\[“«¿¡]) |(?<=\w['’]) (?=[aeiouhàéèê])", "", text)


def items(documents, task):
    """What is compared. Places count the characters that are not spaces, as both texts have."""
    for number, document in enumerate(documents):
        place = [0, *accumulate(not character.isspace() for character in document.text)]
        if task == "segmentation":
            yield from ((number, place[edu.start_char]) for edu in document.edus)
        elif task == "connectives":
            yield from (
                (number, place[s.start_char], place[s.end_char]) for s in document.connectives
            )
        else:
            for r in join_same_units(document.relations):
                if r.source and r.target:
                    yield (
                        number,
                        place[r.source[0].start_char],
                        place[r.target[0].start_char],
                        r.label,
                    )


def raw_f1(gold, parsed, task):
    """A relation is right if its label is, and both of its units start where gold's do."""
    ours, theirs = set(items(gold, task)), set(items(parsed, task))
    return 2 * len(ours & theirs) / (len(ours) + len(theirs))


def raw_outcomes(gold, parsed, task):
    """Each span's score, and whether it is right."""
    right = set(items(gold, task))
    spans = [s for d in parsed for s in (d.edus if task == "segmentation" else d.connectives)]
    return [(s.score, item in right) for s, item in zip(spans, items(parsed, task), strict=True)]

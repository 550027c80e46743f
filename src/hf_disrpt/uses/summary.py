"""A summary made of a document's own sentences, or of their main clauses."""

import warnings
from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby

import regex

from ..core.document import SAME_UNIT, Document, Span
from ..core.trees import Link, reconciled, unit_links
from ..text.sentences import SENTENCE_END, space_between
from .lengths import check_count, count_words
from .reading import Reading
from .salience import candidates, ranked

_FULL = 0.85  # what little room is left after this would go to asides, only because they are short

_JOINTS = ",;:–—，；：、،؛ "
_SET_OFF = regex.compile(r"[,;，،(（\[—–-]")
_STOP = regex.compile(r"(?r)( ?\p{Sentence_Terminal}+)[\p{Pe}\p{Pf}\"' ]*$")
_QUOTED_COMMA = regex.compile(r"[,，]([\p{Pf}\"'])$")
_BEFORE_TAG = regex.compile(r"(?r)[,，\p{Pf}\"]+$")
# Without these, a clause is a fragment, or claims what the text does not.
_NEEDED = (SAME_UNIT, "attribution", "condition", "alternation")
# Any other is needed unless a comma sets it off: "the bus that was late", but not ", which was".
_LOOSE = ("causal", "explanation", "concession", "contrast", "conjunction")


class Summary(str):
    """A summary's text, with a line for each sentence that it draws on. `spans` has its units."""

    spans: list[Span]


def summarize(document: Document, max_words: int, clauses: bool) -> Summary:
    """See `Document.summary`."""
    check_count("max_words", max_words)
    reading, links = Reading(document), unit_links(reconciled(document))
    if not document.edus and reading.blocks:
        raise ValueError(f"Document {document.id!r} has no units to choose from. Parse it first.")
    sentences = candidates(reading)
    chosen = {} if clauses else _chosen(reading, links, [[units] for units in sentences], max_words)
    chosen = chosen or _chosen(
        reading, links, [clauses_of(document, links, units) for units in sentences], max_words
    )
    if document.edus and not chosen:
        message = f"Document {document.id!r} has no main clause of at most {max_words} words"
        warnings.warn(f"{message}, so its summary is empty.", stacklevel=3)
    summary = Summary("\n".join(mended(reading, sentences[n], chosen[n]) for n in sorted(chosen)))
    summary.spans = [document.edus[unit] for number in sorted(chosen) for unit in chosen[number]]
    return summary


def _chosen(
    reading: Reading, links: dict[int, Link], sentences: list[list[list[int]]], max_words: int
) -> dict[int, list[int]]:
    """The units to keep of some sentences. Each comes in parts, of which the first is the main."""
    wholes = [sorted(unit for part in parts for unit in part) for parts in sentences]
    mains = [
        (w[0], mended(reading, w, parts[0])) for w, parts in zip(wholes, sentences, strict=True)
    ]
    sizes = [count_words(text) for _, text in mains]
    chosen, room = dict[int, list[int]](), max_words
    spare = 0 if sum(sizes) <= max_words else (1 - _FULL) * max_words

    def fits(number: int) -> bool:
        return sizes[number] <= room and room >= spare

    for number in ranked(reading, links, mains, fits):
        chosen[number], room = sentences[number][0], room - sizes[number]
    for number in chosen:
        for part in sentences[number][1:]:
            longer = sorted(chosen[number] + part)
            more = count_words(mended(reading, wholes[number], longer)) - sizes[number]
            if more > room:
                break
            chosen[number], sizes[number], room = longer, sizes[number] + more, room - more
    return chosen


def sentence_order(reading: Reading) -> list[list[int]]:
    """The units of each sentence that a summary can have, from the first to be chosen."""
    sentences, links = candidates(reading), unit_links(reconciled(reading.document))
    passages = [(units[0], reading.clean(*reading.extent(units))) for units in sentences]
    return [sentences[number] for number in ranked(reading, links, passages)]


def clauses_of(document: Document, links: dict[int, Link], units: Sequence[int]) -> list[list[int]]:
    """A sentence's units in groups that go together: the main clause, and each after its head."""
    dependents = defaultdict[int | None, list[int]](list)
    for unit in units:
        is_within = unit in links and units[0] <= links[unit].head <= units[-1]
        dependents[links[unit].head if is_within else None].append(unit)
    from_the_top, clauses = list(dependents[None]), [dependents[None]]
    clause_of = dict.fromkeys(from_the_top, clauses[0])
    for head in from_the_top:
        from_the_top += dependents[head]
        for unit in dependents[head]:
            clause_of[unit] = clause_of[head] if _is_needed(document, unit, links[unit]) else []
            clauses += [clause_of[unit]] * (not clause_of[unit])
            clause_of[unit].append(unit)
    return list(map(sorted, clauses))


def _is_needed(document: Document, unit: int, link: Link) -> bool:
    if link.label in (*_NEEDED, *_LOOSE):
        return link.label in _NEEDED
    edge = unit if link.head < unit else link.head  # where it meets what it depends on
    before, after = document.edus[edge - 1 : edge + 1]
    return not _SET_OFF.search(before.text[-1:] + after.text[:1])


def mended(reading: Reading, sentence: Sequence[int], kept: Sequence[int]) -> str:
    """Some units of a sentence, without the punctuation that held the others in place."""
    whole = reading.clean(*reading.extent(sentence))
    if len(kept) == len(sentence):
        return whole
    text, edus = "", reading.document.edus
    for _, run in groupby(enumerate(kept), lambda pair: pair[1] - pair[0]):
        units = [unit for _, unit in run]
        if text and edus[units[0]].start_char in reading.speech_tags:
            tail = _BEFORE_TAG.search(edus[units[0] - 1].text)
            text += tail[0] if tail else ""
        part = reading.clean(*reading.extent(units)).strip(_JOINTS)
        is_glued = not text or SENTENCE_END.fullmatch(part)
        text += ("" if is_glued else space_between(text, part)) + part
    for pair in ('""', "“”", "«»", "()", "「」"):
        if sum(map(pair.__contains__, text)) % 2:
            text = text.replace(pair[0], "").replace(pair[1], "").strip(_JOINTS)
    if text.count("‘") > text.count("’"):  # which is an apostrophe too
        text = text.replace("‘", "")
    if (stop := _STOP.match(whole)) and not SENTENCE_END.match(text):
        quoted = _QUOTED_COMMA.sub(rf"{stop[1]}\1", text)
        text = quoted if quoted != text else text + stop[1]
    is_plain = text.partition(" ")[0].islower()  # unlike "iPhone"
    return text[:1].upper() + text[1:] if is_plain and whole.lstrip('"“‘«(')[:1].isupper() else text

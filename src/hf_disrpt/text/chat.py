"""The names and times that open the messages of a chat log or a transcript."""

from collections import Counter
from typing import NamedTuple

import regex

PARTICLES = r"(?: (?:d[aeiou]|de[lnr]|l[ae]|v[ao]n|al|bin))*"
NAME = rf"[\[@]?\p{{L}}[\w.'’-]{{0,20}}(?:{PARTICLES} [\p{{Lu}}\d][\w.'’-]{{0,20}}){{0,2}}\]?"
_DAY = r"\d{1,4}[-/.]\d\d?[-/.]\d{1,4}\.?|(?:\p{L}{3,9} \d\d?,|\d\d? \p{L}{3,9}) \d{4}"
_DATE = rf"(?P<date>(?:{_DAY}|Today|Yesterday)(?:[,،]?\h(?:\p{{Ll}}{{1,3}}\h)?|T))?"
_HALF = r"(?:\h?(?:(?P<am>[Aa]\.?\h?[Mm]\b\.?|上午|ص\b)|(?P<pm>[Pp]\.?\h?[Mm]\b\.?|下午|م\b)))?"
_TIME = (
    rf"(?P<bracket>[\[(])?{_DATE}{_HALF}(?P<clock>\d\d?)(?:(?(date)[:.]|:)(?P<clock>\d\d)){{1,2}}"
    rf"(?:[.,]\d{{1,6}})?Z?{_HALF}(?P<date>, (?:{_DAY}))?(?(bracket)[\])])"
)
SPEAKER = regex.compile(rf"(?:{_TIME}\s*)?(?:<[^<>\s]{{1,30}}>\s|{NAME}\s?(?:{_TIME})?(?::\s|：))")
# Words before a colon that are no speaker's name.
LEAD_IN = regex.compile(
    r"(?i)remember|note|warning|caution|important|attention|listen|look|tip|hint|example|update"
    r"|reminder|first|second|third|next|finally|myth|fact|true|false|pros?|cons?|cause|summary"
    r"|(?:step|rule|part|chapter|lesson) \w+"
)
_CONTACT = (
    r"<[ @+]?(?P<speaker>(?P<nick>[^<>\r\n]{1,40}))>"
    r"|From (?P<speaker>[^:\r\n]{1,50}) to [^:\r\n]{1,50}:"
    r"|(?P<speaker>[^:：\t\r\n]{1,50})(?::(?!\S)|：|\t)"
)
_HEAD = regex.compile(
    rf"(?<![^\r\n])[\u200e\u200f]?(?:{_TIME}(?:\h[-–])?\h{{1,9}}(?P<contact>{_CONTACT})?"
    r"|(?P<notice>===|\*\*\*|-!-|-->|<--) "
    rf"|(?P<speaker>{NAME}),?\h{{1,9}}(?:[-–—]\h)?{_TIME}(?:(?(bracket):|(?!))|\h*(?=[\r\n])))"
)
# A telephone's contacts have names of any kind. Words in lower case are more likely a sentence's.
_WORDY = regex.compile(r" \p{Ll}.* \p{Ll}")


class Head(NamedTuple):
    start: int
    end: int
    speaker: str | None
    time: float | None  # seconds since midnight, or since the start of a recording


def message_heads(text: str) -> list[Head]:
    """What opens each message, if the text is a log."""
    found = list(_HEAD.finditer(text))
    uses = Counter(head["speaker"] for head in found if head["speaker"])
    is_marked = [any(head.group("date", "bracket", "nick")) for head in found]
    # A bare time also opens a verse or an item of an agenda, but then no name comes back.
    if not (sum(is_marked) > 1 or max(uses.values(), default=0) > 1 or _are_titles(found)):
        return []
    clocks = [list(map(int, head.captures("clock"))) for head in found if head["clock"]]
    is_dated = any(any(head.group("date", "am", "pm")) for head in found)
    is_recording = not is_dated and (clocks[0][0] == 0 or max(clocks)[0] > 23)
    heads = []
    for head, marked in zip(found, is_marked, strict=True):
        name, end = head["speaker"], head.end()
        if head["contact"] and uses[name] == 1 and _WORDY.search(name) and not head["nick"]:
            name, end = None, head.start("contact")
        if name or marked or head["notice"]:
            time = _seconds(head, is_recording) if head["clock"] else None
            heads.append(Head(head.start(), end, name and name.strip(), time))
    return heads


def _are_titles(found: list[regex.Match]) -> bool:
    """Whether names and times stand on lines of their own, or a dated message opens the text."""
    named = [head for head in found if head["speaker"]]
    is_dated = any(head["date"] and not head.start() for head in named)
    return is_dated or sum(not head["contact"] for head in named) > 1


def _seconds(head: regex.Match, is_recording: bool) -> float:
    numbers = list(map(int, head.captures("clock")))
    hours, minutes, seconds = [0, *numbers][-3:] if is_recording else [*numbers, 0][:3]
    if head["am"] or head["pm"]:
        hours = hours % 12 + 12 * bool(head["pm"])
    return float(3600 * hours + 60 * minutes + seconds)

"""The names and times that open the messages of a chat log or a transcript."""

from collections import Counter
from typing import NamedTuple

import regex

from .words import Offsets

PARTICLES = r"(?: (?:d[aeiou]|de[lnr]|l[ae]|v[ao]n|al|bin))*"
NAME = rf"[\[@]?\p{{L}}[\w.'’-]{{0,20}}(?:{PARTICLES} [\p{{Lu}}\d][\w.'’-]{{0,20}}){{0,2}}\]?"
_DAY = (
    r"\d{1,4}(?:[-/]|\. ?)\d\d?(?:[-/]|\. ?)\d{1,4}\.?|(?<=\[)\d\d?/\d\d?"
    r"|(?:\p{L}{3,9} \d\d?,|\d\d? \p{L}{3,9}) \d{4}"
)
_DATE = rf"(?P<date>(?:{_DAY}|Today|Yesterday)(?:[,،]?\h(?:\p{{Ll}}{{1,3}}\h)?|T))?"
_HALF = (
    r"(?:\h?(?:(?P<am>[Aa]\.?\h?[Mm]\b\.?|vorm\.|morgens|上午|早上|凌晨|午前|오전 ?|ص\b)"
    r"|(?P<pm>[Pp]\.?\h?[Mm]\b\.?|nachm\.|abends|下午|晚上|午後|오후 ?|م\b)|mittags|中午))?"
)
_TIME = (
    rf"(?P<bracket>[\[(])?{_DATE}{_HALF}(?P<clock>\d\d?)(?:(?(date)[:.]|:)(?P<clock>\d\d)){{1,2}}"
    rf"(?:[.,]\d{{1,6}})?Z?{_HALF}(?P<date>, (?:{_DAY}))?(?(bracket)[\])])"
)
SPEAKER = regex.compile(rf"(?:{_TIME}\s*)?(?:<[^<>\s]{{1,30}}>\s|{NAME}\s?(?:{_TIME})?(?::\s|：))")
# Words before a colon that are no speaker's name.
LEAD_IN = regex.compile(
    r"(?i)remember|note|warning|caution|important|attention|listen|look|tip|hint|example|update"
    r"|reminder|first|second|third|next|finally|myth|fact|true|false|pros?|cons?|cause|summary"
    r"|symptom|problem|solution|fix|impact|action|item|status|date"
    r"|(?:step|rule|part|chapter|lesson) \w+"
)
_CONTACT = (
    r"<[ @+]?(?P<speaker>(?P<nick>[^<>\r\n]{1,40}))>"
    r"|From \h?(?P<speaker>[^:\r\n]{1,50}?)(?: to [^:\r\n]{1,50}| ):"
    r"|(?P<speaker>[^:：\t\r\n]{1,50})(?::(?!\S)|：|\t)"
)
# A name on a line of its own may be "Lee, Ann", or have "(Guest)" or an emoji after it.
_TITLE = rf"{NAME}(?:, {NAME})?(?: \([^()\r\n]{{1,20}}\)\]?| :\w{{1,30}}:| \p{{So}}{{1,4}})?"
_HEAD = regex.compile(
    rf"(?<![^\r\n])[\u200e\u200f]?(?:{_TIME}(?:\h[-–])?\h{{1,9}}(?:(?P<contact>{_CONTACT})"
    rf"|(?P<below>(?(bracket)|(?<=:\d\d:\d\d\h+)){_TITLE})(?<!\.)(?=\h*\R(?![\[(]\d)[^\r\n]))?"
    r"|(?P<notice>===|\*\*\*|-!-|-->|<--) "
    rf"|(?P<speaker>{_TITLE})(?:,|:(?= \())?(?P<gap>\h{{1,9}}|\R\h{{1,9}})(?:[-–—]\h)?{_TIME}"
    r"(?:(?(bracket):|(?!))|\h*(?=[\r\n])))"
)
# A telephone's contacts have names of any kind. Words in lower case are more likely a sentence's.
WORDY = regex.compile(r" \p{Ll}.* \p{Ll}")
_VERSE = regex.compile(r"\p{L}+ [1-9]\d?:\d\d")  # such as "John 3:16" and "Monday 10:30"
# As Whisper prints them, and as YouTube shows them.
CAPTION_TIME = regex.compile(
    r"(?<![^\r\n])(?:\[?[\d:.,]{5,12} --> [\d:.,]{5,12}\]?|(?:\d\d?:){1,2}\d\d(?=\h*[\r\n]))"
)
_BRACKETED = regex.compile(r"^\[(.*)\]$")


class Head(NamedTuple):
    start: int
    end: int
    speaker: str | None
    time: float | None  # seconds since midnight, or since the start of a recording


def message_heads(text: str) -> list[Head]:
    """What opens each message, if the text is a log."""
    found = list(_HEAD.finditer(text))
    # In a telephone's log, a time without a date is within a message.
    if sum(bool(head["date"] and head["contact"]) for head in found) > 1:
        found = [head for head in found if any(head.group("date", "bracket", "nick", "notice"))]
    # A few words after a time are a name only if they always are.
    below = [head["below"] for head in found if head["below"]]
    is_agenda = len({*below}) == len(below) and not any(map(_is_of_day, found))
    has_names_below = 10 * len(below) >= 9 * len(found) and not is_agenda
    uses = Counter([*(head["speaker"] for head in found if head["speaker"]), *below])
    is_marked = [any(head.group("date", "bracket", "nick")) for head in found]
    # A bare time also opens a verse or an item of an agenda, but then no name comes back.
    if not (sum(is_marked) > 1 or max(uses.values(), default=0) > 1 or _are_titles(found)):
        return []
    clocks = [list(map(int, head.captures("clock"))) for head in found if head["clock"]]
    # A recording starts in its first minute, or shows hours only once it has some.
    runs_up = clocks[0][0] == 0 or len(clocks[0]) < len(clocks[-1])
    is_recording = max(clocks)[0] > 23 or (runs_up and not any(map(_is_of_day, found)))
    heads = []
    for head, marked in zip(found, is_marked, strict=True):
        name, end = head["speaker"], head.end()
        if head["contact"] and uses[name] == 1 and WORDY.search(name) and not head["nick"]:
            name, end = None, head.start("contact")
        if head["below"]:
            name, end = (head["below"], end) if has_names_below else (None, head.start("below"))
        if name or marked or head["notice"]:
            time = _seconds(head, is_recording) if head["clock"] else None
            heads.append(
                Head(head.start(), end, name and _BRACKETED.sub(r"\1", name.strip()), time)
            )
    return heads


def caption_times(text: str) -> list[Offsets]:
    """The times between the captions of a recording, whose sentences run on across them."""
    found = list(CAPTION_TIME.finditer(text))
    # An agenda has times on lines of their own too, but does not start at zero.
    is_recording = len(found) > 1 and (
        "-->" in found[0][0] or found[0][0].startswith(("0:", "00:"))
    )
    return [time.span() for time in found] if is_recording else []


def _is_of_day(head: regex.Match) -> bool:
    return any(head.group("date", "am", "pm", "nick"))


def _are_titles(found: list[regex.Match]) -> bool:
    """Whether names and times stand on lines of their own, or a dated message opens the text."""
    named = [head for head in found if head["speaker"]]
    is_dated = any(head["date"] and not head.start() for head in named)
    titles = [head for head in named if head["gap"]]
    are_verses = all(_VERSE.fullmatch(head[0].strip()) for head in titles)
    return is_dated or (len(titles) > 1 and not are_verses)


def _seconds(head: regex.Match, is_recording: bool) -> float:
    numbers = list(map(int, head.captures("clock")))
    hours, minutes, seconds = [0, *numbers][-3:] if is_recording else [*numbers, 0][:3]
    if head["am"] or head["pm"]:
        hours = hours % 12 + 12 * bool(head["pm"])
    return float(3600 * hours + 60 * minutes + seconds)

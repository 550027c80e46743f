"""Subtitles, in `.srt` and `.vtt` files. A sentence runs on from one cue to the next."""

import html
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from unicodedata import normalize

import regex

from ...core.document import Document
from ...text.chat import LEAD_IN, PARTICLES, WORDY
from ...text.sentences import has_ended, space_between
from ..lines import content, read_lines
from ..sizes import MAX_MARKUP_BYTES, check_size
from .pieces import Piece, document_of

_PAUSE = 2  # seconds; after a sentence, this starts a paragraph
_TIME = r"(?:\d{1,4}[:：] ?){1,2}\d\d?(?:[.,:，] ?\d{1,3})?"
# Autocorrection and machine translation change the arrow.
_TIMES = regex.compile(
    rf"({_TIME})\s*(?:[-–— ]{{1,4}}(?:>|&gt;)|→|⟶)\s*({_TIME})(?:\s+\w+:\S+)*(.*)"
)
_NO_CUE = regex.compile(r"(?:WEBVTT|NOTE|STYLE|REGION)(?:\s|$)")
# Only the tags that subtitles have, since SRT does not escape the text's own "x<y and z>2".
_TAG = regex.compile(
    r"(?i)<rt>[^<>]*|</?(?:[bcisu]|em|strong|ruby|rt)(?:\.[^\s<>]*)?>"
    r"|</?(?:font|span|lang|v)\b[^<>]*>|<\d+:[\d:.]+>|\{\\[^{}]*\}"
)
_ESCAPE = regex.compile(r"&#?\w+;")
_BREAK = regex.compile(r"(?i)<br\s*/?>")
_VOICE = regex.compile(r"<v(?:\.[^\s<>]*)?\s([^<>]*)>")
_NAME = r"\p{Lu}[\w.'’-]{0,20}(?:" + PARTICLES + r"\s[\p{Lu}\d(#][\w.'’/)-]{0,20}){0,3}"
_TURN = regex.compile(
    rf"(?P<mark>(?:>>+|[-–—](?!\d))\s*)?(?:(?P<name>{_NAME}|\p{{Han}}{{1,6}})(?::\s+|:$|：))?"
)
_LABEL = regex.compile(
    r"(?![-–—>])(?|\[([^\[\]]{1,60})\]:?|((?:(?!\p{Ll}{2}\. )[^:!?\[\]]){1,60}):) +"
)
_SOUND = regex.compile(r"\[[^\[\]]*\]|<[^<>]*>|\((?:[^()\p{Ll}\p{Lo}]*|\p{Lo}{1,8})\)|[♪♫\s]+")
_ASIDE = regex.compile(r"(?:\[[^\[\]]*\] +(?!\p{Ll}))*")  # a sound or a name before a sentence


@dataclass
class _Line:
    text: str
    voice: str
    start: float
    end: float


def read_subtitles(path: Path, encoding: str) -> Document:
    check_size(path, MAX_MARKUP_BYTES)
    text = "".join(read_lines(path, encoding)).replace("\r\r\n", "\n")
    lines = [content(line).strip() for line in regex.split(r"\r\n?|\n", text)]
    cues = list(_cues(lines, is_vtt=path.suffix.lower() == ".vtt"))
    if not any(map(_TIMES.fullmatch, lines)) and any(cues):
        raise ValueError(f"{path} cannot be read as subtitles, since no line has a cue's times.")
    return document_of(_paragraphs(_with_voices(list(_once([cue for cue in cues if cue])))), path)


def _cues(lines: Sequence[str], is_vtt: bool) -> Iterator[list[_Line]]:
    """Every line is speech, but for times, the number or name above them, and WebVTT's notes."""
    cue, is_note, start, end = list[_Line](), False, 0.0, 0.0
    for before, line, after in zip(["", *lines], lines, [*lines[1:], ""], strict=False):
        if times := _TIMES.fullmatch(line):
            yield cue
            cue, is_note, (start, end) = [], False, map(_seconds, times.group(1, 2))
            line = times[3].strip()
        if not line or is_note or (is_vtt and not before and _NO_CUE.match(line)):
            is_note = bool(line)
        elif not (_TIMES.fullmatch(after) and (line.isdigit() or (is_vtt and not before))):
            parts = _VOICE.split(_BREAK.sub("\n", line))
            for voice, part in zip(["", *parts[1::2]], parts[::2], strict=True):
                texts = filter(str.strip, _unescaped(_TAG.sub("", part)).splitlines())
                cue += [
                    _Line(text.strip(), _unescaped(voice).strip(), start, end) for text in texts
                ]
                if voice and not part.strip():
                    cue.append(_Line("", _unescaped(voice).strip(), start, end))
    yield cue


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda found: html.unescape(found[0]), text).strip("\u200e\u200f")


def _seconds(time: str) -> float:
    clock, fraction = regex.fullmatch(
        r"((?:\d+:){1,2}\d+)[.,:]?(\d*)", normalize("NFKC", time).replace(" ", "")
    ).groups()
    whole = sum(int(n) * 60**place for place, n in enumerate(reversed(clock.split(":"))))
    return float(f"{whole}.{fraction}")


def _once(cues: Sequence[list[_Line]]) -> Iterator[_Line]:
    """The lines, without those that rolling captions show again. Others are said twice."""
    pairs = [
        (_repeated(before, cue), " ".join(x.text for x in cue))
        for before, cue in pairwise([[], *cues])
    ]
    grown = sum(0 < size < len(text) for size, text in pairs)
    is_rolling = grown > 0 and 2 * sum(size > 0 for size, _ in pairs) >= len(cues) - 1
    for cue, (size, _) in zip(cues, pairs, strict=True):
        size *= is_rolling
        for line in cue:
            if size <= 0 or size < len(line.text):
                yield replace(line, text=line.text[max(0, size) :].strip())
            size -= len(line.text) + 1


def _repeated(before: list[_Line], cue: list[_Line]) -> int:
    """How many characters at the start of a cue are the last lines of the one that it follows."""
    if not before or cue[0].start - before[0].end > _PAUSE:
        return 0
    text = " ".join(line.text for line in cue) + " "
    ends = (" ".join(line.text for line in before[-count:]) for count in (4, 3, 2, 1))
    # A line can grow word by word, but "No." and then "No. Never." are both said.
    grows = cue[0].start - before[0].end <= 0.5
    ends = (x for x in ends if (grows and not has_ended(x)) or len(x) >= len(cue[0].text))
    return next((len(x) for x in ends if text.startswith(x + space_between(x, x[-1:]))), 0)


def _with_voices(lines: list[_Line]) -> list[_Line]:
    """A meeting's captions name nearly every line, and people call themselves anything."""
    found = [None if line.voice else _LABEL.match(line.text) for line in lines]
    found = [None if label and LEAD_IN.fullmatch(label[1]) else label for label in found]
    uses = Counter(label[1] for label in found if label)
    found = [None if x and uses[x[1]] == 1 and WORDY.search(x[1]) else x for x in found]
    if uses.total() < 0.8 * len(lines) or max(uses.values(), default=0) < 2:
        return lines
    return [
        replace(line, text=line.text[label.end() :], voice=label[1]) if label else line
        for line, label in zip(lines, found, strict=True)
    ]


def _paragraphs(lines: Sequence[_Line]) -> Iterator[Piece]:
    piece, texts, end = Piece(""), list[str](), 0.0
    length, cues = 0, list[tuple[int, float]]()
    names = _speakers([line.text for line in lines])
    for line in lines:
        turn = _TURN.match(line.text)
        # Within a sentence, "Paris: " names no speaker, unless it starts other lines too.
        is_open = bool(texts) and not has_ended(texts[-1])
        name = turn["name"] if turn["name"] in names else ""
        if line.voice or (
            is_open and not (turn["mark"] or name.isupper() or names.get(name, 0) > 1)
        ):
            name = ""
        text = line.text[turn.end() if name else len(turn["mark"] or "") :]
        name = name or line.voice
        is_new_turn = bool(turn["mark"]) or name not in ("", piece.speaker)
        is_sound = _SOUND.fullmatch(text)
        aside = _ASIDE.match(text)[0] if is_new_turn or not is_open else ""
        is_after_pause = line.start - end >= _PAUSE and not is_open
        if texts and (is_new_turn or is_sound or aside or is_after_pause):
            yield replace(piece, text="".join(texts))
            piece.lead, texts = "", []
        if is_new_turn:
            piece.speaker, piece.lead = name or None, name and f"{name}: "
        if is_sound:
            yield Piece(text, None, lead=piece.lead)
            piece.lead = ""
        elif texts and text:
            texts.append(space_between(texts[-1], text) + text)
            length += len(texts[-1])
            cues.append((length - len(text), line.start))
        elif text:
            piece.lead, text = piece.lead + aside, text.removeprefix(aside)
            texts, length, cues = [text], len(text), [(0, line.start)]
            piece.time, piece.cues = line.start, cues
        end = line.end
    yield replace(piece, text="".join(texts))


def _speakers(lines: Sequence[str]) -> dict[str, int]:
    """The words before a colon that seem to be names, and how many lines each of them starts."""
    turns = [t for t in map(_TURN.match, lines) if t["name"] and not LEAD_IN.fullmatch(t["name"])]
    uses = Counter(turn["name"] for turn in turns)
    # After a name a sentence starts. After "Recuerda: " it mostly goes on in lower case.
    fresh = Counter(turn["name"] for turn in turns if not turn.string[turn.end() :][:1].islower())
    opens_with_name = bool(turns) and turns[0].string == lines[0]
    is_all_capitals = "".join(lines).isupper()

    def is_speaker(name: str, mark: str | None) -> bool:
        is_likely = bool(opens_with_name or mark or " " in name)
        return (
            (name.isupper() and not is_all_capitals)
            or fresh[name] > 1
            or (is_likely and (fresh[name] > 0 or uses[name] > 1))
        )

    return {t["name"]: uses[t["name"]] for t in turns if is_speaker(t["name"], t["mark"])}

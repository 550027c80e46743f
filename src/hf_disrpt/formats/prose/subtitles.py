"""Subtitles, in `.srt` and `.vtt` files. A sentence runs on from one cue to the next."""

import html
import io
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

import regex
import webvtt

from ...core.document import Document
from ..lines import content, read_lines
from ..sizes import MAX_MARKUP_BYTES, check_size, read_as
from .pieces import Piece, document_of, has_ended

_PAUSE = 2000  # milliseconds; after a sentence, this starts a paragraph
_TIMES = regex.compile(r"\d[\d:.,]*\s*-+>\s*\d+:")
# Only the tags that subtitles have, since SRT does not escape the text's own "x<y and z>2".
_TAG = regex.compile(
    r"(?i)</?(?:[bcisu]|em|strong|ruby|rt)(?:\.[^\s<>]*)?>|</?(?:font|span|lang|v)\b[^<>]*>"
    r"|<\d+:[\d:.]+>|\{\\[^{}]*\}"
)
_BREAK = regex.compile(r"(?i)<br\s*/?>")
_VOICE = regex.compile(r"<v(?:\.[^\s<>]*)?\s([^<>]*)>")
_NAME = r"\p{Lu}[\w.'’-]{0,20}(?:\s[\p{Lu}\d(#][\w.'’)-]{0,20}){0,3}"
_TURN = regex.compile(
    rf"(?P<mark>(?:>>+|[-–—](?!\d))\s*)?(?:(?P<name>{_NAME}|\p{{Han}}{{1,6}})(?::\s+|:$|：))?"
)
_LEAD_IN = regex.compile(
    r"(?i)(?:remember|note|warning|caution|important|attention|listen|look|tip|hint|example|update"
    r"|reminder|first|second|third|next|finally|(?:step|rule|part|chapter|lesson) \w+)"
)
_SOUND = regex.compile(r"\[[^\[\]]*\]|<[^<>]*>|\([^()\p{Ll}]*\)|[♪♫\s]+")


def read_subtitles(path: Path, encoding: str) -> Document:
    check_size(path, MAX_MARKUP_BYTES)
    kind = path.suffix.lower().removeprefix(".")
    lines = list(map(content, read_lines(path, encoding)))
    # The first cue is looked for at the very top. In WebVTT, a line of spaces is part of a cue.
    text = "\n".join(line.strip() for line in lines) if kind == "srt" else "\n".join(lines)
    if not text.strip():
        return Document("", blocks=[])
    with read_as(path, f"{kind.upper()} subtitles"):
        cues = webvtt.from_buffer(io.StringIO(text.lstrip() + "\n\n"), format=kind).captions
    timed = sum(bool(_TIMES.match(a.strip()) and b.strip()) for a, b in pairwise(lines))
    if (lost := timed - len(cues)) > 0:  # the library passes over them
        warnings.warn(
            f"{path}: left out {lost} cues without a number or valid times.", stacklevel=2
        )
    return document_of(_paragraphs(cues), path)


def _paragraphs(cues: Sequence[webvtt.Caption]) -> Iterator[Piece]:
    texts, shown, speaker = list[str](), "", ""
    lines = list(_lines(cues))
    names = _speakers([line for line, _, _ in lines])
    for line, voice, after_pause in lines:
        turn = _TURN.match(line)
        # Within a sentence, "Paris: " names no speaker, unless it starts other lines too.
        is_open = bool(texts) and not has_ended(texts[-1])
        name = turn["name"] if turn["name"] in names else ""
        if voice or (is_open and not (turn["mark"] or name.isupper() or names.get(name, 0) > 1)):
            name = ""
        line = line[turn.end() if name else len(turn["mark"] or "") :]
        name = name or voice
        is_new_turn = bool(turn["mark"]) or name not in ("", speaker)
        is_sound = _SOUND.fullmatch(line)
        if is_new_turn or is_sound or (after_pause and not is_open):
            yield Piece(" ".join(texts), speaker=shown)
            texts, shown = [], ""
        if is_new_turn:
            speaker, shown = name, name and f"{name}: "
        if is_sound:
            yield Piece(line, None, speaker=shown)
        elif line:
            texts.append(line)
    yield Piece(" ".join(texts), speaker=shown)


def _speakers(lines: Sequence[str]) -> dict[str, int]:
    """The words before a colon that seem to be names, and how many lines each of them starts."""
    turns = [t for t in map(_TURN.match, lines) if t["name"] and not _LEAD_IN.fullmatch(t["name"])]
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


def _lines(cues: Sequence[webvtt.Caption]) -> Iterator[tuple[str, str, bool]]:
    """Each line's text, its voice if it names one, and whether a pause comes before it."""
    # Automatic captions, which time each word, scroll: a cue repeats the line before it.
    is_scrolling = any("><c>" in cue.raw_text for cue in cues)
    last, end = "", 0
    for cue in cues:
        pause, end = cue.start_time.in_milliseconds() - end, cue.end_time.in_milliseconds()
        parts = _VOICE.split(cue.raw_text)
        for voice, part in zip(["", *parts[1::2]], parts[::2], strict=True):
            for line in html.unescape(_TAG.sub("", _BREAK.sub("\n", part))).splitlines():
                if (line := line.strip()) and not (is_scrolling and line == last):
                    yield line, html.unescape(voice).strip(), pause >= _PAUSE
                    last, pause = line, 0

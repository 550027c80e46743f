"""What a text's layout and punctuation say about where its units and sentences start."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence

import numpy as np
import regex

from ...core.document import Document
from ...formats.disrpt.tokens import source_lines
from ...text.blocks import early_breaks, speaker_labels
from ...text.sentences import certain_starts
from ...text.words import CODE

CERTAIN = 1e4
_EARLY_BREAK = 5.0  # added to the logit of a boundary
# No unit starts within these. A boundary in opening marks goes before them, and in closing after.
_JOINED = regex.compile(
    rf"(?<=(?={CODE.pattern})`)[^`]+`|(?<=[A-Za-z0-9])[-/=&@#+\\]\w"
    r"|(?<=(?<!\S)[^\w\s`])(?P<opening>[^\w\s]*+\w)"
    # Bounded, or each of a long run of backticks would read to its end.
    r"|(?P<closing>(?<=\w)[^\w\s]++|(?<=`)[^\w\s]{1,50}+)(?!\S)"
    r"|(?P<closing>[。，、？！：；」』）》]++)"  # which no space follows
)
# The endings and particles of Japanese, which ICU takes for words of their own.
_ENDING = regex.compile(
    "[がをにへとではものやかねよてただしば]|[たなだ]ら|の[でに]|から|まで|より|けど|けれども?|ながら"
    "|ため|たり|つつ|です|ます?|せん|ない|かも|ら?れ"
)
_JAPANESE = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}ー]")
_KANA = regex.compile(r"\p{Hiragana}")
_CLOSING = regex.compile(r"[\p{Terminal_Punctuation}\p{Pe}\p{Pf}…]+")


class Cues:
    """They are found once, for both units and sentences. `paragraphs` has their first words."""

    def __init__(self, document: Document, paragraphs: list[int]) -> None:
        text, firsts = document.text, [start for start, _ in document.words]
        self._paragraphs, self._joined = paragraphs, list(_joined_words(text, firsts))
        self._joined += _endings(document) if _KANA.search(text) else ()
        for start, end in speaker_labels(text):
            self._joined.append((bisect_left(firsts, start) + 1, bisect_left(firsts, end), None))
        # A corpus's own guidelines say where its units start.
        certain = certain_starts(text) if source_lines(document) is None else []
        self._certain = sorted({bisect_left(firsts, start) for start in certain} - {len(firsts)})
        lines = early_breaks(text) if document.blocks is None else []
        self._lines = list({bisect_left(firsts, start) for start in lines} - {len(firsts)})

    def applied(self, logits: np.ndarray) -> np.ndarray:
        """Each word's logit for starting a unit or a sentence, given the model's."""
        logits = logits.copy()
        logits[self._certain] = CERTAIN
        for first, last, target in self._joined:
            if target is not None and 0 <= target < len(logits):
                logits[target] = max(logits[target], logits[first:last].max())
            logits[first:last] = -CERTAIN
        logits[self._lines] += _EARLY_BREAK
        logits[self._paragraphs] = CERTAIN
        return logits


def _joined_words(text: str, firsts: Sequence[int]) -> Iterator[tuple[int, int, int | None]]:
    """Ranges of words that start no unit, each with the word that starts one in their place."""
    for match in _JOINED.finditer(text):
        first, last = bisect_left(firsts, match.start()), bisect_left(firsts, match.end())
        if match["opening"]:  # counted from the first mark that is a word, since markup is not
            first = bisect_left(firsts, match.start() - 1) + 1
        if first < last:
            yield first, last, {"opening": first - 1, "closing": last}.get(match.lastgroup or "")


def _endings(document: Document) -> Iterator[tuple[int, int, int]]:
    """The same for each run of a Japanese word's endings, with any marks that close it."""
    text, first = document.text, None
    for word, (start, end) in enumerate([*document.words, (0, 0)]):
        is_ending = (
            start and _JAPANESE.match(text, start - 1) and _ENDING.fullmatch(text, start, end)
        )
        if first is None:
            first = word if is_ending else None
        elif not (is_ending or _CLOSING.fullmatch(text, start, end)):
            yield first, word, word
            first = None

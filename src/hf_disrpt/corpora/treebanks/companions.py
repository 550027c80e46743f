"""A treebank's files by document, and the sentences and paragraphs that some of them add."""

import re
import warnings
from bisect import bisect_right
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from itertools import accumulate
from pathlib import Path

from ...core.document import Document, set_sentences
from ...core.remapping import remapped
from ...core.trees import settled
from ...formats.lines import BOM, FormatError, content, read_lines
from ...text.words import BLANK_LINE, Offsets, split_words

# Upstream has only underscores for the text of GUM's Reddit documents.
GUM = r"GUM_(?!reddit_)[^/.]+"
TED = r"[^/]*\d[^/]*\.txt *"
COMPANIONS = (
    GUM_RAW := rf"raw/(\d+/)?{GUM}",
    GUM_SENTENCES := rf"dependencies/{GUM}\.rsd",
    GUM_SYNTAX := rf"dep/{GUM}\.conllu",
    GUM_PARAGRAPHS := r"paragraphs\.tsv",
    PCC_PARAGRAPHS := r"tokenized/maz-\d+\.tok",
    TED_RAW := rf"raw[^/]*/{TED}",
)
# DISRPT maps UMUC from a coarser version of its trees, so these differ from the general mapping.
_UMUC_LABELS = {
    "concession": "contrast",
    "enablement": "explanation",
    "interpretation": "elaboration",
    "sequence": "conjunction",
    "summary": "reformulation",
    "topic-comment": "query",
    "unless": "condition",
}
_BREAK = "\n\n"
_MARK = re.compile(r"\s*(<P>\s*)+")


def compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?:^|/)(?:{pattern})$", re.IGNORECASE)


def name_of(path: Path) -> str:
    return Path(path.name.strip()).stem.strip()


def matching(paths: Iterable[Path], pattern: str) -> dict[str, Path]:
    """The files by document, in natural order. Of two with one name, that nearer the top counts.

    At one depth, the first in the alphabet does: Thai's `with_args` comes before `without_args`.
    """
    found, search = dict[str, Path](), compiled(pattern).search
    matches = [(path, match) for path in paths if (match := search(path.as_posix()))]
    for path, match in sorted(matches, key=lambda pair: (len(pair[0].parts), pair[0])):
        copy = match.groupdict().get("copy")
        found.setdefault(f"{name_of(path)}_{copy}" if copy else name_of(path), path)
    order = sorted(found, key=lambda name: re.sub(r"\d+", lambda n: n[0].zfill(9), name))
    return {name: found[name] for name in order}


class Companions:
    """The other files of a treebank."""

    def __init__(self, paths: Sequence[Path]) -> None:
        self._paths = paths
        self._found: dict[str, dict[str, Path]] = {}

    def of(self, name: str, pattern: str) -> Path | None:
        if pattern not in self._found:
            self._found[pattern] = matching(self._paths, pattern)
        return self._found[pattern].get(name)

    @cached_property
    def gum_paragraphs(self) -> dict[str, list[int]]:
        """Each document's first words of a block, from 0."""
        starts: dict[str, list[int]] = {}
        if (path := self.of("paragraphs", GUM_PARAGRAPHS)) is None:
            return starts
        for number, line in enumerate(map(content, read_lines(path)), start=1):
            if row := re.match(r"([^\t]+)\t([1-9][0-9]{0,8})(\t|$)", line):
                starts.setdefault(row[1], []).append(int(row[2]) - 1)
            elif line.strip() and not line.startswith("document\t"):
                raise FormatError(path, number, "expected a document and the number of a word.")
        return starts


def add_gum_layout(document: Document, path: Path, companions: Companions) -> None:
    name = name_of(path)
    if rsd := companions.of(name, GUM_SENTENCES):
        _add_gum_sentences(document, rsd)
    starts = companions.gum_paragraphs.get(name, [])
    if not starts and (conllu := companions.of(name, GUM_SYNTAX)):
        starts = _gum_paragraphs(document, conllu)
    if max(starts, default=0) >= len(_spaced_words(document)):
        raise ValueError(f"{path}: paragraphs.tsv names a word past the end of its text.")
    _break_before(document, starts)


def add_pcc_paragraphs(document: Document, path: Path, companions: Companions) -> None:
    if (tokenized := companions.of(name_of(path), PCC_PARAGRAPHS)) is None:
        return
    blocks = BLANK_LINE.split("".join(read_lines(tokenized)).removeprefix(BOM))
    sizes = [size for block in blocks if (size := len(block.split()))]
    if sum(sizes) == len(_spaced_words(document)):
        _break_before(document, list(accumulate(sizes[:-1])))
    else:
        _warn_of_misfit(tokenized, "paragraphs")


def add_rrt_paragraphs(document: Document, path: Path, _: Companions) -> None:
    """Turn the `<P>` of the Russian treebank, whose text is not split into words, into breaks."""
    if any(_MARK.fullmatch(edu.text) for edu in document.edus):
        raise ValueError(f"{path}: a unit has no text but <P>.")
    marks = (mark.span() for mark in _MARK.finditer(document.text))
    document.words = []
    _edit(document, [(a, b, _BREAK * (a > 0 and b < len(document.text))) for a, b in marks])
    document.words = [
        (edu.start_char + start, edu.start_char + end)
        for edu in document.edus
        for start, end in split_words(edu.text)
    ]


def add_line_sentences(document: Document, *_: object) -> None:
    _start_sentences(document, [line.start() for line in re.finditer("(?m)^", document.text)])


def relabel_umuc(document: Document, *_: object) -> None:
    for relation in document.relations:
        relation.label = _UMUC_LABELS.get(relation.fine_label or "", relation.label)
    for node in document.tree.walk() if document.tree else ():
        node.label = _UMUC_LABELS.get(node.fine_label or "", node.label)
    settled(document)  # these are the corpus's labels, and no corrections


def _add_gum_sentences(document: Document, rsd: Path) -> None:
    """A `.rsd` file gives the number of the sentence that each unit starts in."""
    starts, count = dict[str, int](), 0
    for cells in (content(line).split("\t") for line in read_lines(rsd)):
        if len(cells) > 5 and (sentence := re.search(r"\bsid=(\d+)", cells[5])):
            starts.setdefault(sentence[1], count)
            count += len(cells[1].split())
    if count == len(words := _spaced_words(document)):
        _start_sentences(document, [words[start][0] for start in starts.values()])
    else:
        _warn_of_misfit(rsd, "sentences")


def _gum_paragraphs(document: Document, conllu: Path) -> list[int]:
    """The words before which GUM's CoNLL-U file opens a paragraph, a heading or an item."""
    starts, count = [], 0
    for line in map(content, read_lines(conllu)):
        starts += [count] * line.startswith("# newpar")
        count += line.partition("\t")[0].isdecimal()
    if count == len(_spaced_words(document)):
        return starts
    _warn_of_misfit(conllu, "paragraphs")
    return []


def _start_sentences(document: Document, offsets: Sequence[int]) -> None:
    end = document.words[-1][1]
    starts = {document.word_range((offset, end))[0] for offset in offsets if offset < end}
    set_sentences(document, sorted({0, *starts}))


def _warn_of_misfit(path: Path, layer: str) -> None:
    message = f"{path}: its words are not those of the annotation, so its {layer} are not used."
    warnings.warn(message, stacklevel=2)


def _spaced_words(document: Document) -> list[Offsets]:
    """The words as the treebanks' own tables count them: between white space."""
    return [word.span() for word in re.finditer(r"\S+", document.text)]


def _break_before(document: Document, starts: Collection[int]) -> None:
    """Put a blank line before each of these `_spaced_words`, which count from 0."""
    words = _spaced_words(document)
    _edit(document, [(words[n - 1][1], words[n][0], _BREAK) for n in sorted(set(starts) - {0})])


def _edit(document: Document, edits: Sequence[tuple[int, int, str]]) -> None:
    """Replace stretches of the text, and move every offset. No span starts or ends in new text."""
    if not edits:
        return
    old, starts = document.text, [start for start, _, _ in edits]
    kept = zip([0, *(end for _, end, _ in edits)], edits, strict=False)
    text = "".join(old[at:start] + new for at, (start, _, new) in kept) + old[edits[-1][1] :]
    shifts = [0, *accumulate(len(new) - (end - start) for start, end, new in edits)]

    def moved(start: int, end: int) -> Offsets:
        first, last = bisect_right(starts, start), bisect_right(starts, end - 1)
        start = max(start, edits[first - 1][1]) if first else start
        if last and end <= edits[last - 1][1]:
            end, last = starts[last - 1], last - 1
        return start + shifts[first], end + shifts[last]

    vars(document).update(vars(remapped(document, text, moved)))

"""Reading a treebank's file, with the sentences and paragraphs that the files beside it give."""

import re
import warnings
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from itertools import accumulate
from pathlib import Path

from ...core.document import Document, set_sentences
from ...formats.lines import BOM, FormatError, content, read_lines
from ...formats.pdtb import read_pipe
from ...formats.rst.rs3 import read_rs3
from ...formats.transitions import find_transitions
from ...text.words import BLANK_LINE
from . import patterns
from .discoexplorer import read_discoexplorer
from .msdc import read_msdc
from .paragraphs import break_at_marks, break_before, spaced_words
from .pcc import read_pcc
from .thai import read_thai

# The corpora whose files hold many documents.
COLLECTIONS: dict[str, Callable[[Path], list[Document]]] = {
    "ces.rst.crdt": read_discoexplorer,
    "eng.rst.oll": read_discoexplorer,
    "eng.sdrt.msdc": read_msdc,
}
_READERS = {"deu.pdtb.pcc": read_pcc, "tha.pdtb.tdtb": read_thai}
_RAW_TEXTS = {"eng.pdtb.gum": patterns.GUM_RAW, "zho.pdtb.ted": patterns.TED_RAW}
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


class Companions:
    """The other files of a treebank."""

    def __init__(self, paths: Sequence[Path]) -> None:
        self._paths = paths
        self._found: dict[str, dict[str, Path]] = {}

    def of(self, name: str, pattern: str) -> Path | None:
        if pattern not in self._found:
            self._found[pattern] = patterns.matching(self._paths, pattern)
        return self._found[pattern].get(name)

    @cached_property
    def gum_paragraphs(self) -> dict[str, list[int]]:
        """Each document's first words of a block, from 0."""
        starts: dict[str, list[int]] = {}
        if (path := self.of("paragraphs", patterns.GUM_PARAGRAPHS)) is None:
            return starts
        for number, line in enumerate(map(content, read_lines(path)), start=1):
            if row := re.match(r"([^\t]+)\t([1-9][0-9]{0,8})(\t|$)", line):
                starts.setdefault(row[1], []).append(int(row[2]) - 1)
            elif line.strip() and not line.startswith("document\t"):
                raise FormatError(path, number, "expected a document and the number of a word.")
        return starts


def read_document(corpus: str, path: Path, companions: Companions) -> Document:
    name = patterns.name_of(path)
    if corpus not in _RAW_TEXTS:
        (document,) = _READERS.get(corpus, read_rs3)(path)
    elif raw := companions.of(name, _RAW_TEXTS[corpus]):
        (document,) = read_pipe(path, raw=raw)
    else:
        raise ValueError(f"{path}: no folder named raw has its text.")
    if not document.words:
        raise ValueError(f"{path}: the file has no text.")
    if corpus == "eng.rst.umuc":
        _relabel(document, _UMUC_LABELS)
    elif corpus in ("eng.erst.gum", "eng.pdtb.gum"):
        if rsd := companions.of(name, patterns.GUM_SENTENCES):
            _add_gum_sentences(document, rsd)
        starts = companions.gum_paragraphs.get(name, [])
        if not starts and (conllu := companions.of(name, patterns.GUM_SYNTAX)):
            starts = _gum_paragraphs(document, conllu)
        if max(starts, default=0) >= len(spaced_words(document)):
            raise ValueError(f"{path}: paragraphs.tsv names a word past the end of its text.")
        break_before(document, starts)
    elif corpus in ("deu.pdtb.pcc", "deu.rst.pcc22"):
        if tokenized := companions.of(name, patterns.PCC_PARAGRAPHS):
            _add_pcc_paragraphs(document, tokenized)
    elif corpus == "rus.rst.rrt":
        try:
            break_at_marks(document)
        except ValueError as error:
            raise ValueError(f"{path}: {error}") from None
    elif corpus == "zho.pdtb.ted":  # it has a sentence a line
        _start_sentences(document, [line.start() for line in re.finditer("(?m)^", document.text)])
    if document.transitions is not None:  # now that the sentences and paragraphs are known
        document.transitions = find_transitions(document)
    return document


def _relabel(document: Document, labels: Mapping[str, str]) -> None:
    for relation in document.relations:
        relation.label = labels.get(relation.fine_label or "", relation.label)
    for node in document.tree.walk() if document.tree else ():
        node.label = labels.get(node.fine_label or "", node.label)


def _add_gum_sentences(document: Document, rsd: Path) -> None:
    """A `.rsd` file gives the number of the sentence that each unit starts in."""
    starts, count = dict[str, int](), 0
    for cells in (content(line).split("\t") for line in read_lines(rsd)):
        if len(cells) > 5 and (sentence := re.search(r"\bsid=(\d+)", cells[5])):
            starts.setdefault(sentence[1], count)
            count += len(cells[1].split())
    if count == len(words := spaced_words(document)):
        _start_sentences(document, [words[start][0] for start in starts.values()])
    else:
        _warn_of_misfit(rsd, "sentences")


def _gum_paragraphs(document: Document, conllu: Path) -> list[int]:
    """The words before which GUM's CoNLL-U file opens a paragraph, a heading or an item."""
    starts, count = [], 0
    for line in map(content, read_lines(conllu)):
        starts += [count] * line.startswith("# newpar")
        count += line.partition("\t")[0].isdecimal()
    if count == len(spaced_words(document)):
        return starts
    _warn_of_misfit(conllu, "paragraphs")
    return []


def _add_pcc_paragraphs(document: Document, tokenized: Path) -> None:
    blocks = BLANK_LINE.split("".join(read_lines(tokenized)).removeprefix(BOM))
    sizes = [size for block in blocks if (size := len(block.split()))]
    if sum(sizes) == len(spaced_words(document)):
        break_before(document, list(accumulate(sizes[:-1])))
    else:
        _warn_of_misfit(tokenized, "paragraphs")


def _start_sentences(document: Document, offsets: Sequence[int]) -> None:
    end = document.words[-1][1]
    starts = {document.word_range((offset, end))[0] for offset in offsets if offset < end}
    set_sentences(document, sorted({0, *starts}))


def _warn_of_misfit(path: Path, layer: str) -> None:
    message = f"{path}: its words are not those of the annotation, so its {layer} are not used."
    warnings.warn(message, stacklevel=2)

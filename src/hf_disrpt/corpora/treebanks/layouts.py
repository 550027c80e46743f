"""How each corpus of `treebanks.tsv` is found in its treebank, read, and divided into splits."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from ...core.document import Document
from ...formats.pdtb import find_transitions, read_pipe
from ...formats.rst.rs3 import read_rs3
from ..registry import read_table
from .companions import (
    COMPANIONS,
    GUM,
    GUM_RAW,
    TED,
    TED_RAW,
    Companions,
    add_gum_layout,
    add_line_sentences,
    add_pcc_paragraphs,
    add_rrt_paragraphs,
    compiled,
    name_of,
    relabel_umuc,
)
from .connectives import read_pcc, read_thai
from .json_collections import read_discoexplorer, read_msdc

NO_SPLIT = "none"  # for a train document that is mostly a copy of a held-out one
ZIP = r"[^/]+\.zip"


@dataclass(frozen=True)
class Layout:
    """The patterns match the ends of paths, so they fit a repository and a rearranged copy alike.

    Args:
        files: A file's name is its document's, unless a group `copy` tells two annotations apart.
        is_collection: Each file holds many documents, which have their own ids.
        raw: The texts of PDTB files, which `read_pipe` reads in place of `read`.
        complete: Adds what the file lacks.
        original: The corpus whose texts it annotates, translates or excerpts, and so its splits.
        distinctive: Marks a folder of another name as this treebank, if anyone's files fit `files`.
        inner_zip: Its files lie in this, within the repository.
    """

    files: str
    read: Callable[[Path], list[Document]] = read_rs3
    is_collection: bool = False
    raw: str | None = None
    complete: Callable[[Document, Path, Companions], None] | None = None
    original: str | None = None
    distinctive: str | None = None
    inner_zip: str | None = None

    def document(self, path: Path, companions: Companions) -> Document:
        if self.raw is None:
            (document,) = self.read(path)
        elif raw := companions.of(name_of(path), self.raw):
            (document,) = read_pipe(path, raw=raw)
        else:
            raise ValueError(f"{path}: no folder named raw has its text.")
        if not document.words:
            raise ValueError(f"{path}: the file has no text.")
        if self.complete:
            self.complete(document, path, companions)
        if document.transitions is not None:  # now that the sentences and paragraphs are known
            document.transitions = find_transitions(document)
        return document


_PCC, _GUM = "deu.rst.pcc", "eng.erst.gum"
LAYOUTS = {
    "ces.rst.crdt": Layout(r"ces\.rst\.crdt\.json", read_discoexplorer, is_collection=True),
    "deu.pdtb.pcc": Layout(
        r"connectives/maz-\d+\.xml", read_pcc, complete=add_pcc_paragraphs, original=_PCC
    ),
    "deu.rst.multi": Layout(
        r"(?P<copy>[12])/(?!UNSC)[^/]+\.rs3", original=_PCC, distinctive=r"[12]/maz-\d+\.rs3"
    ),
    "deu.rst.pcc": Layout(r"rs3/maz-\d+\.rs3"),
    "deu.rst.pcc22": Layout(r"rst/maz-\d+\.rs3", complete=add_pcc_paragraphs, original=_PCC),
    "eng.erst.gum": Layout(rf"rstweb/{GUM}\.rs4", complete=add_gum_layout),
    "eng.pdtb.gum": Layout(
        rf"gold/(\d+/)?{GUM}", raw=GUM_RAW, complete=add_gum_layout, original=_GUM
    ),
    "eng.rst.multi": Layout(r"(?P<copy>[12])/UNSC[^/]+\.rs3", original="eng.rst.umuc"),
    "eng.rst.oll": Layout(r"eng\.rst\.oll\.json", read_discoexplorer, is_collection=True),
    "eng.rst.sts": Layout(r"STS-[^/]+\.rs3"),
    "eng.rst.umuc": Layout(r"RST_original/UNSC[^/]+\.rs3", complete=relabel_umuc),
    "eng.sdrt.msdc": Layout(
        r"(TRAIN_307|VAL_100|DEV_32|TEST_101)_bert_reformat\.json", read_msdc, is_collection=True
    ),
    "fas.rst.prstc": Layout(r"(etemad|meidan|shargh|irantransportation)\d*\.rs3"),
    "rus.rst.rrg": Layout(r"GUM_[^/]+_RU\.rs3", original=_GUM, inner_zip=r"RRG\.zip"),
    "rus.rst.rrt": Layout(
        r"(train|dev|test)\.[^/]+_part_\d+\.rs3",
        complete=add_rrt_paragraphs,
        inner_zip=r"rurstb_rs3\.zip",
    ),
    "tha.pdtb.tdtb": Layout(r"with(out)?_args/train/[^/]+\.tsv", read_thai),
    "zho.pdtb.ted": Layout(
        rf"ann[^/]*/{TED}",
        raw=TED_RAW,
        complete=add_line_sentences,
        distinctive=r"ann[^/]*/\d+_w\.txt *",
    ),
    "zho.rst.gcdt": Layout(r"rs3/((train|dev|test)/)?gcdt_[^/]+\.rs3"),
    "zho.rst.gcdt2": Layout(r"rs3/double/gcdt_[^/]+\.rs3", original="zho.rst.gcdt"),
}
_ALL = [*(layout.files for layout in LAYOUTS.values()), *COMPANIONS, ZIP]
WANTED = compiled("|".join(_ALL).replace("?P<copy>", ""))

# What a name adds to its original's: RRT's own split and its part, RRG's language, and all that
# follows the number of a speech.
_ADDED = re.compile(r"^(train|dev|test)\.|_part_\d+$|_ru$|(?<=_spch\d{3}).*")
# The talks of the TED Multilingual Discourse Bank, which DISRPT holds out in three languages.
_TEDM_TALK = re.compile(r"(?<!\d)(1927|1971|1976|1978|2009|2150)(?!\d)")


@cache
def _listed() -> dict[tuple[str, str], str]:
    return {(r["corpus"], r["document"].lower()): r["split"] for r in read_table("splits.tsv")}


def split_of(corpus: str, document: str) -> str:
    """That of the same text in DISRPT 2025. `document` is a file's stem, or an id within one."""
    if corpus == "zho.pdtb.ted" and _TEDM_TALK.search(document):
        return NO_SPLIT
    name = _ADDED.sub("", document.strip().lower())
    name = re.sub("^pcc-", "maz-", name)  # RSTmulti has Potsdam's commentaries under both
    original = LAYOUTS[corpus].original if corpus in LAYOUTS else None
    return _listed().get((original or corpus, name), "train")

"""How each corpus's files are known within its treebank: by the end of their paths.

The patterns say no more than they must, so that they fit a repository and a rearranged copy alike.
"""

import re
from collections.abc import Iterable
from pathlib import Path

# Upstream has only underscores for the text of GUM's Reddit documents.
_GUM = r"GUM_(?!reddit_)[^/.]+"
_TED = r"[^/]*\d[^/]*\.txt *"

# A file's name is its document's, unless a group named `copy` tells two annotations apart.
PATTERNS = {
    "ces.rst.crdt": r"ces\.rst\.crdt\.json",
    "deu.pdtb.pcc": r"connectives/maz-\d+\.xml",
    "deu.rst.multi": r"(?P<copy>[12])/(?!UNSC)[^/]+\.rs3",
    "deu.rst.pcc": r"rs3/maz-\d+\.rs3",
    "deu.rst.pcc22": r"rst/maz-\d+\.rs3",
    "eng.erst.gum": rf"rstweb/{_GUM}\.rs4",
    "eng.pdtb.gum": rf"gold/(\d+/)?{_GUM}",
    "eng.rst.multi": r"(?P<copy>[12])/UNSC[^/]+\.rs3",
    "eng.rst.oll": r"eng\.rst\.oll\.json",
    "eng.rst.sts": r"STS-[^/]+\.rs3",
    "eng.rst.umuc": r"RST_original/UNSC[^/]+\.rs3",
    "eng.sdrt.msdc": r"(TRAIN_307|VAL_100|DEV_32|TEST_101)_bert_reformat\.json",
    "fas.rst.prstc": r"(etemad|meidan|shargh|irantransportation)\d*\.rs3",
    "rus.rst.rrg": r"GUM_[^/]+_RU\.rs3",
    "rus.rst.rrt": r"(train|dev|test)\.[^/]+_part_\d+\.rs3",
    "tha.pdtb.tdtb": r"with(out)?_args/train/[^/]+\.tsv",
    "zho.pdtb.ted": rf"ann[^/]*/{_TED}",
    "zho.rst.gcdt": r"rs3/((train|dev|test)/)?gcdt_[^/]+\.rs3",
    "zho.rst.gcdt2": r"rs3/double/gcdt_[^/]+\.rs3",
}
# Anyone's files can fit these two patterns, so a folder of another name needs one that is theirs.
DISTINCTIVE = PATTERNS | {
    "deu.rst.multi": r"[12]/maz-\d+\.rs3",
    "zho.pdtb.ted": r"ann[^/]*/\d+_w\.txt *",
}
GUM_RAW = rf"raw/(\d+/)?{_GUM}"
GUM_SENTENCES = rf"dependencies/{_GUM}\.rsd"
GUM_SYNTAX = rf"dep/{_GUM}\.conllu"
GUM_PARAGRAPHS = r"paragraphs\.tsv"
PCC_PARAGRAPHS = r"tokenized/maz-\d+\.tok"
TED_RAW = rf"raw[^/]*/{_TED}"
# These two are zip files within their repository. Others may be.
INNER_ZIPS = {"rus.rst.rrg": r"RRG\.zip", "rus.rst.rrt": r"rurstb_rs3\.zip"}
ZIP = r"[^/]+\.zip"


def compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?:^|/)(?:{pattern})$", re.IGNORECASE)


_ALL = [
    *PATTERNS.values(),
    GUM_RAW,
    GUM_SENTENCES,
    GUM_SYNTAX,
    GUM_PARAGRAPHS,
    PCC_PARAGRAPHS,
    TED_RAW,
    ZIP,
]
WANTED = compiled("|".join(_ALL).replace("?P<copy>", ""))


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

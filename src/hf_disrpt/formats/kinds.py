"""The one table of formats. Tables have their own readers and writers, in `tables/`."""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ..core.document import Document
from ..storage.files import PathLike
from ..uses.views.page import format_html
from ..uses.views.terminal import format_text
from .brat import read_brat
from .disrpt.rels import format_rels, read_rels
from .disrpt.token_writing import format_tokens
from .disrpt.tokens import read_tokens
from .json_lines import format_json, read_json
from .pdtb import raw_text_of, read_pipe
from .rst.dis import format_dis, read_dis
from .rst.edus import format_edus, read_edus
from .rst.rs3 import read_rs3
from .rst.rs3_writing import format_rs3
from .rst.rsd import format_rsd, read_rsd


@dataclass(frozen=True)
class Format:
    """`holds` has the layers that `write` keeps. `extensions` are needed if they are not its name.

    `prose` names the module in `prose/` that reads such a file as a text to parse. It is imported
    when it is needed, so that a command starts without its libraries.
    """

    read: Callable[..., list[Document]] | None = None
    write: Callable[[Iterable[Document]], Iterator[str]] | None = None
    holds: Collection[str] = ()
    extensions: tuple[str, ...] = ()
    prose: str | None = None


_TREE = ("units", "relations", "fine labels", "trees")
_TOKENS = ("units", "connectives")
_VIEW = (*_TOKENS, "relations", "scores")
_PAGE = (*_VIEW, *_TREE, "sentences", "senses and arguments", "line breaks")
_JSON = (*_PAGE, "syntax", "transitions", "causes")

FORMATS = {
    "text": Format(None, format_text, _VIEW, ("txt",), prose="text"),
    "json": Format(read_json, format_json, _JSON, ("jsonl", "json", "ndjson")),
    "html": Format(None, format_html, _PAGE, ("html", "htm", "xhtml"), prose="html"),
    "tok": Format(read_tokens, partial(format_tokens, suffix=".tok"), _TOKENS),
    "conllu": Format(
        read_tokens, partial(format_tokens, suffix=".conllu"), (*_TOKENS, "sentences")
    ),
    "rels": Format(read_rels, format_rels, ("relations", "fine labels", "relation types")),
    "rs3": Format(read_rs3, partial(format_rs3, kind="rs3"), _TREE),
    "rs4": Format(read_rs3, partial(format_rs3, kind="rs4"), _TREE),
    "rsd": Format(read_rsd, format_rsd, _TREE),
    "dis": Format(read_dis, format_dis, _TREE),
    "edus": Format(read_edus, format_edus, ("units",)),
    "pipe": Format(read_pipe),
    "ann": Format(read_brat),
    "md": Format(extensions=("md", "markdown", "mdx"), prose="markdown"),
    "docx": Format(prose="word"),
    "pdf": Format(prose="pdf"),
    "srt": Format(prose="subtitles"),
    "vtt": Format(prose="subtitles"),
    "xlsx": Format(extensions=("xlsx", "xlsm")),
}
READERS = {kind: own.read for kind, own in FORMATS.items() if own.read}
WRITERS = {kind: own.write for kind, own in FORMATS.items() if own.write}
PROSE_FORMATS = {kind: own.prose for kind, own in FORMATS.items() if own.prose}
# A file of these holds one document.
TREE_FORMATS = tuple(kind for kind, own in FORMATS.items() if own.holds == _TREE)
_KINDS = {extension: kind for kind, own in FORMATS.items() for extension in own.extensions}


def format_of(path: PathLike) -> str:
    extension = Path(path).suffix.lower().removeprefix(".")
    return _KINDS.get(extension, extension)


def input_format(path: PathLike) -> str:
    """The same for a file to read. PDTB's have any extension, and are known by their raw text."""
    kind = format_of(path)
    return "pipe" if kind not in READERS and raw_text_of(Path(path)) else kind


def extension_of(kind: str) -> str:
    return next(iter(FORMATS.get(kind, Format()).extensions), kind)

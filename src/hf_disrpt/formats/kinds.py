"""The one table of formats, with what each can hold. Tables have their own, in `tables/`."""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ..core.document import Document
from ..storage.files import PathLike
from ..uses.views.page import format_html
from ..uses.views.terminal import format_text
from .brat import read_brat
from .disrpt.rels import format_rels, read_rels, type_of
from .disrpt.tokens import format_tokens, read_tokens, source_lines
from .json_lines import format_json, read_json
from .pdtb import PipeOrigin, raw_text_of, read_pipe
from .rst.dis import format_dis, read_dis
from .rst.edus import format_edus, read_edus
from .rst.rs3 import XmlOrigin, format_rs3, read_rs3
from .rst.rsd import RsdOrigin, format_rsd, read_rsd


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


def lost_layers(document: Document, kind: str) -> list[str]:
    """The names, for a message, of what writing the document in this format leaves out."""
    own_kinds, own = _of_its_file(document)
    lost = [name for name in _layers(document) if name not in FORMATS[kind].holds]
    if kind in own_kinds:
        return [name for name in lost if name != "syntax"]
    return list(dict.fromkeys([*lost, *own]))


def _layers(document: Document) -> Iterator[str]:
    connectives, relations = document.connectives, document.relations
    layers = {
        "units": document.edus,
        "sentences": document.sentences,
        "syntax": any(pair != ("_", "_") for pair in document.syntax or ()),
        "connectives": connectives,
        "senses and arguments": any(c.sense or c.arg1 or c.arg2 for c in connectives),
        "relations": relations,
        "fine labels": any(relation.fine_label for relation in relations),
        "relation types": any(map(type_of, relations)),
        "transitions": document.transitions,
        "causes": document.causes,
        "trees": document.tree and document.tree.children,
        "scores": any(span.score is not None for span in (*document.edus, *connectives))
        or any(relation.score is not None for relation in relations),
        "line breaks": "\n" in document.text.strip(),
    }
    return (name for name, is_there in layers.items() if is_there)


def _of_its_file(document: Document) -> tuple[list[str], list[str]]:
    """What only the format that a document was read from can hold, after such formats' names."""
    origin = document._origin
    if isinstance(origin, XmlOrigin):
        names = {"secedges": "secondary edges"}
        return ["rs4", origin.kind], [
            names.get(layer.tag, layer.tag) for layer in origin.layers if len(layer)
        ]
    if isinstance(origin, RsdOrigin):
        return ["rsd"], origin.layers
    if isinstance(origin, PipeOrigin):
        return [], origin.left_out
    if (block := source_lines(document)) and block.file.suffix == ".conllu":
        return ["conllu"], ["CoNLL-U's other columns and comments"]
    return [], []

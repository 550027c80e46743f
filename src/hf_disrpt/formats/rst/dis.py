"""`.dis`, the bracketed trees of the RST Discourse Treebank."""

import re
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from ...core.document import Document
from ...core.nodes import Node, roots_of, under_one_root
from ...core.trees import tree_of
from ..lines import BOM, FormatError, read_lines
from .edus import (
    Branch,
    TreeError,
    document_of_units,
    finished,
    join,
    leaves_of,
    name_of,
    only_document,
    unit_texts,
)

_NODE = r"\(\s*(?:Nucleus|Satellite)\s*\(\s*(?:leaf|span)\s"
# A unit's text may hold any brackets, so it ends only where the next node or the file does.
_TOKEN = re.compile(
    rf"""\s*(?:
        \(\s*(?P<role>Root|Nucleus|Satellite)\b
      | \(\s*text\s+_!(?P<text>(?:(?!{_NODE}).)*?)_!\s*\)
        (?=(?:\s|//TT_ERR)*+\)(?:[\s)]|//TT_ERR)*+(?:\(\s*(?:Root|Nucleus|Satellite)\b|\Z))
      | \(\s*rel2par\s++(?P<name>(?:[ \t]*+\S)*?)\s*+\)(?=\s*\(\s*(?:text|prom|Nucleus|Satellite)\b)
      | \(\s*(?:span|leaf)\s++(?P<place>[\d\s]++)\)
      | \(\s*prom\b[\d\s]*\) | //TT_ERR
      | (?P<close>\))
    )""",
    re.VERBOSE | re.DOTALL | re.IGNORECASE,
)
_MAX_INDENT = 40  # or a deep tree's file would grow with the square of its size


@dataclass
class _Bracket:
    role: str
    place: str = "?"
    name: str = ""
    text: str | None = None
    children: list["_Bracket"] = field(default_factory=list)


def read_dis(path: Path, encoding: str = "utf-8") -> list[Document]:
    roots, closed = _brackets("".join(read_lines(path, encoding)).removeprefix(BOM).rstrip(), path)
    document = document_of_units(path, [(b.place, b.text or "") for b in closed if not b.children])
    leaves, branches = enumerate(leaves_of(document)), dict[int, Branch]()
    misstated = []
    for bracket in closed:
        if bracket.children:
            branch = _joined(bracket, [branches[id(child)] for child in bracket.children], path)
        else:
            unit, leaf = next(leaves)
            branch = Branch(unit, unit + 1, leaf)
        place = f"{branch.start + 1}-{branch.end}" if bracket.children else str(branch.end)
        if bracket.place not in ("?", place):
            error = TreeError(
                path, bracket.place, f"by the file's order, it holds the units {place}."
            )
            if not bracket.children:  # a unit is missing or out of place
                raise error
            misstated.append(error)
        branches[id(bracket)] = branch._replace(name=bracket.name)
    if misstated:
        warnings.warn(
            f"{misstated[0]} The brackets count, in {len(misstated)} nodes.", stacklevel=3
        )
    return [finished(document, under_one_root([branches[id(root)].node for root in roots]), path)]


def _brackets(text: str, path: Path) -> tuple[list[_Bracket], list[_Bracket]]:
    """The roots, and all the nodes in the order in which they close."""
    stack, closed, end = [_Bracket("file")], [], 0
    while end < len(text):
        token = _TOKEN.match(text, end)
        if not token or (len(stack) == 1 and not token["role"]):
            start = len(text) - len(text[end:].lstrip())
            cause = (
                f"expected a node, its span, relation or text, found {text[start : start + 30]!r}."
            )
            raise FormatError(path, len(re.findall(r"\r\n?|\n", text[:start])) + 1, cause)
        end, bracket = token.end(), stack[-1]
        if token["role"]:
            stack.append(_Bracket(token["role"].lower()))
            bracket.children.append(stack[-1])
        elif token["close"]:
            closed.append(stack.pop())
        elif token["place"]:
            bracket.place = "-".join(token["place"].split())
        elif token.lastgroup:
            setattr(bracket, token.lastgroup, token[token.lastgroup])
    if len(stack) > 1:
        raise TreeError(path, stack[-1].place, "its bracket is never closed.")
    return stack[0].children, closed


def _joined(bracket: _Bracket, below: list[Branch], path: Path) -> Branch:
    roles = [child.role for child in bracket.children]
    nuclei = [branch for branch, role in zip(below, roles, strict=True) if role == "nucleus"]
    satellites = [branch for branch, role in zip(below, roles, strict=True) if role == "satellite"]
    names = {branch.name for branch in nuclei} if len(nuclei) > 1 else set()
    if bracket.text is not None or "root" in roles or not nuclei:
        cause = "an inner node takes one or more nuclei and any satellites, but no text or root."
    elif len(names) > 1:
        cause = f"its nuclei differ in relation: {', '.join(sorted(names))}."
    elif {name.lower() for name in (*names, *(b.name for b in satellites))} & {"", "span"}:
        cause = "a satellite, and each of several nuclei, needs a relation other than span."
    else:
        return join(nuclei, satellites, path, bracket.place)
    raise TreeError(path, bracket.place, cause)


def format_dis(documents: Iterable[Document]) -> Iterator[str]:
    document = only_document(documents, "dis")
    texts, tree = unit_texts(document), tree_of(document)
    if node_like := next(filter(re.compile(_NODE, re.IGNORECASE).search, texts), None):
        raise ValueError(f"A .dis file cannot hold the unit {node_like[:60]!r}. Write .rs3.")
    first = {edu.start_char: number for number, edu in enumerate(document.edus, start=1)}
    last = {edu.end_char: number for number, edu in enumerate(document.edus, start=1)}
    waiting: list[tuple[Node | None, int]] = [(r, 0) for r in roots_of(tree)[::-1]] if tree else []
    while waiting:
        node, depth = waiting.pop()
        indent = "  " * min(depth, _MAX_INDENT)
        if node is None:
            yield f"{indent})\n"
            continue
        role = str(node.nuclearity).capitalize() if depth else "Root"
        name = f" (rel2par {name_of(node) if node.label else 'span'})" if depth else ""
        start, end = first[node.start_char], last[node.end_char]
        if node.children:
            yield f"{indent}( {role} (span {start} {end}){name}\n"
            waiting += [(None, depth), *((child, depth + 1) for child in reversed(node.children))]
        else:
            yield f"{indent}( {role} (leaf {start}){name} (text _!{texts[start - 1]}_!) )\n"

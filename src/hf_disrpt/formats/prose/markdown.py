"""Markdown. The text is the file as it is, and the blocks say where its prose lies."""

import re
import warnings
from collections.abc import Callable, Iterator
from itertools import pairwise
from pathlib import Path

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.token import Token
from mdit_py_plugins.admon import admon_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin
from mdit_py_plugins.footnote import footnote_plugin

from ...core.document import Document
from ...text.blocks import HEADING, ITEM, PARAGRAPH, Block, cut_at_messages
from ...text.sentences import has_ended, holds_sentence, reads_as_prose
from ...text.words import BLANK_LINE, is_visible, parts_between
from ..lines import FormatError, read_text
from .flow import BLOCK_TAGS

MAX_DEPTH = 100

_LINE_END = re.compile(r"\r\n?|\n")
_FRONT_MATTER = re.compile(
    r"(---|\+\+\+)[ \t]*(?>\r\n|\r|\n)(?![ \t]*[\r\n])"  # before a blank line, it is a rule
    r"(.*?)[\r\n](?:\1|\.\.\.)(?=-*[ \t]*(?:[\r\n]|\Z))",
    re.DOTALL,
)
_FIELD = re.compile(r"[\w\"'][\w\"'./ -]*:")
# What the library would take for prose, and a spelling of the same length that it knows.
_RESPELT = [
    (re.compile(r"(?<![^\r\n])( *(?:#{1,6}|[-*+]|\d+[.)]))\xa0"), r"\1 "),  # a slip of the keyboard
    (re.compile(r'(?<![^\r\n])( *)===(?= ")'), r"\1!!!"),  # a tab of MkDocs
    (re.compile(r"(?<![^\r\n])( *)\\\[((?:[^\\]|\\[^][])*+)\\\](?= *(?![^\r\n]))"), r"\1$$\2$$"),
    # A sentence that only starts as a formula does.
    (re.compile(r"(?<![^\r\n])\$\$(?=[^\\\r\n]*?(?: [^\W\d]{2,}+){3})"), "$ "),
]
_TARGET = r"(?:\([^()]*\)|\[[^\[\]]*\])"
# A formula, a row of pictures or badges, a Pandoc fence, or the code of MDX.
_NO_PROSE = re.compile(
    rf"\$\$[^$]*\$\$|(?:\[?!\[[^\[\]]*\]{_TARGET}(?:\]{_TARGET})?\s*)+"
    r"|:::+(?: *\{[^\r\n]*|[^\s\[]*+(?:\[[^\r\n]*| +\S++){0,4})"
    r"|(?s:(?:import (?:[^'\"]* from )?['\"]|export (?:const|default|function) ).*)"
)
_FORMULA_END = re.compile(r"\$\$ *+(?:\([^()$]*\) *)?(?![^\r\n])")
_DIRECTIVE = re.compile(
    r"(?:\{|ad-)(?:admonition|attention|caution|danger|epigraph|figure|hint|important|note|seealso"
    r"|tip|warning)\}?"
)
_NOTE_LABEL = re.compile(r"\[\^[^\s\]]+\]:\s*")
_CLOSING_HASHES = re.compile(r"\s#+$")
_PIPE = re.compile(r"(?<!\\)\|")
# What lies between the pieces of prose in a block of HTML. MDX's own tags have a capital.
_HTML_LAYOUT = re.compile(
    r"(?s)<!--.*?(?:-->|\Z)|<(script|style|pre|svg|noscript|button|textarea)\b.*?(?:</\1>|\Z)"
    rf"|<(?:/?(?i:{'|'.join(sorted(BLOCK_TAGS))})\b|/?[A-Z][a-z]|[!?])[^<>]*>"
)
_TAG = re.compile(r"<[^<>]*>")
_HEADING_TAG = re.compile(r"<[hH]([1-6])")


def read_markdown(path: Path, encoding: str) -> Document:
    return markdown_document(read_text(path, encoding), path)


def markdown_document(text: str, path: Path | str = "the Markdown") -> Document:
    starts = [0, *(end.end() for end in _LINE_END.finditer(text)), len(text)]
    front = _front_matter(text)
    body = "\n" * len(_LINE_END.findall(front)) + text[len(front) :]
    for pattern, spelling in _RESPELT:
        body = pattern.sub(spelling, body)
    # Past the last end of a formula, the library would look for one from each $$.
    last = max((end.end() for end in _FORMULA_END.finditer(body)), default=0)
    body = body[:last] + body[last:].replace("$$", "$ ")
    # Only the blocks are wanted, so the slower inline rules are off.
    reader = MarkdownIt("commonmark", {"maxNesting": MAX_DEPTH + 3}).enable("table")
    reader.use(admon_plugin).use(dollarmath_plugin).use(footnote_plugin, move_to_end=False)
    reader.block.ruler.before("lheading", "formula", _is_formula, {"alt": ["paragraph"]})
    blocks, before = [], ""
    tokens = reader.disable("inline").parse(body)
    if tokens and tokens[-1].type == "fence" and not _is_closed(fence := tokens[-1]):
        warnings.warn(f"{path}: a fence is never closed, so what follows is parsed.", stacklevel=2)
        lines = _LINE_END.split(body)
        lines[(fence.map or [0])[0]] = ""
        tokens = reader.parse("\n".join(lines))
    for token in tokens:
        if token.map:
            start, end = starts[token.map[0]], starts[token.map[1]]
            if token.level > MAX_DEPTH and token.type != "inline":  # or the library would skip it
                cause = f"lists or quotations are nested deeper than the limit of {MAX_DEPTH}."
                raise FormatError(path, token.map[0] + 1, cause)
            if token.type == "heading_open":
                blocks.append(_trimmed(text, start, end, HEADING, int(token.tag[1])))
            elif token.type == "paragraph_open":
                kind = ITEM if before == "list_item_open" else PARAGRAPH
                label = _NOTE_LABEL.match(text, start, end)
                blocks.append(_trimmed(text, label.end() if label else start, end, kind))
            elif token.type == "html_block":
                blocks += _in_html(text, start, end)
            elif token.type == "tr_open":
                blocks += _parts(text, start, end, _PIPE, holds_sentence)
            elif _may_be_prose(token):
                if token.type == "fence":  # a note may start on the fence's own line
                    name = _DIRECTIVE.search(text, start, starts[token.map[0] + 1])
                    is_inline = name and holds_sentence(token.info[len(name[0]) :])
                    start = name.end() if name and is_inline else starts[token.map[0] + 1]
                end = starts[token.map[1] - (token.type == "fence" and _is_closed(token))]
                is_wanted = reads_as_prose if token.type == "code_block" else holds_sentence
                blocks += _parts(text, start, end, BLANK_LINE, is_wanted)
        before = token.type
    return Document(text, blocks=cut_at_messages(text, [b for b in blocks if _is_prose(text, b)]))


def _is_formula(state: StateBlock, line: int, _: int, ends_paragraph: bool) -> bool:
    """One needs no blank line before it."""
    start = state.bMarks[line]
    is_fence = ends_paragraph and state.src[start : state.eMarks[line]].strip() == "$$"
    return is_fence and state.src.count("$$", state.bMarks[state.line], start) % 2 == 0


def _may_be_prose(token: Token) -> bool:
    """Indented paragraphs and MyST's notes are no code."""
    if token.type == "fence":
        return bool(_DIRECTIVE.match(token.info)) or not _is_closed(token)
    return token.type in ("code_block", "math_block", "math_block_label", "admonition_title_open")


def _is_closed(fence: Token) -> bool:
    first, last = fence.map or (0, 0)
    lines = fence.content.removesuffix("\n").split("\n") if fence.content else []
    return last - first - 1 > len(lines)


def _parts(
    text: str, start: int, end: int, divider: re.Pattern[str], is_wanted: Callable[[str], bool]
) -> list[Block]:
    parts = parts_between(divider, text, start, end)
    return [_trimmed(text, a, b, PARAGRAPH) for a, b in parts if is_wanted(text[a:b])]


def _front_matter(text: str) -> str:
    """The fields at the top, unless they are prose between two rules, as "Note: We left." is."""
    if not (found := _FRONT_MATTER.match(text)):
        return ""
    # The others are comments, or go on with a field's value.
    lines = [line for line in _LINE_END.split(found[2]) if line and line[0] not in " \t#-]}"]
    fields = list(filter(_FIELD.match, lines))
    usual = sum(field[0].islower() for field in fields)
    are_values = fields == lines and (usual or not all(has_ended(f.rstrip(": ")) for f in fields))
    return found[0] if found[1] == "+++" or usual > 1 or are_values else ""


def _trimmed(text: str, start: int, end: int, kind: str, level: int | None = None) -> Block:
    own = text[start:end].rstrip()
    own = _CLOSING_HASHES.sub("", own).rstrip() if level else own
    return Block(start + len(own) - len(own.lstrip()), start + len(own), kind, level)


def _in_html(text: str, start: int, end: int) -> Iterator[Block]:
    parts = parts_between(_HTML_LAYOUT, text, start, end)
    for (_, opening), (left, right) in pairwise([(start, start), *parts]):
        level = int(tag[1]) if (tag := _HEADING_TAG.match(text, opening, left)) else None
        is_cell = text[opening:left].lower().startswith(("<td", "<th"))
        if not is_cell or holds_sentence(text[left:right]):
            yield _trimmed(text, left, right, HEADING if level else PARAGRAPH, level)


def _is_prose(text: str, block: Block) -> bool:
    own = text[block.start_char : block.end_char]
    return is_visible(_TAG.sub("", own).strip("#>")) and not _NO_PROSE.fullmatch(own)

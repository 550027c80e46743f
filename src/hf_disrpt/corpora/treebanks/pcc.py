"""Reading the connective XML of the Potsdam Commentary Corpus 2.2: tokens, then relations."""

import warnings
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element
from xml.parsers.expat import ErrorString

from ...core.document import Connective, Document
from ...formats.lines import FormatError, read_lines
from ...formats.transitions import SENSELESS_ROWS, find_transitions, senseless_transition
from .senses import runs_of, sense_relation


def read_pcc(path: Path) -> list[Document]:
    """EntRel and NoRel have no sense, so they are transitions and no relations."""
    try:
        root = ElementTree.fromstring("".join(read_lines(path)).lstrip("\ufeff \t\r\n"))
    except ElementTree.ParseError as error:
        cause = f"the file is not valid XML: {ErrorString(error.code)}."
        raise FormatError(path, error.position[0], cause) from None
    tokens = root.findall("tokens/token")
    forms = [(token.text or "").strip() for token in tokens]
    if not forms or not all(forms):
        raise FormatError(path, 1, "expected <tokens>, with a word in each <token>.")
    document = Document.from_words(forms, id=path.stem)
    index_of = {token.get("id"): index for index, token in enumerate(tokens)}
    oddities: list[str] = []

    def words(relation: Element, side: str) -> Iterator[int]:
        place = f"relation {relation.get('relation_id')}"
        for reference in relation.iterfind(f"{side}_tokens/{side}_token"):
            key, quoted = reference.get("id"), reference.get("token")
            if (index := index_of.get(key)) is None:
                raise ValueError(f"{path}, {place}: the file has no token {key}.")
            if quoted not in (None, forms[index]):
                oddities.append(f"{place}: token {key} is {forms[index]!r}, not {quoted!r}")
                if side == "connective":  # or any word could be learnt as one
                    oddities[-1] += ", so it is no connective"
                    continue
            yield index

    document.transitions = []
    for element in root.iterfind("relations/relation"):
        kind, sense = element.get("type", "").lower(), element.get("pdtb3_sense", "").strip()
        arg1, arg2 = (runs_of(document, words(element, side)) for side in ("ext_arg", "int_arg"))
        if kind in SENSELESS_ROWS and arg1 and arg2:
            document.transitions.append(senseless_transition(document, kind, arg1, arg2))
        if not sense:
            continue
        parts = runs_of(document, words(element, "connective")) if kind == "explicit" else ()
        document.relations.append(sense_relation(kind, sense, arg1, arg2))
        document.connectives += [
            Connective(**vars(part), sense=sense, arg1=arg1 or None, arg2=arg2 or None)
            for part in parts
        ]
    document.connectives.sort(key=lambda span: span.start_char)
    document.transitions = find_transitions(document)
    if oddities:
        more = f" ({len(oddities)} such tokens in all)" if len(oddities) > 1 else ""
        warnings.warn(f"{path}, {oddities[0]}{more}.", stacklevel=2)
    return [document]

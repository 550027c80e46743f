"""Find the units, connectives and relations in raw text."""

import sys
from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path

from ..document import Document
from ..formats.files import write_text
from ..formats.io import WRITERS, format_of, read
from ..formats.raw import record_documents, text_document
from .options import add_model_options, check_output, load_pipeline


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "files",
        nargs="*",
        metavar="FILE",
        help="text (one document), .jsonl (one a line), .tok, .conllu, or - for standard input",
    )
    parser.add_argument(
        "--text", action="append", default=[], help="parse this text, before any files"
    )
    parser.add_argument(
        "--text-field",
        metavar="NAME",
        help="read JSON Lines, and parse this field (for .jsonl the default is text)",
    )
    parser.add_argument(
        "--format", choices=WRITERS, help="default: by the output's extension, or text"
    )
    parser.add_argument("-o", "--output", type=Path, help="default: standard output")
    add_model_options(parser)


def run(options: Namespace) -> None:
    names = options.files
    if not names and not options.text:
        if sys.stdin.isatty():
            raise ValueError('Nothing to parse. Give a file, or --text "Some text."')
        names = ["-"]
    if options.output:
        check_output(options.output, map(Path, names))
    documents = [Document(text) for text in options.text]
    documents += [document for name in names for document in _read(name, options.text_field)]

    corpora = {options.corpus or document.corpus for document in documents}
    parse = load_pipeline(options, corpora.pop() if len(corpora) == 1 else options.corpus)
    if parse.task == "discourse-relation-classification":
        raise ValueError("This model only labels given relations. Use predict, with a .rels file.")
    if parse.task != "discourse-parsing":
        # A tagger would pass a file's other labels off as its own.
        documents = [replace(doc, edus=[], connectives=[], relations=[]) for doc in documents]
    parsed = parse(documents, corpus=options.corpus)
    writer = WRITERS.get(options.format or format_of(options.output or ""), WRITERS["text"])
    if options.output:
        write_text(writer(parsed), options.output)
    else:
        sys.stdout.writelines(writer(parsed))


def _read(name: str, text_field: str | None) -> list[Document]:
    kind = format_of(name)
    if kind == "rels":
        raise ValueError(f"{name}: to label the rows of a .rels file, use predict.")
    if kind in ("tok", "conllu"):
        return read(name)
    data = sys.stdin.buffer.read() if name == "-" else Path(name).read_bytes()
    source = "standard input" if name == "-" else name
    if kind == "json" or (text_field and kind != "text"):
        return record_documents(data, source, text_field or "text")
    return [replace(text_document(data, source), id=None if name == "-" else name)]

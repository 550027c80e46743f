"""Find the units, connectives and relations in raw text."""

import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

from ..document import Document
from ..files import write_text
from ..formats.io import WRITERS, format_of
from ..inference.batching import chunks
from ..jobs import sharding
from ..jobs.collection import partial_folder, write_collection
from ..jobs.inputs import read_inputs
from ..registry import corpus_of
from ..words import check_text
from .options import add_encoding_option, add_model_options, check_output, load_pipeline
from .printing import Errors


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "files",
        nargs="*",
        metavar="FILE",
        help="text (one document), .jsonl (one a line), .tok, .conllu, a folder of those, "
        "or - for standard input",
    )
    parser.add_argument(
        "--text", action="append", default=[], help="parse this text, before any files"
    )
    parser.add_argument(
        "--text-field",
        metavar="NAME",
        help="read JSON Lines, and parse this field (for .jsonl the default is text)",
    )
    add_encoding_option(parser)
    parser.add_argument(
        "--format", choices=WRITERS, help="default: by the output's extension, or text"
    )
    parser.add_argument("-o", "--output", type=Path, help="default: standard output")
    parser.add_argument(
        "--resume", action="store_true", help="go on where a run with JSON output was stopped"
    )
    parser.add_argument(
        "--batch-size",
        type=_positive,
        metavar="N",
        help="documents to take at a time (default: about 32,000 characters)",
    )
    add_model_options(parser)


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ArgumentTypeError("must be a whole number, at least 1")
    return int(text)


def run(options: Namespace) -> int:
    if sharding.is_helper():
        sharding.serve(_load(options))
        return 0
    output, names, errors = options.output, _names(options), Errors()
    kind = options.format or format_of(output or "")
    if kind not in ("", "md", *WRITERS):
        raise ValueError(f"No format goes with .{kind}. Give --format: {', '.join(WRITERS)}.")
    is_resumable = output and kind == "json" and (output.is_file() or not output.exists())
    if options.resume and not is_resumable:
        raise ValueError("--resume needs a file of JSON output, such as -o parsed.jsonl.")
    if output:
        inputs = [Path("/dev/stdin" if name == "-" else name) for name in names]
        check_output(output, [path for path in inputs if not (options.resume and path.is_dir())])
    skip = [output.resolve(), partial_folder(output)] if output else []
    documents = chain(
        [Document(check_text(text)) for text in options.text],
        read_inputs(
            names,
            errors.report,
            skip=skip,
            text_field=options.text_field,
            encoding=options.encoding,
        ),
    )
    pieces = chunks(documents, options.batch_size)
    # The model takes seconds to load, and an input with nothing good must not replace the output.
    if (first := next(pieces, None)) is None and errors.count:
        return 1
    pieces = chain([first] if first else [], pieces)
    if is_resumable:
        settings = {name: vars(options)[name] for name in ("model", "corpus", "backend", "dtype")}
        write_collection(
            pieces,
            lambda rest: _parse(options, rest),
            output,
            settings=settings,
            resume=options.resume,
        )
    else:
        _write(WRITERS.get(kind, WRITERS["text"])(_parse(options, pieces)), output)
    return errors.status()


def _names(options: Namespace) -> list[str]:
    if not options.files and not options.text:
        if sys.stdin.isatty():
            raise ValueError('Nothing to parse. Give a file, or --text "Some text."')
        return ["-"]
    for name in options.files:
        if format_of(name) == "rels":
            raise ValueError(f"{name}: to label the rows of a .rels file, use predict.")
        if " " in name and name.endswith((".", "?", "!")) and not Path(name[:100]).exists():
            raise ValueError("That looks like a text, not a file. Put --text before it.")
        if name != "-":
            Path(name).stat()  # so that a slip in the last name does not show hours later
    return options.files


def _load(options: Namespace) -> Any:
    corpora = {corpus_of(Path(n)) for n in options.files if format_of(n) in ("tok", "conllu")}
    shared = corpora.pop() if len(corpora) == 1 else None
    parse = load_pipeline(options, options.corpus or shared)
    if parse.task == "discourse-relation-classification":
        raise ValueError("This model only labels given relations. Use predict, with a .rels file.")
    # The files' corpus chose the model of a grouped run, but is no hint for any other input.
    parse._preprocess_params = {"corpus": options.corpus}
    parse._batch_size = options.batch_size
    return parse


def _parse(options: Namespace, pieces: Iterable[list[Document]]) -> Iterator[Document]:
    from ..progress import progress

    parse = _load(options)
    if parse.task != "discourse-parsing":  # a tagger would pass a file's labels off as its own
        pieces = ([replace(d, edus=[], connectives=[]) for d in piece] for piece in pieces)
    if sharding.is_launched():
        parsed = sharding.share(parse, pieces)
    else:
        parsed = parse(chain.from_iterable(pieces))
    shares_the_screen = not options.output and sys.stdout.isatty()
    return parsed if shares_the_screen else iter(progress(parsed, "documents"))


def _write(texts: Iterable[str], output: Path | None) -> None:
    if output:
        write_text(texts, output)
        return
    for text in texts:
        sys.stdout.write(text)
        sys.stdout.flush()

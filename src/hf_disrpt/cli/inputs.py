"""The flags that say what to read, for every command that takes raw text."""

from argparse import ArgumentParser

from .options import add_encoding_option


def add_input_options(parser: ArgumentParser) -> None:
    """The fields of `Inputs`."""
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
    parser.add_argument(
        "--lines",
        action="store_true",
        help="take each line as a paragraph, as in a list or a chat, so that no unit crosses one",
    )
    add_encoding_option(parser)

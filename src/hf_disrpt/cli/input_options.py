"""The flags that say what to read, for every command that takes raw text."""

from argparse import ArgumentParser

from .options import add_encoding_option, positive


def add_input_options(parser: ArgumentParser) -> None:
    """The fields of `Inputs`."""
    parser.add_argument(
        "files",
        nargs="*",
        metavar="FILE",
        help="a document (.txt, .md, .html, .docx, .pdf, .srt, .vtt); a file with one in each row "
        "(.csv, .tsv, .xlsx, .parquet, .jsonl); .tok or .conllu; units to keep (.rs3, .rs4, "
        ".edus); a folder; or - for standard input",
    )
    parser.add_argument(
        "--text", action="append", default=[], help="parse this text, before any files"
    )
    parser.add_argument(
        "--text-field",
        metavar="NAME",
        help="the column of a table, or field of JSON Lines, that has the texts (default: text)",
    )
    parser.add_argument("--id-field", metavar="NAME", help="the one that has ids (default: id)")
    parser.add_argument(
        "--sheet", metavar="NAME", help="the sheet of a workbook (default: the one with the texts)"
    )
    parser.add_argument(
        "--header-row",
        type=positive,
        metavar="N",
        help="the row with a table's column names (default: the first with the text field)",
    )
    layout = parser.add_mutually_exclusive_group()
    layout.add_argument(
        "--lines",
        action="store_true",
        help="take each line as a paragraph, as in a list or a chat, so that no unit crosses one",
    )
    layout.add_argument(
        "--units", action="store_true", help="take each line as one unit, and keep those units"
    )
    add_encoding_option(parser)

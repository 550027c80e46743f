"""What `build-dataset` and `stats` share."""

from argparse import ArgumentParser

from ..corpora.registry import EDITIONS


def add_edition_option(parser: ArgumentParser) -> None:
    parser.add_argument("--edition", type=int, choices=EDITIONS, default=2025, help="default: 2025")


def add_source_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--data",
        metavar="DIR",
        help="an upstream clone, its data folder or a folder of editions "
        "(default: DISRPT_DATA, or else download from GitHub)",
    )
    parser.add_argument("--revision", help="the upstream commit, branch or tag to download")
    add_edition_option(parser)
    parser.add_argument(
        "--corpus",
        metavar="NAME",
        action="append",
        default=[],
        help="a corpus, or the folder of your own; may be repeated (default: all)",
    )

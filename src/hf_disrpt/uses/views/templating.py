"""The templates of pages and cards. Whatever they are given stays text."""

import re
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape

from ...formats.lines import printable


@cache
def templates() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=select_autoescape(),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(printable=lambda value: printable(str(value)), markdown=as_markdown)
    return environment


def as_markdown(value: object) -> str:
    return re.sub(r"[\\`*\[\]<>|&~#!$]|\b_|_\b", r"\\\g<0>", printable(str(value)))

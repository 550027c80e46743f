"""One invented article in every format, and a stand-in for the parser that needs no model."""

import csv
import io
import re
import textwrap
from dataclasses import replace
from html import escape
from itertools import pairwise
from pathlib import Path

import pyarrow
from openpyxl import Workbook
from pyarrow import parquet
from samples import save

from hf_disrpt import Connective, Relation, read
from hf_disrpt.cli.main import build_parser
from hf_disrpt.cli.options import gathered
from hf_disrpt.cli.parse import ParseJob, run_job
from hf_disrpt.cli.printing import Errors
from hf_disrpt.core.document import paragraph_starts, with_words
from hf_disrpt.inference.options import ModelOptions

# Each block's kind, level and text.
ARTICLE = [
    ("heading", 1, "The ferry at Østby"),
    (
        "paragraph",
        None,
        "The ferry stayed in port because the wind was too strong for a boat of its size. "
        "Nobody on the island minded, since the café & the shop were both open all day.",
    ),
    (
        "paragraph",
        None,
        "A second boat was promised for the evening, but it never came, and the visitors slept "
        "in the school.",
    ),
    ("heading", 2, "What to bring"),
    ("item", None, "a warm coat"),
    ("item", None, "some bread, because the shop may close"),
    ("paragraph", None, "Ask at the harbour if you are in doubt."),
]
CODE = "if wind > 20:\n    stay()"
TABLE = [["Day", "Wind"], ["Monday", "Strong"]]


def as_text():
    return "\n\n".join(("- " if kind == "item" else "") + text for kind, _, text in ARTICLE)


def as_markdown():
    marks = {1: "# ", 2: "## ", None: ""}
    parts = [
        "- " + text if kind == "item" else textwrap.fill(marks[level] + text, 60)
        for kind, level, text in ARTICLE
    ]
    parts += [f"```python\n{CODE}\n```", "| Day | Wind |\n|---|---|\n| Monday | Strong |"]
    return "\n\n".join(parts).replace("warm", "**warm**") + "\n"


def as_html():
    tags = {"paragraph": "p", "item": "li"}
    parts = [
        "<{0}>{1}</{0}>".format(tags.get(kind, f"h{level}"), textwrap.fill(escape(text), 60))
        for kind, level, text in ARTICLE
    ]
    rows = "".join(f"<tr><td>{a}</td><td>{b}</td></tr>" for a, b in TABLE)
    body = re.sub(r"(?s)<li>.*</li>", r"<ul>\g<0></ul>", "\n".join(parts))
    body = body.replace("warm", "<b>warm</b>") + f"<pre>{escape(CODE)}</pre><table>{rows}</table>"
    return f"<!DOCTYPE html>\n<html><head><title>Tab</title></head><body>\n{body}\n</body></html>\n"


def save_word(path):
    import docx

    word = docx.Document()
    for kind, level, text in ARTICLE:
        word.add_paragraph(text, {"heading": f"Heading {level}", "item": "List Bullet"}.get(kind))
    style = word.styles.add_style("Source Code", docx.enum.style.WD_STYLE_TYPE.PARAGRAPH)
    for line in CODE.splitlines():
        word.add_paragraph(line, style)
    for row, cells in zip(word.add_table(2, 2).rows, TABLE, strict=True):
        row.cells[0].text, row.cells[1].text = cells
    word.save(path)


def save_pdf(path, size=(360, 600), **body):
    """With a running head and page numbers. `body` sets the style of the paragraphs."""
    from reportlab import platypus
    from reportlab.lib.styles import getSampleStyleSheet

    styles = getSampleStyleSheet()
    styles["BodyText"].__dict__.update(body, bulletIndent=24)
    parts = [
        platypus.Paragraph(
            escape(text),
            styles[f"Heading{level}" if level else "BodyText"],
            bulletText="-" if kind == "item" else None,
        )
        for kind, level, text in ARTICLE
    ]
    parts += [platypus.Preformatted(CODE, styles["Code"]), platypus.Table(TABLE, colWidths=90)]

    def margins(canvas, page):
        canvas.setFontSize(8)
        canvas.drawString(72, 20, str(page.page))
        if size[1] < 600:
            canvas.drawString(72, size[1] - 20, "Island news")

    platypus.SimpleDocTemplate(str(path), pagesize=size).build(parts, margins, margins)


def save_article(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    texts = {".txt": as_text, ".md": as_markdown, ".html": as_html}
    if path.suffix in texts:
        path.write_text(texts[path.suffix](), "utf-8")
    else:
        (save_word if path.suffix == ".docx" else save_pdf)(path)
    return path


def as_csv(rows, **dialect):
    file = io.StringIO()
    csv.writer(file, **dialect).writerows(rows)
    return file.getvalue()


def save_table(path, rows, **sheets):
    if path.suffix == ".xlsx":
        book = Workbook()
        for sheet, own in [
            (book.active, rows),
            *((book.create_sheet(n), r) for n, r in sheets.items()),
        ]:
            for row in own:
                sheet.append(row)
        book.save(path)
    elif path.suffix == ".parquet":
        parquet.write_table(pyarrow.table([*zip(*rows[1:], strict=True)], names=rows[0]), path)
    else:
        save(path, as_csv(rows, delimiter="\t" if path.suffix == ".tsv" else ","))
    return path


def save_guide_files():
    """The files that the manual's guides take for granted."""
    for name in ("article.md", "article.docx", "reports/may.pdf", "reports/june.html"):
        save_article(Path(name))
    save(Path("list.txt"), "are you coming\nno because it rains\n")
    for name in ("essays.csv", "essays.xlsx"):
        save_table(Path(name), [["student", "essay", "grade"], ["Ana", as_text(), "B"]])


def by_rule(document):
    """A unit starts at each block and each "because", and depends on the one before."""
    document = replace(with_words(document), model="rules")
    if not document.words:
        return document
    marks = [index for index, form in enumerate(document.forms) if form == "because"]
    starts = sorted({*paragraph_starts(document), *marks, len(document.words)})
    document.edus = [document.word_span(a, b) for a, b in pairwise(starts)]
    document.connectives = [Connective(**vars(document.word_span(n, n + 1))) for n in marks]
    document.relations = [
        Relation((b,), (a,), True, *(("causal", 0.9) if "because" in b.text else ("frame", 0.5)))
        for a, b in pairwise(document.edus)
    ]
    return document


def parse_by_rule(*arguments):
    """Run `hf-disrpt parse`, and give the messages about bad records."""
    flags, messages = build_parser().parse_args(["parse", *map(str, arguments)]), []
    run_job(
        gathered(ParseJob, flags, model=ModelOptions()),
        lambda chunks: (by_rule(document) for chunk in chunks for document in chunk),
        Errors(lambda error: messages.append(str(error))),
    )
    return messages


def blocks(path):
    (document,) = read(path)
    return [(b.kind, b.level, document.text[b.start_char : b.end_char]) for b in document.blocks]


def texts(path):
    return [text for _, _, text in blocks(path)]


def plain(text):
    return " ".join(re.sub(r"^[#-]+ |\*\*", "", text).split())

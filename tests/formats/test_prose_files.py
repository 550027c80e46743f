"""What all readers of prose have in common."""

import json
import zipfile
from dataclasses import replace
from itertools import chain

import pytest
from hypothesis import given
from hypothesis import strategies as st
from prose_samples import ARTICLE, blocks, by_rule, parse_by_rule, plain, save_article, texts
from samples import save

from hf_disrpt import read
from hf_disrpt.cli.inputs import _by_lines
from hf_disrpt.cli.parse import ParseJob, run_job
from hf_disrpt.cli.printing import Errors
from hf_disrpt.core.document import checked_blocks
from hf_disrpt.inference.options import ModelOptions


@pytest.mark.parametrize("kind", ["md", "html", "docx", "pdf"])
def test_every_format_gives_the_same_blocks_and_keeps_code_and_tables_outside(tmp_path, kind):
    path = save_article(tmp_path / f"a.{kind}")
    assert [(kind, level, plain(text)) for kind, level, text in blocks(path)] == ARTICLE
    (document,) = read(path)
    assert "if wind > 20:" in document.text and "Monday" in document.text
    assert document.id == str(path)
    units = [plain(edu.text) for edu in by_rule(document).edus]
    assert units == [plain(e.text) for e in by_rule(*read(save_article(tmp_path / "a.txt"))).edus]


@pytest.mark.bundled
def test_the_default_model_finds_the_same_units_in_every_format(tmp_path):
    from hf_disrpt import load

    files = [save_article(tmp_path / f"a.{kind}") for kind in ("txt", "md", "html", "docx", "pdf")]
    parsed = load()([read(file)[0] for file in files])
    first, *others = ([plain(edu.text) for edu in document.edus] for document in parsed)
    assert len(first) > len(ARTICLE) and others == [first] * 4


MARKS = ["# ", "- ", "> ", "1. ", "```", "    ", "|a|", "|-|", "---", "\n", "\r\n", "\r", "\u2028"]
MARKS += ["<p>", "</p>", "<li>", "<table>", "<tr>", "<td>", "<pre>", "<br>", "<!--", "</html>"]


@pytest.mark.filterwarnings("ignore:.*no prose")
@pytest.mark.parametrize("kind", ["md", "html"])
@given(parts=st.lists(st.sampled_from([*MARKS, *["word ", "😀"] * 5]), max_size=25))
def test_any_markup_gives_blocks_in_order_and_loses_no_word(tmp_path_factory, kind, parts):
    text = "".join(parts)
    (document,) = read(save(tmp_path_factory.getbasetemp() / f"any.{kind}", text))
    own = [document.text[b.start_char : b.end_char] for b in checked_blocks(document)]
    assert all(block and block == block.strip() for block in own)
    assert "<!--" in text or document.text.count("word") == text.count("word")


LEFT, RIGHT = "We left because it rained.", "They stayed since it was dry."


def save_cells(path, rows):
    """A paragraph and a table. An empty cell stands for one with a picture."""
    if path.suffix == ".html":
        cells = ("".join(f"<td>{cell or '<img src=a.png>'}" for cell in row) for row in rows)
        return save(path, f"<p>Above<table><tr>{'<tr>'.join(cells)}</table>")
    from docx import Document

    word = Document()
    word.add_paragraph("Above")
    for row, own in zip(word.add_table(len(rows), 2).rows, rows, strict=True):
        row.cells[0].text, row.cells[1].text = own
    word.save(path)
    return path


@pytest.mark.parametrize("kind", ["html", "docx"])
@pytest.mark.parametrize("rows", [[["", LEFT], ["So", ""]], [["Photo by Ana", LEFT]]])
def test_prose_that_a_table_lays_out_is_parsed(tmp_path, kind, rows):
    path = save_cells(tmp_path / f"a.{kind}", rows)
    assert texts(path) == ["Above", *filter(None, chain(*rows))]


@pytest.mark.parametrize("kind", ["html", "docx"])
def test_in_a_table_of_data_the_sentences_are_parsed(tmp_path, kind):
    path = save_cells(tmp_path / f"a.{kind}", [["Day", "Note"], ["Monday", LEFT], [RIGHT, "12"]])
    assert texts(path) == ["Above", LEFT, RIGHT]
    assert read(path)[0].text == f"Above\n\nDay\tNote\nMonday\t{LEFT}\n{RIGHT}\t12"


def test_each_unreadable_file_in_a_folder_is_named_and_the_rest_are_written(tmp_path):
    good = [save_article(tmp_path / "in" / name) for name in ("a.docx", "z.html")]
    bad = [save(tmp_path / "in" / f"b.{kind}", "Not that.") for kind in ("docx", "pdf", "srt")]
    save(tmp_path / "in/~$a.docx", "Word's note that a.docx is open")
    messages = parse_by_rule(tmp_path / "in", "-o", tmp_path / "out.jsonl")
    assert [message.partition(" cannot be read as")[0] for message in messages] == [*map(str, bad)]
    written = read(tmp_path / "out.jsonl")
    assert [(d.id, d.blocks) for d in written] == [(str(f), read(f)[0].blocks) for f in good]


def test_a_missing_extra_and_an_old_format_say_what_to_do(tmp_path, monkeypatch):
    monkeypatch.setattr("hf_disrpt.storage.extras.find_spec", lambda name: None)
    names = ["a.pdf", "a.xlsx", "a.doc"]
    *extras, old = parse_by_rule(*(save(tmp_path / name, "") for name in names))
    assert all(n in m and "hf-disrpt[documents]" in m for n, m in zip(names, extras, strict=False))
    assert len(extras) == 2 and old.endswith("Save it as .docx.")


@pytest.mark.parametrize(("kind", "megabytes"), [("docx", 31), ("xlsx", 251)])
def test_an_archive_that_unpacks_to_too_much_is_refused(tmp_path, kind, megabytes):
    with zipfile.ZipFile(tmp_path / f"a.{kind}", "w") as archive:
        archive.writestr("part.xml", "")
        archive.infolist()[0].file_size = megabytes * 10**6  # what its directory will state
    with pytest.raises(ValueError, match=rf"a\.{kind} unpacks to .*{megabytes}\.0 MB, and the lim"):
        read(tmp_path / f"a.{kind}")


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.html", "<p>" + "we left " * 250_001, "limit of 2,000,000 characters"),
        ("a.md", ">" * 101 + " deep", "nested deeper than the limit"),
    ],
    ids=["long", "deep-markdown"],
)
def test_input_past_a_limit_is_refused(tmp_path, name, text, message):
    with pytest.raises(ValueError, match=f"{name}.*{message}"):
        read(save(tmp_path / name, text))


def test_with_lines_no_unit_crosses_a_line_and_code_stays_out(tmp_path, capsys):
    path = save(tmp_path / "a.md", "hi\nlate again\n\n```\ncode\n```")
    parse_by_rule("--text", "milk\r\neggs", path, "--lines", "--format", "json")
    records = map(json.loads, capsys.readouterr().out.splitlines())
    units = [[edu["text"] for edu in record["edus"]] for record in records]
    assert units == [["milk", "eggs"], ["hi", "late again"]]


def test_lines_keeps_an_underlined_heading_whole(tmp_path):
    (path := tmp_path / "a.md").write_text("Title\n=====\n\none\ntwo\n")
    kinds = [block.kind for block in _by_lines(read(path)[0]).blocks]
    assert kinds == ["heading", "paragraph", "paragraph"]


def test_a_run_is_not_resumed_with_another_reading_of_lines(tmp_path):
    def stopped(chunks):
        yield from next(chunks)
        raise KeyboardInterrupt

    job = ParseJob(ModelOptions(), text=["Hi\nAnn"], lines=True, output=tmp_path / "out.jsonl")
    with pytest.raises(KeyboardInterrupt):
        run_job(job, stopped, Errors(print))
    with pytest.raises(ValueError, match="another --lines"):
        run_job(replace(job, lines=False, resume=True), chain.from_iterable, Errors(print))
    run_job(replace(job, resume=True), chain.from_iterable, Errors(print))
    assert len(read(job.output)[0].blocks) == 2


@pytest.mark.parametrize("flags", [([], ["--lines"]), (["--lines"], [])])
def test_nor_is_a_finished_one(tmp_path, flags):
    def parse(*more):
        parse_by_rule("--text", "Hi\nAnn", "-o", tmp_path / "a.jsonl", *more)
        save(tmp_path / "a.jsonl", (tmp_path / "a.jsonl").read_text().replace("rules", "mini"))

    parse(*flags[0])
    parse(*flags[0], "--resume")
    with pytest.raises(ValueError, match="another --lines"):
        parse(*flags[1], "--resume")


def test_a_view_in_the_folder_is_replaced_and_never_read_but_a_page_is_kept(tmp_path):
    folder = save(tmp_path / "in/a.html", "We left.").parent
    parse_by_rule(folder, "-o", folder / "out.html")
    first = (folder / "out.html").read_bytes()
    parse_by_rule(folder, "-o", folder / "out.html")
    assert (folder / "out.html").read_bytes() == first
    with pytest.warns(UserWarning, match=r"out\.html, which is the view of a parse"):
        parse_by_rule(folder, "-o", tmp_path / "out.jsonl")
    assert len(read(tmp_path / "out.jsonl")) == 1
    with pytest.raises(ValueError, match="also an input"):
        parse_by_rule(folder, "-o", folder / "a.html")

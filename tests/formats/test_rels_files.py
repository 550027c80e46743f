import csv
import re
import warnings

import pytest
from samples import HEADER, TREES, VARIANTS, row, save, stories, word

from hf_disrpt import Document, Relation, read, read_corpus, render, write
from hf_disrpt.core.trees import later_parts, listed_heads

SENTENCE = {
    "s1": "1-6",
    "s2": "1-6",
    "sent1": '" Rain , he said fell',
    "sent2": '" Rain , he said fell',
}
ROWS = [
    row("01", "1-3,6", "4-5", '" Rain , <*> fell', "he said", label="attribution", **SENTENCE),
    row("02", "1", "2-2", "None", "yes", "1>2", "Query"),
    row("01", "_", "9", "_", "so", "_"),
    row("01", "_", "9", "_", "so", "_"),
]
RELS = HEADER + "".join(ROWS)


def texts(side):
    return [span.text for span in side]


def test_rows_become_relations_from_dependent_to_head(tmp_path):
    first, second = read(save(tmp_path / "a.rels", RELS))
    assert first.text == '" Rain , he said fell so'
    said, missing, duplicate = first.relations
    assert (texts(said.source), texts(said.target)) == (["he said"], ['" Rain ,', "fell"])
    assert (missing.source, missing.directed, duplicate) == ((), False, missing)
    assert (texts(second.relations[0].source), second.relations[0].label) == (["None"], "Query")


@pytest.mark.parametrize(
    "change",
    [*VARIANTS.values(), lambda text: "My relations\n" + text, lambda text: "DOC" + text[3:]],
)
def test_a_file_reads_alike_however_it_was_saved_and_comes_back_whole(tmp_path, change):
    documents = read(save(tmp_path / "a.rels", change(RELS)))
    assert documents == read(save(tmp_path / "clean.rels", RELS))
    assert render(documents, format="rels") == change(RELS)


@pytest.mark.parametrize("separator", "\t,;")
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
def test_a_file_that_went_through_a_spreadsheet_reads_alike(tmp_path, separator, quoting):
    rows = [[*line.split("\t"), ""] for line in RELS.replace("\t9\t", "\t9.0\t").splitlines()]
    with (tmp_path / "a.RELS").open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file, delimiter=separator, quoting=quoting)
        writer.writerows(
            [["Relations, checked", "May"], [""] * 16, *rows[:2], [""] * 16, *rows[2:]]
        )
    assert read(tmp_path / "a.RELS") == read(save(tmp_path / "clean.rels", RELS))


def test_a_unit_in_quotation_marks_keeps_them(tmp_path):
    path = save(tmp_path / "a.rels", HEADER + row("a", "1-3", "4", '" No "', "so"))
    assert read(path)[0].text == '" No " so'


def test_a_2023_file_keeps_its_twelve_columns(tmp_path):
    lines = [line.split("\t") for line in RELS.splitlines()]
    text = "".join("\t".join(cells[:5] + cells[7:12] + cells[13:]) + "\n" for cells in lines)
    documents = read(save(tmp_path / "a.rels", text))
    documents[1].relations[0].label = "other"
    assert render(documents, format="rels") == text.replace("Query\n", "other\n")


@pytest.mark.parametrize(
    ("line", "source", "target"),
    [
        (row("a", "1-2", "3-5", "ฝนตก", "แต่เราไป", "1>2"), "ฝนตก", "แต่ เรา ไป"),
        (row("a", "1-3", "4-4", "We'll go ", "ok", "1>2"), "We 'll go", "ok"),
        (row("a", "1-2", "3", "a b", "c", "1>2", s1="0-2", sent1="a b c"), "a b", "c"),
        (row("a", "1-999999999", "3", "a b", "c", "1>2"), "a b", "c"),
    ],
)
def test_a_unit_keeps_its_text_where_the_word_numbers_disagree(tmp_path, line, source, target):
    (relation,) = read(save(tmp_path / "a.rels", HEADER + line))[0].relations
    assert (texts(relation.source), texts(relation.target)) == ([source], [target])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEADER + "a\t1\n", "line 2: expected 15 tab-separated columns, found 2"),
        (HEADER + row("a", "3-1", "4", "x", "y"), "line 2: unit1_toks is '3-1'"),
        (HEADER + row("a", "1", "02-Jan", "x", "y"), "line 2: unit2_toks is '02-Jan'"),
        (HEADER + row("a", "1", "2", "x", "y", "<"), "line 2: dir is '<'"),
        (ROWS[0], "line 1: no header"),
        (RELS.replace("\tdir\t", "\tway\t"), "line 1: the header lacks the columns dir"),
        (RELS.replace("\t", " "), "line 1: no header with the column names"),
        (HEADER + row("a", "1/5/2026", "6", "x", "y"), "line 2: .* A spreadsheet seems"),
        (HEADER + row("a", "1", "2", "#NAME?", "y"), "line 2: unit1_txt .* A spreadsheet seems"),
        (HEADER.replace("\t", ",") + 'a,"1', "line 2: the quoting is broken"),
    ],
)
def test_a_broken_file_gives_the_line_and_the_cause(tmp_path, text, message):
    with pytest.raises(ValueError, match=rf"a\.rels, {message}"):
        read(save(tmp_path / "a.rels", text))


def test_files_are_joined_by_document_id(data):
    write(stories(TREES)[::-1], data / TREES / f"{TREES}_train.conllu")
    assert read_corpus(TREES, "train", data=data) == stories(TREES)[::-1]


def test_a_token_file_that_does_not_match_is_reported(tmp_path):
    save(tmp_path / "x/x_dev.tok", "# newdoc id = a\n" + word(1, "one") + word(2, "two"))
    save(tmp_path / "x/x_dev.rels", HEADER + row("a", "1", "2-3", "one", "two three"))
    with pytest.raises(ValueError, match="line 2: word 3 is past the end of a"):
        read_corpus("x", "dev", data=tmp_path)
    save(tmp_path / "x/x_dev.rels", HEADER + row("a", "1", "2", "uno", "dos"))
    with pytest.warns(
        UserWarning, match="2 of 2 units differ from the token file, first on line 2"
    ):
        read_corpus("x", "dev", data=tmp_path)


def test_same_unit_links_become_units_with_gaps(tmp_path):
    document = Document.from_words(["Rain", "he", "said", "fell"], id="a")
    rain, said, fell = document.edus = [document.word_span(*r) for r in [(0, 1), (1, 3), (3, 4)]]
    document.relations = [
        Relation((said,), (rain,), label="attribution"),
        Relation((fell,), (rain,), label="same-unit"),
    ]
    assert (listed_heads(document), later_parts(document)) == ({1: {0, 2}}, {2: 0})
    write(document, tmp_path / "a.rels")
    (relation,) = read(tmp_path / "a.rels")[0].relations
    assert (texts(relation.source), texts(relation.target)) == (["he said"], ["Rain", "fell"])


def test_documents_that_the_token_file_lacks_are_named(data):
    path = data / TREES / f"{TREES}_dev.rels"
    path.write_text(path.read_text().replace("dev3", "DEV3"))
    with pytest.warns(UserWarning, match="lacks 1 of its documents, such as DEV3"):
        read_corpus(TREES, "dev", data=data)


def test_json_warns_that_it_loses_the_word_numbers_of_bare_rows(tmp_path):
    with pytest.warns(UserWarning, match="word numbers"):
        render(read(save(tmp_path / "a.rels", RELS)), format="json")


def test_documents_with_one_id_are_not_merged(tmp_path):
    first, second = stories(TREES)[:2]
    second.id = first.id
    with pytest.raises(ValueError, match="Several documents have the id"):
        write([first, second], tmp_path / "a.rels")


def test_a_title_may_name_a_column(tmp_path):
    table = HEADER + row("a", "1", "2", "we", "left")
    titled = save(tmp_path / "b.rels", "Checked unit1_toks\tby\ta\tsecond\treader\n" + table)
    assert read(titled) == read(save(tmp_path / "a.rels", table))


@pytest.mark.parametrize(
    "line",
    [
        row("a", "1-2", "45726", "we left", "because it rained", s2="1-10"),
        row("a", "1-2", "45726", "เรา", "เพราะฝนตก", s2="1-10"),
        row("a", "1-2", "3-5", "we left", "because it rained", s2="45721"),
    ],
)
def test_a_range_that_became_a_date_serial_is_refused(tmp_path, line):
    with pytest.raises(ValueError, match=r"line 2: .* is 4572\d, which does not fit"):
        read(save(tmp_path / "a.rels", HEADER + line))


def test_a_late_word_is_not_taken_for_a_date(tmp_path):
    line = row("a", "45724-45725", "45726", "we left", "so", s2="45724-45726", sent2="we left so")
    assert read(save(tmp_path / "a.rels", HEADER + line))[0].text == "we left so"


def test_many_blank_lines_come_back(tmp_path):
    text = HEADER + "\n" * 9999 + row("a", "1", "2", "go", "now") + "\n" * 200_000
    assert render(read(save(tmp_path / "a.rels", text)), format="rels") == text


@pytest.mark.parametrize(("form", "label"), [("because", "Seg=O"), ("rained", "Seg=B-seg")])
def test_rows_that_a_corrected_boundary_left_behind_are_counted(data, form, label):
    with warnings.catch_warnings(action="error"):
        read_corpus(TREES, "dev", data=data)
    path = data / TREES / f"{TREES}_dev.conllu"
    save(path, re.sub(rf"(\t{form}\t.*)Seg=.*", rf"\1{label}", path.read_text(), count=1))
    with pytest.warns(UserWarning, match=r"dev\.rels: \d rows join a unit .* first on line 2\."):
        read_corpus(TREES, "dev", data=data)

"""Spreadsheets in, and tables of results out."""

import csv
import io
import json
import subprocess
import sys
from dataclasses import replace
from datetime import datetime
from decimal import Decimal
from pathlib import Path
from zipfile import ZipFile

import pandas
import pyarrow
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from openpyxl import load_workbook
from prose_samples import as_csv, by_rule, parse_by_rule, save_table
from pyarrow import parquet
from samples import save

from hf_disrpt import Cause, Connective, Document, Relation, Transition, read, to_table, write
from hf_disrpt.cli.main import main
from hf_disrpt.uses.tables import rows_of

TESTS = Path(__file__).parents[1]
HEADER = ["Student", "Essay", "Grade"]
ROWS = [["007", 'We left because it rained,\n"hard"; so.', "A"], ["b", "", "B"], ["", "Café", "C"]]
EXPECTED = [("007", ROWS[0][1]), ("b", ""), (3, "Café")]
FIELDS = {"text_field": "essay", "id_field": "student"}


def load_table(path):
    if path.suffix == ".parquet":
        return parquet.read_table(path).to_pylist()
    if path.suffix == ".xlsx":
        header, *rows = load_workbook(path, data_only=True).active.values
        return [dict(zip(header, row, strict=True)) for row in rows]
    return list(csv.DictReader(io.StringIO(path.read_bytes().decode(), newline="")))


def pairs(path, **fields):
    return [(document.id, document.text) for document in read(path, **fields)]


@pytest.mark.parametrize("kind", ["csv", "tsv", "xlsx", "parquet"])
def test_each_row_is_a_document_and_rows_never_shift(tmp_path, kind):
    rows = [HEADER, ROWS[0], ["", " ", ""], *ROWS[1:]]
    assert pairs(save_table(tmp_path / f"a.{kind}", rows), **FIELDS) == EXPECTED


@pytest.mark.parametrize(
    "above", [[], [["sep=;"]], [["Essay"], []], [["Class 4, spring", "", ""], ["Saved", "today"]]]
)
@pytest.mark.parametrize("separator", ",;\t|")
def test_a_table_is_read_as_spreadsheets_save_it(tmp_path, above, separator):
    rows = [*above, [" STUDENT", "Essay ", "Grade", ""], [], *ROWS, ["", "", "", ""]]
    path = save(tmp_path / "a.CSV", "\ufeff" + as_csv(rows, delimiter=separator))
    assert pairs(path, **FIELDS) == EXPECTED


CELLS = st.text(st.sampled_from('ab ,;|\t"\r\n'), max_size=8).map(lambda text: f"{text}x")


@given(
    texts=st.lists(CELLS, min_size=1, max_size=5),
    separator=st.sampled_from(",;\t"),
    alone=st.booleans(),
)
def test_any_text_comes_back_as_it_was_saved(tmp_path_factory, texts, separator, alone):
    # Such a cell can look like several rows of a file without quoting.
    assume(not any({"\r", "\n"} & {*text} and "\t" in text and separator == "\t" for text in texts))
    rows = [[text] if alone else [text, "note"] for text in ["text", *texts]]
    path = save(tmp_path_factory.getbasetemp() / "any.csv", as_csv(rows, delimiter=separator))
    assert pairs(path) == list(enumerate(texts, start=1))


def test_tabs_without_quoting_keep_their_quotation_marks(tmp_path):
    path = save(tmp_path / "a.tsv", 'id\ttext\na\t"Go," she said.\nb\t"Open\n')
    assert pairs(path) == [("a", '"Go," she said.'), ("b", '"Open')]


@pytest.mark.parametrize("separator", "\t|")
@pytest.mark.parametrize("order", [1, -1])
def test_stray_quotation_marks_do_not_merge_rows(tmp_path, separator, order):
    rows = [("a", '"We left'), ("b", "So"), ("c", 'It was 5"')]
    lines = ["A title", *(separator.join(row[::order]) for row in [("id", "text"), *rows])]
    with pytest.warns(UserWarning, match="line 3: a quotation mark.*Each line is read as a row"):
        assert pairs(save(tmp_path / "a.tsv", "\n".join(lines))) == rows
    with pytest.warns(UserWarning, match="line 3: a quotation mark.*read as one"):
        read(save(tmp_path / "a.tsv", "\n".join([*lines, f'd{separator}"Two\nlines"'])))


def test_in_a_lone_column_they_may_be_either(tmp_path):
    with pytest.warns(UserWarning, match="line 2: a quotation mark.*read as one"):
        assert pairs(save(tmp_path / "a.tsv", 'text\n"We\nleft"')) == [(1, "We\nleft")]
    with pytest.raises(ValueError, match="a line end expected"):
        read(save(tmp_path / "a.csv", 'text\n"Go," she said.'))


def test_an_indented_paragraph_in_a_cell_is_no_row(tmp_path):
    path = save_table(tmp_path / "a.tsv", [["id", "text"], ["a", "One.\n\tTwo."]])
    assert pairs(path) == [("a", "One.\n\tTwo.")]


def test_a_space_after_each_separator_is_no_part_of_the_text(tmp_path):
    assert pairs(save(tmp_path / "a.csv", 'id, text\na, "So, go"')) == [("a", "So, go")]


def test_a_line_break_outside_quotes_is_warned_of(tmp_path):
    with pytest.warns(UserWarning, match="line 3 is the first row with fewer cells"):
        read(save(tmp_path / "a.csv", "id,text\na,We left\nat noon\nb,So"))


@pytest.mark.parametrize(
    "further",
    [
        [["Response ID", "Why?"], ['{"ImportId":"r"}', '{"ImportId":"q"}']],
        [["Response ID", "Why?"]],
        [["", "Open-Ended Response"]],
    ],
)
def test_the_further_headers_of_a_survey_are_not_answers(tmp_path, further):
    path = save_table(tmp_path / "a.csv", [["ResponseId", "Q1"], *further, ["a", "So"]])
    assert pairs(path, text_field="Q1", id_field="ResponseId") == [("a", "So")]


def test_a_value_that_a_survey_has_as_a_header_is_kept_in_another_table(tmp_path):
    rows = [["field", "text"], ["Response ID", "Gone"], ["Date", "Fine"]]
    assert pairs(save_table(tmp_path / "a.csv", rows)) == [(1, "Gone"), (2, "Fine")]


@pytest.mark.parametrize(
    ("text", "message", "settled"),
    [
        (
            "Spring\nid;essay;note\n1;So;a, b, c, d",
            r"no column 'text' among \['id', 'essay', 'note'\].*--text-field",
            {"text_field": "essay"},
        ),
        ("text,text\nNo,So", r"2 columns .*'text.2'.*--text-field", {"text_field": "text.2"}),
        ("kind,essay\ntext,No\nid,text\n1,So", "add --header-row 2", {"header_row": 3}),
    ],
)
def test_an_ambiguous_table_names_the_flag_that_settles_it(tmp_path, text, message, settled):
    path = save(tmp_path / "a.csv", text)
    with pytest.raises(ValueError, match=message):
        read(path)
    assert [document.text for document in read(path, **settled)] == ["So"]


def test_the_sheet_is_the_one_with_the_texts(tmp_path):
    path = save_table(
        tmp_path / "a.xlsx", [["About"]], May=[["text"], ["a"]], June=[["text", "x"], [7, "b"]]
    )
    assert pairs(path, text_field="x") == [(1, "b")]
    with pytest.raises(ValueError, match=r"\['May', 'June'\].*--sheet"):
        read(path)
    assert pairs(path, sheet="june") == [(1, "7")]


def test_text_that_a_script_saved_as_a_formula_is_not_lost(tmp_path):
    path = save_table(tmp_path / "a.xlsx", [["id", "text"], [5, "a_x000D_\nb"], [6, "=so what"]])
    assert pairs(path) == [(5, "a\r\nb"), (6, "=so what")]


@pytest.mark.parametrize("note", ["", "late"])
def test_row_names_without_a_header_are_not_taken_for_the_texts(tmp_path, note):
    rows = f'"1"\t"We left because it rained."\t{note}\n"2"\t"Fine"\t{note}\n'
    with pytest.raises(ValueError, match="row names"):
        read(save(tmp_path / "a.tsv", '"text"\t"note"\n' + rows))
    named = save(tmp_path / "b.tsv", 'row\t"text"\t"note"\n' + rows)
    assert pairs(named) == [(1, "We left because it rained."), (2, "Fine")]


@pytest.mark.parametrize("text", ["Too late", "因为下雨，我们走了。"])
def test_rows_may_end_in_a_separator(tmp_path, text):
    path = save(tmp_path / "a.csv", f"text,note\n{text},We had left by then.,\nFine,,\n")
    assert pairs(path) == [(1, text), (2, "Fine")]


def test_a_bad_row_is_named_and_the_others_keep_their_numbers(tmp_path):
    path = save(tmp_path / "a.csv", 'note,text\na,"One\nline more"\nb,Two, unquoted\nc,Three')
    (message,) = parse_by_rule(path, "-o", tmp_path / "out.csv")
    assert "a.csv, line 4: the row has 3 cells" in message
    assert [row["id"] for row in load_table(tmp_path / "out.csv")] == ["1", "3"]


@pytest.mark.parametrize(
    ("end", "cause"), [(b'"open\nc,d', "quoting is broken"), (b"\xe9", "--encoding")]
)
def test_a_broken_file_is_refused_whole_and_the_old_output_stays(tmp_path, end, cause):
    (tmp_path / "a.csv").write_bytes(b"id,text\n" + b"a,fine\n" * 99 + b"b," + end)
    with pytest.raises(ValueError, match=f"line 101: .*{cause}"):
        read(tmp_path / "a.csv")
    with pytest.raises(ValueError, match="kept as it was"):
        parse_by_rule(tmp_path / "a.csv", "-o", save(tmp_path / "out.csv", "old"))


def test_tables_in_a_folder_are_read_only_when_the_text_field_is_given(tmp_path):
    save(tmp_path / "in/a.txt", "Plain"), save(tmp_path / "in/b.csv", "text,age\nRow,9")
    with pytest.warns(UserWarning, match=r"such as b\.csv.*give --text-field"):
        parse_by_rule(tmp_path / "in", "-o", tmp_path / "1.csv")
    parse_by_rule(tmp_path / "in", "--text-field", "text", "-o", tmp_path / "2.parquet")
    assert len(load_table(tmp_path / "1.csv")) == 1
    found = [(row["id"], row["age"]) for row in load_table(tmp_path / "2.parquet")]
    assert found == [(str(tmp_path / "in/a.txt"), None), ("1", "9")]
    assert load_table(tmp_path / "2.parquet")[1]["file"] == str(tmp_path / "in/b.csv")


@pytest.mark.parametrize("kind", ["csv", "xlsx", "parquet"])
def test_the_documents_table_keeps_the_input_and_never_holds_a_formula(tmp_path, kind):
    rows = [
        ["id", "essay", "model", "=x"],
        ["a", "=We left because it rained.", "B2", "-5"],
        ["b", "", "@c", ""],
    ]
    output = tmp_path / f"out.{kind}"
    parse_by_rule(save_table(tmp_path / "a.csv", rows), "--text-field", "essay", "-o", output)
    first, second = load_table(output)
    mark = "'" if kind == "csv" else ""
    assert list(first)[:5] == ["id", "essay", "input_model", f"{mark}=x", "words"]
    assert list(first.values())[:4] == ["a", mark + rows[1][1], "B2", "-5"]
    assert (second["id"], second["input_model"], second["model"]) == ("b", f"{mark}@c", "rules")
    numbers = ["words", "units", "causal_count", "causal_rate", "explicit_share", "tree_depth"]
    assert [float(first[name]) for name in numbers] == [5, 2, 1, 200, 1, 1]
    assert int(second["units"]) == 0 and not second["causal_rate"]


@pytest.mark.parametrize("kind", ["xlsx", "parquet"])
def test_other_columns_keep_their_types_and_only_parquet_makes_mixed_ones_text(tmp_path, kind):
    day, output = datetime(2024, 5, 1, 9), tmp_path / f"out.{kind}"
    rows = [["text", "day", "mark", "mixed"], ["a", day, 1, 2], ["b", None, 1.5, "n/a"]]
    parse_by_rule(save_table(tmp_path / "a.xlsx", rows), "-o", output)
    found = [[row[name] for name in rows[0]] for row in load_table(output)]
    assert found == [["a", day, 1, 2 if kind == "xlsx" else "2"], ["b", None, 1.5, "n/a"]]


def test_rows_past_the_end_of_a_sheet_go_on_in_another(tmp_path, monkeypatch):
    monkeypatch.setattr("hf_disrpt.formats.tables.table_writing.MAX_EXCEL_ROWS", 3)
    texts = ["--text", "a\x01\fb", "--text", "b", "--text", "c"]
    with pytest.warns(UserWarning, match="so it has 2"):
        parse_by_rule(*texts, "--table", "units", "-o", tmp_path / "a.xlsx")
    found = [[row[2] for row in sheet.values] for sheet in load_workbook(tmp_path / "a.xlsx")]
    assert found == [["text", "a\\x01\nb", "b"], ["text", "c"]]


@pytest.mark.parametrize("text", ["😀 ab" * 8000, "a_x0041_" * 9000], ids=["emoji", "escapes"])
def test_a_text_too_long_for_a_cell_goes_on_in_further_columns(tmp_path, text):
    parse_by_rule(save_table(tmp_path / "a.csv", [["text"], [text]]), "-o", tmp_path / "a.xlsx")
    cells = read(tmp_path / "a.xlsx")[0]._origin.cells
    parts = [cell for name, cell in cells.items() if name.startswith("text")]
    assert "".join(parts) == text and all(len(p.encode("utf-16-le")) <= 65534 for p in parts)


def test_parquet_keeps_the_types_of_its_columns(tmp_path):
    columns = {
        "id": pyarrow.array([2**63 + 1], "uint64"),
        "text": pyarrow.array(["So"], "large_string"),
        "small": pyarrow.array([3], "int8"),
        "when": pyarrow.array([1], pyarrow.timestamp("ns", "Europe/Oslo")),
        "price": pyarrow.array([Decimal("1.50")]),
        "tags": pyarrow.array([["a", "b"]]),
        "raw": pyarrow.array([b"\0\xff"]),
        "kind": pyarrow.array(["x"]).dictionary_encode(),
        "none": pyarrow.array([None], "float32"),
    }
    parquet.write_table(pyarrow.table(columns), tmp_path / "a.parquet")
    parse_by_rule(tmp_path / "a.parquet", "-o", tmp_path / "b.parquet")
    given, written = (parquet.read_table(tmp_path / f"{name}.parquet") for name in "ab")
    assert written.select(list(columns)).equals(given)


def test_what_pandas_saves_keeps_its_ids_numbers_and_categories(tmp_path):
    for first, marks in [(101, range(70)), (171, [None, *range(69)])]:
        ids = pandas.RangeIndex(first, first + 70, name="id")
        kinds = pandas.Categorical(map(str, ids), ordered=True)
        table = pandas.DataFrame({"text": "So", "mark": list(marks), "kind": kinds}, ids)
        table.to_parquet(tmp_path / f"{first}.parquet")
    parse_by_rule(*sorted(tmp_path.iterdir()), "-o", tmp_path / "out.parquet")
    found = [(row["id"], row["mark"], row["kind"]) for row in load_table(tmp_path / "out.parquet")]
    assert found[69:72] == [(170, 69, "170"), (171, None, "171"), (172, 0, "172")]


def test_an_untidy_sheet_is_not_passed_over_in_silence(tmp_path):
    untidy = [["Teacher:", "Lee"], ["id", "text"], [2, "So"]]
    with pytest.warns(UserWarning, match="Autumn.*--sheet"):
        assert read(save_table(tmp_path / "a.xlsx", [["id", "text"], [1, "Go"]], Autumn=untidy))


@pytest.mark.parametrize("kind", ["text", "Open-Ended Response"])
def test_a_value_may_be_like_a_header(tmp_path, kind):
    path = save(tmp_path / "a.csv", f"Title\nid,kind,text,2023\n1,{kind},Go,4\n2,{kind},So,5")
    assert pairs(path) == [("1", "Go"), ("2", "So")]


def test_the_column_that_divides_a_table_into_folders_is_kept(tmp_path):
    table = pandas.DataFrame({"text": ["So", "Go"], "town": ["Old Town", "Oslo"]})
    table.to_parquet(tmp_path / "in", partition_cols=["town"])
    parse_by_rule(tmp_path / "in", "--text-field", "text", "-o", tmp_path / "a.csv")
    assert [row["town"] for row in load_table(tmp_path / "a.csv")] == ["Old Town", "Oslo"]


def test_an_index_that_is_also_a_column_gives_the_ids(tmp_path):
    table = pandas.DataFrame({"id": [101, 102], "text": "So"}).set_index("id", drop=False)
    table.to_parquet(tmp_path / "a.parquet")
    assert pairs(tmp_path / "a.parquet") == [(101, "So"), (102, "So")]


@pytest.mark.parametrize("suffix", [".csv", ".parquet"])
def test_a_period_is_named_and_not_counted(tmp_path, suffix):
    months = pandas.PeriodIndex(["2024-01", None], freq="M")
    quarters = pandas.period_range("2023Q4", periods=2, freq="Q-MAR", name="quarter")
    path, out = tmp_path / "a.parquet", tmp_path / f"out{suffix}"
    pandas.DataFrame({"month": months, "text": "So"}, index=quarters).to_parquet(path)
    parse_by_rule(path, "-o", out)
    table = pandas.read_csv(out) if suffix == ".csv" else pandas.read_parquet(out)
    assert table["month"].fillna("").tolist() == ["2024-01", ""]
    assert table["quarter"].tolist() == ["2023Q4", "2024Q1"]


def test_a_row_without_an_id_is_warned_of_and_a_name_may_have_commas(tmp_path):
    with pytest.warns(UserWarning, match="1 rows have no id"):
        path = save(tmp_path / "a.csv", "id\tnotes, text, etc.\ttext\n2\ta\tGo\n\tb\tSo")
        assert pairs(path) == [("2", "Go"), (2, "So")]


def test_a_folder_is_no_name_for_a_table(tmp_path):
    with pytest.raises(ValueError, match="is a folder"):
        parse_by_rule("--text", "So", "--table", "units", "-o", f"{tmp_path}/new/")


def test_a_terminal_gets_no_lone_carriage_return(capsys, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    parse_by_rule("--text", "We left\rearly", "--table", "units")
    assert "We left\nearly" in capsys.readouterr().out


def test_no_digit_of_a_number_and_no_unnamed_column_is_lost(tmp_path):
    book = load_workbook(
        save_table(tmp_path / "a.xlsx", [["column_2", None, "text"], [501, "b", "So"]])
    )
    book.active["A2"].number_format = "00000"
    book.save(tmp_path / "a.xlsx")
    assert [*read(tmp_path / "a.xlsx")[0]._origin.cells.values()] == ["00501", "b", "So"]
    rows = (json.dumps({"text": "So", "a": a, "b": b}) for a, b in [(2**62 + 1,) * 2, (1, 0.5)])
    parse_by_rule(save(tmp_path / "a.jsonl", "\n".join(rows)), "-o", tmp_path / "a.parquet")
    first = load_table(tmp_path / "a.parquet")[0]
    assert (first["a"], first["b"]) == (2**62 + 1, str(2**62 + 1))


def test_bytes_are_written_as_the_text_that_they_hold(tmp_path):
    parquet.write_table(pyarrow.table({"text": ["Café".encode()]}), tmp_path / "a.parquet")
    parse_by_rule(tmp_path / "a.parquet", "-o", tmp_path / "a.xlsx")
    assert load_table(tmp_path / "a.xlsx")[0]["text"] == "Café"


def test_ids_that_differ_in_their_vowel_signs_get_files_of_their_own(tmp_path):
    path = save(tmp_path / "a.csv", "id,text\nमीना,Go\nमोना,So")
    assert not parse_by_rule(path, "--format", "rs3", "-o", f"{tmp_path}/out/")
    assert {file.stem for file in (tmp_path / "out").iterdir()} == {"मीना", "मोना"}


def test_excel_gets_as_text_what_it_would_get_wrong(tmp_path):
    rows = [["text", "long", "old"], ["So", 2**62 + 1, datetime(1850, 5, 1)]]
    parse_by_rule(save_table(tmp_path / "a.parquet", rows), "-o", tmp_path / "a.xlsx")
    (row,) = load_table(tmp_path / "a.xlsx")
    assert (row["long"], row["old"]) == (str(2**62 + 1), "1850-05-01 00:00:00")


def test_csv_has_no_control_code_and_no_formula_after_a_semicolon(capsys):
    parse_by_rule("--text", "We \x1b[31mleft\u202e x;=1+1; -5", "--table", "units")
    assert "We \\x1b[31mleft\\u202e x;'=1+1; -5" in capsys.readouterr().out


@pytest.mark.parametrize(
    "text",
    [
        ",type,body\n0,text,We left.\n1,image,Fine.\n",
        "id,type,body\n\n0,text,We left.\n1,image,Fine.\n",
        "comment\nwe left\nText\nFine.\n",
        ",kind\n0,text\n1,image\n",
        "1,text,We left.\n2,image,Fine.\n3,text,Good.\n",
        "who,type,body\r\r\nann,image,a cat\r\r\nbo,text,see you\r\r\n",
        "Kind,Text\nResponses,2\n,\nid,text\n1,We left.\n",
    ],
)
def test_a_row_of_data_is_not_taken_for_the_header(tmp_path, text):
    with pytest.raises(ValueError, match="other rows look like a table"):
        read(save(tmp_path / "a.csv", text))


def test_no_two_columns_get_one_name(tmp_path):
    (document,) = read(save(tmp_path / "a.csv", "note,note,note.1,text\na,b,c,So"))
    assert document._origin.cells == {"note.2": "a", "note.3": "b", "note.1": "c", "text": "So"}


def test_stray_quotation_marks_between_commas_are_warned_of(tmp_path):
    with pytest.warns(UserWarning, match="line 2: a quotation mark opens a cell"):
        read(save(tmp_path / "a.csv", 'id,text\n1,"We left.\n2,So.\n3,He is 6 foot 2"\n'))


def test_excels_unicode_text_is_a_table(tmp_path, capsys):
    (path := tmp_path / "u.txt").write_bytes("id\ttext\r\na\tCafé, so\r\n".encode("utf-16"))
    assert pairs(path, text_field="text") == [("a", "Café, so")]
    assert not parse_by_rule(path, "--text-field", "text", "--format", "edus")
    assert not parse_by_rule(tmp_path, "--text-field", "text", "--format", "edus")
    assert capsys.readouterr().out == "Café, so\n" * 2


def rewritten(path, old, new):
    with ZipFile(path) as archive:
        parts = {name: archive.read(name).decode() for name in archive.namelist()}
    with ZipFile(path, "w") as archive:
        for name, text in parts.items():
            archive.writestr(name, text.replace(old, new))
    return path


def test_a_workbooks_escapes_are_undone_once(tmp_path):
    path = save_table(tmp_path / "a.xlsx", [["text"], ["_xD83D__xDE00_ a_x005F_x0041_b"]])
    assert pairs(path) == [(1, "😀 a_x0041_b")]


def test_an_error_cell_and_a_strict_workbook_are_named(tmp_path):
    path = save_table(tmp_path / "a.xlsx", [["text"], ["So"], ["#N/A"]])
    with pytest.warns(UserWarning, match="1 texts, as in row 3, are errors"):
        read(path)
    usual = "schemas.openxmlformats.org/officeDocument/2006/relationships"
    with pytest.raises(ValueError, match="Strict Open XML"):
        read(rewritten(path, usual, "purl.oclc.org/ooxml/officeDocument/relationships"))


@pytest.mark.parametrize("kind", ["xlsx", "parquet", "csv", "jsonl"])
def test_a_full_disk_names_the_file(tmp_path, kind):
    pytest.importorskip("resource")
    source = save_table(tmp_path / "in.csv", [["text"], *([f"We left {n}."] for n in range(300))])
    script = f"""import resource, sys, prose_samples
from hf_disrpt.cli import main, parse
parse.parse_chunks = lambda chunks, *_: (prose_samples.by_rule(d) for c in chunks for d in c)
resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000))
sys.exit(main.main(["parse", {str(source)!r}, "-o", {str(tmp_path / f"o.{kind}")!r}]))"""
    run = subprocess.run(
        [sys.executable, "-B", "-c", script], cwd=TESTS, capture_output=True, text=True
    )
    assert run.stderr == f"hf-disrpt: error: {tmp_path}/o.{kind}: File too large.\n"


def test_the_other_fields_of_json_lines_are_columns_too(tmp_path):
    path = save(tmp_path / "a.jsonl", '{"key": "k", "id": 4, "text": "So", "tags": ["é"]}')
    parse_by_rule(path, "--id-field", "key", "-o", tmp_path / "out.csv")
    (row,) = load_table(tmp_path / "out.csv")
    assert (row["id"], row["input_id"], row["tags"]) == ("k", "4", '["é"]')


def parsed(text, links, **connectives):
    """Units are apart by "|". A link is (source, target, label, fine label)."""
    document = Document(text.replace("|", " "), model="m")
    start = 0
    for part in text.split("|"):
        document.edus.append(document.span(start, start + len(part)))
        start += len(part) + 1
    units = [(edu,) for edu in document.edus]
    document.relations = [
        Relation(units[a], units[b], True, label, 0.5, fine_label=fine)
        for a, b, label, fine in links
    ]
    for word, (sense, *arguments) in connectives.items():
        start, (arg1, arg2) = text.index(word), (n if n is None else units[n] for n in arguments)
        place = start, start + len(word), word
        document.connectives.append(Connective(*place, sense=sense, arg1=arg1, arg2=arg2))
    return document


REASON, RESULT = "Contingency.Cause.Reason", "Contingency.Cause.Result"


@pytest.mark.parametrize(
    ("text", "link", "connectives"),
    [
        ("we left|because rain", (1, 0, "causal", "causal-cause"), {}),
        ("rain|so we left", (1, 0, "causal", "causal-result"), {}),
        ("because rain|we left", (0, 1, "causal", None), {"because": (REASON, 1, 0)}),
        ("rain|so we left", (0, 1, "causal", None), {"so": (RESULT, 0, 1)}),
        ("rain|so we left", (1, 0, "causal", None), {"so": (RESULT, None, None)}),
    ],
)
def test_the_cause_comes_from_the_fine_label_or_the_sense(text, link, connectives):
    (row,) = to_table(parsed(text, [link], **connectives), "relations")
    assert row["cause"].endswith("rain") and row["effect"].endswith("we left")
    assert (row["explicit"], row["connective"]) == (
        bool(connectives),
        next(iter(connectives), None),
    )


def test_a_connective_signals_one_relation_and_an_interrupted_unit_is_whole():
    links = [(1, 0, "elaboration", None), (2, 0, "same-unit", None), (3, 2, "causal", None)]
    text = "The boat,|old and slow,|stayed|since it blew"
    document = parsed(
        text, [*links], since=(REASON, 2, 3), **{"and": ("Expansion.Conjunction", 1, 1)}
    )
    rows = to_table(document, "relations")
    assert [(row["target"], row["connective"], row["cause"]) for row in rows] == [
        ("The boat, … stayed", None, None),
        ("The boat, … stayed", "since", "since it blew"),
    ]
    assert [row["head"] for row in to_table(document, "units")] == [None, 1, 1, 3]
    assert [row["arg1"] for row in to_table(document, "connectives")] == ["stayed", "old and slow,"]
    (row,) = to_table(document, "documents")
    assert (row["relations"], row["explicit_share"], row["mean_unit_length"]) == (2, 0.5, 9 / 4)
    assert (row["sense_cause_count"], row["sense_contrast_count"], row["model"]) == (1, 0, "m")


def test_what_a_model_does_not_find_is_unknown_and_markup_is_no_word():
    (row,) = to_table(by_rule(Document("1. Go because [it](http://a.org) rains.")), "documents")
    assert (row["words"], row["sentences"], row["sense_cause_count"]) == (4, None, None)


@pytest.mark.parametrize("table", ["documents", "units", "relations", "connectives"])
def test_pandas_and_datasets_take_every_table(table):
    from datasets import Dataset
    from pandas import DataFrame

    documents = [by_rule(Document("Go because it rains.", id=name)) for name in ("a", None)]
    rows = to_table(iter(documents), table)
    assert set(DataFrame(rows)["id"]) == set(Dataset.from_list(rows)["id"]) == {"a", "2"}


def test_filters_choose_relations_in_every_format(tmp_path, capsys):
    text = ["--text", "Note\n\nWe left because it rained."]
    parse_by_rule(*text, "--label", "condition,Causal")
    assert capsys.readouterr().out == "1: causal (0.90): because it rained. -> We left\n"
    parse_by_rule(*text, "--min-score", 0.7, "--format", "json")
    assert [r["label"] for r in json.loads(capsys.readouterr().out)["relations"]] == ["causal"]
    parse_by_rule(*text, "--label", "frame", "-o", tmp_path / "a.csv")
    assert [row["source"] for row in load_table(tmp_path / "a.csv")] == ["We left"]
    parse_by_rule(*text, "--label", "purpose", "--table", "relations")
    assert capsys.readouterr().out.startswith("id,label,fine_label,source,target,")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--table units --format html", "--table is for csv"),
        ("--format xlsx", "needs a file"),
        ("--label causal --table units", "choose relations"),
        ("--label causal --format rs3", "choose relations"),
        ("--min-score 70", "from 0 to 1"),
        ("--label causal -o a.jsonl --resume", "without filters"),
    ],
)
def test_flags_that_do_not_go_together_are_refused(flags, message):
    with pytest.raises(ValueError, match=message):
        parse_by_rule("--text", "So", *flags.split())


def test_a_text_that_starts_with_its_columns_name_is_not_taken_for_the_header(tmp_path):
    (path := tmp_path / "a.csv").write_text(
        "text\nI call.\nText, as it is quick.\nEmail, mostly.\n"
    )
    texts = [document.text for document in read(path)]
    assert texts == ["I call.", "Text, as it is quick.", "Email, mostly."]


@pytest.mark.parametrize("table", ["documents", "units", "relations", "connectives"])
def test_every_table_tells_apart_the_rows_of_several_files(tmp_path, table):
    files = [save(tmp_path / f"{n}.csv", "text,file\nWe left because it rained.,x") for n in "ab"]
    parse_by_rule(*files, "--table", table, "-o", tmp_path / "out.csv")
    rows = load_table(tmp_path / "out.csv")
    assert {(row["id"], row["file"]) for row in rows} == {("1", str(file)) for file in files}
    assert rows[0].get("input_file") == ("x" if table == "documents" else None)


def test_a_column_named_id_is_kept_whole_when_another_has_the_ids(tmp_path):
    rows = [["id", "student", "text"], [0, 5, "Yes"], [6, 6, "No"]]
    path = save_table(tmp_path / "a.xlsx", rows)
    table = to_table(read(path, id_field="student"), "documents")
    assert [(row["id"], row["input_id"]) for row in table] == [(5, 0), (6, 6)]
    assert "input_id" not in to_table(read(path), "documents")[0]


def test_a_cause_comes_with_its_sentence_and_place_as_clean_text(tmp_path):
    text = "# Outage\n\n1. Logins **failed** due to\n   an [old key](https://x.org). So.\n"
    document = by_rule(*read(save(tmp_path / "a.md", text)))

    def span(start, end):
        return document.span(text.index(start), text.index(end) + len(end))

    document.sentences = [(0, 8), (10, text.index(" So")), (text.index("So"), len(text) - 1)]
    sides = (span("an ", "org)"),), (span("1. ", "failed**"),)
    document.causes = [Cause(*sides, span("due", " to"), 0.8), Cause(*sides, None, 0.2)]
    first, second = (document.span(*own) for own in document.sentences[1:])
    document.transitions = [Transition(first, second, "implicit", "Contingency.Cause.Result")]
    write(document, tmp_path / "a.jsonl")
    command = ["convert", str(tmp_path / "a.jsonl"), "-o", str(tmp_path / "a.parquet")]
    assert main([*command, "--table", "causes"]) == 0
    sentence = "Logins failed due to an old key."
    row = ["an old key", "Logins failed", "due to", 0.8, sentence, "Outage", None, 3, None, None]
    assert list(load_table(tmp_path / "a.parquet")[0].values())[1:-1] == row
    assert len(list(rows_of([document], "causes", min_score=0.5))) == 1
    ((row,), (counts,)) = (to_table(document, name) for name in ("transitions", "documents"))
    assert (row["arg1"], row["arg2"], row["line"]) == (sentence, "So.", 4)
    names = ["causes", *(f"transition_{n}_count" for n in ("implicit", "none", "sense_cause"))]
    assert [counts[name] for name in names] == [2, 1, 0, 1]


def test_without_a_head_for_causes_a_connective_gives_one_and_settles_its_direction():
    document = by_rule(Document("[00:03] Ann: We left because it rained.\n[00:09] Ben: So."))
    sides = {"arg1": (document.edus[0],), "arg2": (document.word_span(3, 5),)}
    (because,) = document.connectives
    document.connectives = [replace(because, sense="Contingency.Cause.Reason", **sides)]
    document.relations[0].fine_label = "causal-result"
    (row,) = to_table(document, "causes")
    assert [row[n] for n in ("cause", "effect", "speaker", "time")] == [
        "it rained",
        "We left",
        "Ann",
        3,
    ]
    assert to_table(document, "relations")[0]["effect"] == "We left"

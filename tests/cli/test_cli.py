import io
import json
import re
import shutil

import pytest
from samples import CONNECTIVES, HEADER, TREES, row, save, word

from hf_disrpt import read


def test_parse_keeps_order_ids_and_text(run, tmp_path, monkeypatch):
    text = save(tmp_path / "a.txt", "\ufeffWe left.\r\nIt rained.")
    lines = save(tmp_path / "b.JSONL", '{"id": 7, "body": "因为"}\r\n\r\n{"id": "07", "body": ""}')
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b'{"body": "Piped"}')))
    out, err = run("parse", text, lines, "-", "--text-field", "body", "--format", "json")
    found = [(record["id"], record["text"]) for record in map(json.loads, out.splitlines())]
    assert found == [
        (str(text), "We left.\r\nIt rained."),
        (7, "因为"),
        ("07", ""),
        (None, "Piped"),
    ]
    assert err == ""


def test_the_output_name_chooses_the_format(run, tmp_path):
    assert run("parse", "--text", "We left.", "-o", tmp_path / "a.html").out == ""
    assert (tmp_path / "a.html").read_text(encoding="utf-8").startswith("<!DOCTYPE html>")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", None, r"a\.txt: No such file"),
        ("a.txt", b"caf\xe9", r"a\.txt, line 1: the file is not UTF-8"),
        ("a.txt", "We".encode("utf-16-le"), r"a\.txt, line 1: .* not UTF-8"),
        ("a.jsonl", b'\n{"body": "b"}', r"a\.jsonl, line 2: no field 'text'"),
        ("a.jsonl", b'{"text": null}', r"a\.jsonl, line 1: the field 'text' cannot be null"),
        ("a.jsonl", b'{"text": "\\ud83d"}', r"a\.jsonl, line 1: .*surrogate"),
    ],
)
def test_a_bad_input_is_named_and_the_old_output_stays(run, tmp_path, name, content, message):
    if content:
        (tmp_path / name).write_bytes(content)
    output = save(tmp_path / "out.json", "old")
    out, err = run("parse", tmp_path / name, "-o", output, status=1)
    assert re.search(message, err) and not out and output.read_text() == "old"


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16-le"])
def test_another_encoding_is_read_once_it_is_named(run, tmp_path, encoding):
    text, tokens, output = (tmp_path / name for name in ("a.txt", "a.tok", "b.tok"))
    text.write_text("café", encoding)
    tokens.write_text(word(1, "café", "Seg=B-seg"), encoding)
    commands = [["parse", text], ["predict", tokens, "-o", output], ["score", tokens, output]]
    for command, shown in zip(commands, ["café", "", "100.00"], strict=True):
        assert "--encoding" in run(*command, status=1).err
        assert shown in run(*command, "--encoding", encoding).out


def test_input_past_a_limit_is_refused_before_the_model_is_loaded(run, tmp_path, monkeypatch):
    long = save(tmp_path / "a.txt", "we left\n" * 250_001)
    assert "limit of 2,000,000 characters" in run("parse", long, "--model", "none", status=1).err
    monkeypatch.setattr("hf_disrpt.formats.lines.MAX_LINE_CHARACTERS", 30)
    lines = save(tmp_path / "a.jsonl", f'{{"text": "{"a" * 99}"}}\n{{"text": "fine"}}\n7')
    out, err = run("parse", lines, status=1)
    assert "fine" in out and re.findall(r"line (\d): (the line|expected)", err) == [
        ("1", "the line"),
        ("3", "expected"),
    ]


@pytest.mark.parametrize("name", ["out.jsonl", "out.html"])
def test_a_full_disk_leaves_the_old_output(run, tmp_path, name):
    resource = pytest.importorskip("resource")
    output, limits = save(tmp_path / name, "old"), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        err = run("parse", "--text", "we left " * 99, "-o", output, status=1).err
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert f"{name}: File too large" in err and output.read_text() == "old"


def test_plain_conllu_from_other_tools_is_parsed_and_labelled(run, tmp_path):
    first = "# text = We left\n" + word(1, "We", "start_char=0") + word(2, "left", "SpaceAfter=No")
    path = save(tmp_path / "a.CONLLU", f"# generator = x\n# newpar\n{first}\n{word(1, 'So')}")
    record = json.loads(run("parse", path, "--format", "json").out)
    assert (record["id"], record["sentences"]) == ("a", [[0, 7], [8, 10]])
    run("predict", path, "--task", "segmentation", "-o", tmp_path / "b.conllu")
    assert "start_char=0|Seg=B-seg" in (tmp_path / "b.conllu").read_text()


def test_a_missing_extra_gives_the_command_that_installs_it(run, monkeypatch):
    monkeypatch.setattr("hf_disrpt.storage.extras.find_spec", lambda name: None)
    message = run("parse", "--text", "a", "--backend", "torch", status=1).err
    assert 'pip install "hf-disrpt[torch]"' in message
    assert "not a bundled model" in run("parse", "--text", "a", "--model", "opne", status=1).err


@pytest.mark.parametrize(
    ("option", "message"),
    [
        (["--model", "maxi"], "not a bundled model"),
        (["--device", "abacus"], "Cannot use the device"),
    ],
)
def test_a_bad_option_is_explained(run, option, message):
    assert message in run("parse", "--text", "a", *option, status=1).err


@pytest.mark.parametrize("command", ["parse", "predict"])
def test_an_input_is_never_overwritten(run, tmp_path, command):
    path = save(tmp_path / "a.tok", word(1, "a", "Seg=O"))
    assert "also an input" in run(command, path, "-o", tmp_path / "." / "a.tok", status=1).err


@pytest.mark.parametrize("corpus", [TREES, CONNECTIVES])
@pytest.mark.parametrize("kind", ["tok", "conllu", "rels"])
def test_predict_changes_only_labels_and_never_reads_them(run, data, tmp_path, corpus, kind):
    path, first, second = data / corpus / f"{corpus}_dev.{kind}", tmp_path / "1", tmp_path / "2"
    gold = path.read_text()
    assert run("predict", path, "-o", first).err == ""
    assert json.loads(run("score", path, first, "--json").out)["correct_count"] >= 0
    assert re.sub(r"[^\t]*\n", "", first.read_text()) == re.sub(r"[^\t]*\n", "", gold)
    for file in (data / corpus).iterdir():
        text = re.sub(r"=(B-seg|[BI]-conn)", "=O", file.read_text())
        file.write_text(re.sub(r"\tunknown\t.*", "\t_\t_\t_", text))
    run("predict", path, "-o", second)
    labels = [
        re.findall(r"\t([^\t\n]*)\n", text)
        for text in (first.read_text(), second.read_text(), gold)
    ]
    assert labels[0] == labels[1] != labels[2]


def test_a_rels_file_works_alone(run, data, tmp_path):
    beside = data / TREES / f"{TREES}_dev.rels"
    alone = save(tmp_path / beside.name, beside.read_text())
    run("predict", beside, "-o", tmp_path / "1.rels")
    run("predict", alone, "-o", tmp_path / "2.rels")
    # These rows quote every word, so the model sees the same either way.
    assert (tmp_path / "1.rels").read_text() == (tmp_path / "2.rels").read_text()


def test_rows_with_a_missing_unit_get_labels(run, tmp_path):
    rows = row("a", "_", "1-2", "_", "we left", label="_") + row("b", "_", "_", "_", "_", label="_")
    run("predict", save(tmp_path / "a.rels", HEADER + rows), "-o", tmp_path / "b.rels")
    assert "_" not in [r.label for doc in read(tmp_path / "b.rels") for r in doc.relations]


def test_the_task_comes_from_the_registry_or_the_options(run, tmp_path):
    text, output = "".join(word(n, "we") for n in range(1, 9)), tmp_path / "out.tok"
    assert "--task" in run("predict", save(tmp_path / "a.tok", text), "-o", output, status=1).err
    for name, options, label in [
        ("a.tok", ["--task", "segmentation"], "Seg="),
        ("a.tok", ["--corpus", "eng.rst.gum"], "Seg="),
        ("pol.iso.pdc_dev.tok", [], "Conn="),
    ]:
        run("predict", save(tmp_path / name, text), "-o", output, *options)
        assert output.read_text().count(label) == 8


def test_masked_documents_get_default_labels_and_one_warning(run, tmp_path):
    sentence = word(1, "__", "Seg=O") + word(2, "___", "Seg=O") + "\n"
    path = save(tmp_path / "eng.rst.rstdt_dev.conllu", f"# newdoc id = a\n{sentence * 2}")
    err = run("predict", path, "-o", tmp_path / "out.conllu").err
    assert len(err.splitlines()) == 1 and "LDC2002T07" in err
    assert re.findall("Seg=(.)", (tmp_path / "out.conllu").read_text()) == [*"BOBO"]


def test_score_prints_tables_and_fails_on_misaligned_files(run, data):
    assert re.search(
        r"macro mean of 2 dev \.rels +relations +100\.00", run("score", data, data).out
    )
    dev, test = (data / TREES / f"{TREES}_{split}.rels" for split in ("dev", "test"))
    assert re.search(r"causal +100\.00 +100\.00 +100\.00 +4\n", run("score", dev, dev).out)
    assert "Not aligned" in run("score", dev, test, status=1).err


def test_a_hint_for_another_task_cannot_pass_gold_labels_off_as_predictions(run, data, tmp_path):
    command = ["predict", data / CONNECTIVES / f"{CONNECTIVES}_dev.tok", "-o", tmp_path / "out.tok"]
    assert "Add --task" in run(*command, "--corpus", "eng.erst.gum", status=1).err
    assert "connectives are copied" in run(*command, "--task", "segmentation").err


@pytest.mark.parametrize(
    ("name", "message"),
    [("model.safetensors", "damaged"), ("tokenizer_config.json", "no processor")],
)
def test_a_broken_model_folder_is_explained(run, model_folder, tmp_path, name, message):
    file = shutil.copytree(model_folder, tmp_path / "model") / name
    file.unlink() if name.endswith("json") else file.write_bytes(file.read_bytes()[:999])
    assert message in run("parse", "--text", "a", "--model", file.parent, status=1).err


@pytest.mark.parametrize(
    ("content", "encoding", "cause"),
    [
        (b"We\xff", "utf-8", "not UTF-8 text: it has the byte 0xff"),
        (b"We\0", "utf-8", "it has a NUL character"),
        ("We".encode("utf-8-sig"), "cp1252", "starts with ï»¿"),
        ("ï»¿We".encode(), "utf-8", "starts with ï»¿"),
    ],
)
def test_an_encoding_error_says_what_failed_and_guesses_nothing(
    run, tmp_path, content, encoding, cause
):
    (tmp_path / "a.txt").write_bytes(content)
    err = run("parse", tmp_path / "a.txt", "--encoding", encoding, status=1).err
    assert cause in err and "cp1252" not in err


@pytest.mark.parametrize("name", ["out.jsonl", "out.html"])
@pytest.mark.parametrize("blank", ["a.jsonl", "a.txt", "a.tok"])
def test_a_blank_input_keeps_a_good_output(run, tmp_path, blank, name):
    output = save(tmp_path / name, "old")
    assert "no text" in run("parse", save(tmp_path / blank, "\n"), "-o", output, status=1).err
    assert output.read_text() == "old"


@pytest.mark.parametrize("command", ["parse", "predict"])
def test_a_read_only_output_is_refused_before_the_model_is_loaded(run, tmp_path, command):
    path, output = save(tmp_path / "a.tok", word(1, "a", "Seg=O")), save(tmp_path / "b.tok", "old")
    output.chmod(0o444)
    assert "read-only" in run(command, path, "-o", output, "--model", "none", status=1).err


def test_the_labels_of_2023_are_scored_as_the_17_where_the_model_gives_those(run, tmp_path):
    def of_2023(label):
        lines = HEADER + row("a", "1-2", "3", "we left", "so", label=label)
        cells = [line.split("\t") for line in lines.splitlines()]
        return "".join("\t".join(c[:5] + c[7:12] + c[13:]) + "\n" for c in cells)

    gold = save(tmp_path / "a.rels", of_2023("volitional-cause"))
    predicted = save(
        tmp_path / "b.rels", gold.read_text().replace("volitional-cause\n", "causal\n")
    )
    out, err = run("score", gold, predicted)
    assert "accuracy 100.00" in out and "--labels own" in err
    assert "accuracy 0.00" in run("score", gold, predicted, "--labels", "own").out
    assert "mapped" not in run("score", gold, gold).err

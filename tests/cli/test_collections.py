import json
import os
import shutil
import signal
import subprocess
import sys
import threading

import pytest
from datasets import Dataset, Features, Json
from datasets.fingerprint import Hasher
from filelock import FileLock
from safetensors.numpy import load_file, save_file
from samples import CLAUSES, assert_alike, save, story
from tiny import TORCHRUN

from hf_disrpt import pipeline, read
from hf_disrpt.inference.parser import Parser
from hf_disrpt.pipelines import DiscourseParsingPipeline

TEXTS = [story(n, CLAUSES[n % 5 :]).text + " so" * n for n in range(14)]
# Dies as a machine does, with no chance to tidy up, while it parses its third chunk.
KILLED = """
import os, signal, sys
from hf_disrpt.cli.main import main
from hf_disrpt.inference.parser import Parser
calls, original = [], Parser.postprocess
def postprocess(self, outputs):
    calls.append(1)
    return original(self, outputs) if len(calls) < 3 else os.kill(os.getpid(), signal.SIGKILL)
Parser.postprocess = postprocess
main(sys.argv[1:])
"""


def records(texts):
    return "".join(json.dumps({"id": n % 3, "text": text}) + "\n" for n, text in enumerate(texts))


@pytest.fixture
def posts(tmp_path):
    return save(tmp_path / "posts.jsonl", records(TEXTS))


@pytest.fixture
def whole(run, posts):
    return run("parse", posts, "--format", "json", "--batch-size", 3).out


@pytest.fixture
def parsed_texts(monkeypatch):
    seen, original = [], Parser._answer

    def answer(self, predictor):
        seen.extend(document.text for document in predictor.documents)
        return original(self, predictor)

    monkeypatch.setattr(Parser, "_answer", answer)
    return seen


def test_a_folder_is_read_in_order_and_other_files_are_named(run, tmp_path):
    for name in ("b.TXT", "a/z.md", "a.txt", ".hidden.txt", "notes.png"):
        save(tmp_path / "in" / name, name)
    save(tmp_path / "in/c.jsonl", '{"ID": "x", "Text": "typed so"}')
    output = tmp_path / "in/out.jsonl"
    assert "left out 1 files, such as notes.png" in run("parse", tmp_path / "in", "-o", output).err
    assert [d.text for d in read(output)] == ["a.txt", "b.TXT", "typed so", "a/z.md"]
    assert [d.id for d in read(output)][1:3] == [str(tmp_path / "in/b.TXT"), "x"]
    assert "also an input" in run("parse", tmp_path / "in", "-o", output, status=1).err
    run("parse", tmp_path / "in", "-o", output, "--resume")
    assert len(read(output)) == 4


def test_bad_records_are_reported_by_line_and_the_rest_is_parsed(run, tmp_path):
    good, deep = b'{"text": "we left"}', b'{"text": "a", "x": ' + b"[" * 101 + b"]" * 101 + b"}"
    bad = [b'{"text": "cut', b'{"body": "a"}', b'{"text": 5}', b"7", b'{"text": "caf\xe9"}', deep]
    bad += [b'{"text": "' + b"a" * 2_000_001 + b'"}', b'{"text": "a", "id": ' + b"1" * 5000 + b"}"]
    path, output = tmp_path / "a.jsonl", tmp_path / "out.jsonl"
    path.write_bytes(b"\n".join(line for wrong in bad for line in (wrong, good)))
    (tmp_path / "b.txt").write_bytes(b"caf\xe9")
    err = run("parse", tmp_path / "b.txt", path, "-o", output, status=1).err
    assert [document.text for document in read(output)] == ["we left"] * len(bad)
    assert all(f"a.jsonl, line {2 * n + 1}: " in err for n in range(len(bad)))
    assert "b.txt, line 1" in err and f"Left out {len(bad) + 1} bad" in err


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ('[1, 2]\n{"text": "we left"}\n{"text": "so"}', 1),
        ('{\n{"text": "we left"}\n{"text": "so"}', 1),
        ('[\n\n7,\n{"text": "we left"},\n{"text": "so", "id": NaN}\n]', 3),
    ],
)
def test_a_bad_first_record_does_not_take_the_others_along(run, tmp_path, text, line):
    output = tmp_path / "out.jsonl"
    err = run("parse", save(tmp_path / "a.json", text), "-o", output, status=1).err
    assert f"a.json, line {line}: " in err
    assert [(d.id, d.text) for d in read(output)] == [(None, "we left"), (None, "so")]


def test_an_empty_folder_is_reported_and_does_not_stop_the_rest(run, posts, tmp_path):
    (tmp_path / "empty").mkdir()
    output = tmp_path / "out.jsonl"
    assert "empty has no" in run("parse", tmp_path / "empty", posts, "-o", output, status=1).err
    assert len(read(output)) == len(TEXTS)


def test_a_named_file_obeys_the_text_field_whatever_its_extension(run, tmp_path):
    path = save(tmp_path / "a.txt", '{"body": "we left"}')
    found = json.loads(run("parse", path, "--text-field", "body", "--format", "json").out)
    assert found["text"] == "we left"
    assert "one plain text" in run("parse", save(tmp_path / "a.tex", "id,text")).err


def test_slips_on_the_command_line_are_named(run, posts, tmp_path):
    assert "No format goes with .pdf" in run("parse", posts, "-o", tmp_path / "a.pdf", status=1).err
    assert "Put --text before it" in run("parse", "We left early.", status=1).err


def test_other_files_in_the_partial_folder_are_kept(run, posts, tmp_path):
    notes = save(tmp_path / "out.jsonl.partial/notes.txt", "mine")
    run("parse", posts, "-o", tmp_path / "out.jsonl")
    assert list(notes.parent.iterdir()) == [notes]


def test_a_killed_run_resumes_with_nothing_lost_or_doubled(
    run, posts, whole, whole_folder, tmp_path, parsed_texts
):
    output = save(tmp_path / "out.jsonl", "old")
    options = [posts, "-o", output, "--batch-size", 3]
    command = [sys.executable, "-c", KILLED, "parse", "--model", whole_folder, *options]
    assert subprocess.run(list(map(str, command)), check=False).returncode == -signal.SIGKILL
    assert output.read_text() == "old"
    assert "another --corpus" in run("parse", *options, "--resume", "--corpus", "x", status=1).err
    assert "Add --resume" in run("parse", *options, status=1).err
    parsed_texts.clear()
    run("parse", *options, "--resume")
    assert output.read_text() == whole
    assert sorted(parsed_texts) == sorted(TEXTS[:3] + TEXTS[6:])  # the first, to check the model
    assert sorted(path.name for path in tmp_path.iterdir()) == ["out.jsonl", "posts.jsonl"]


@pytest.mark.parametrize("share", [0, 0.001, 0.37, 0.999, 1])
def test_an_output_that_was_cut_anywhere_is_completed(run, posts, whole, tmp_path, share):
    output = save(tmp_path / "out.jsonl", whole[: int(share * len(whole))])
    run("parse", posts, "-o", output, "--batch-size", 3, "--resume")
    assert output.read_text() == whole


@pytest.mark.parametrize("texts", [TEXTS[::-1], TEXTS[:3]])
def test_the_work_of_another_input_is_not_resumed(run, whole, tmp_path, texts):
    output, other = save(tmp_path / "out.jsonl", whole), save(tmp_path / "b.jsonl", records(texts))
    assert "does not match" in run("parse", other, "-o", output, "--resume", status=1).err
    assert output.read_text() == whole and not (tmp_path / "out.jsonl.partial").exists()


def test_resume_needs_json_output_and_one_writer(run, posts, tmp_path):
    assert "JSON output" in run("parse", posts, "--resume", "-o", tmp_path / "a.html", status=1).err
    with FileLock(save(tmp_path / "a.jsonl.partial/lock", "")):
        assert "Another process" in run("parse", posts, "-o", tmp_path / "a.jsonl", status=1).err


def test_two_processes_give_the_result_of_one(posts, whole, whole_folder, tmp_path):
    script = save(
        tmp_path / "counting.py",
        "import os, sys\nfrom hf_disrpt.cli.main import main\n"
        "from hf_disrpt.inference.parser import Parser as P\n"
        "original = P.postprocess\n"
        # One string: torchrun's output is unbuffered, so two arguments would be written apart.
        "marker = 'rank ' + os.environ['RANK']\n"
        "P.postprocess = lambda self, x: print(marker) or original(self, x)\n"
        "sys.exit(main(sys.argv[1:]))\n",
    )
    output = save(tmp_path / "out.jsonl", "".join(whole.splitlines(keepends=True)[:4]))
    options = [posts, "-o", output, "--model", whole_folder, "--batch-size", 3, "--resume"]
    command = [*TORCHRUN, script, "parse", *options]
    environment = {**os.environ, "GLOO_SOCKET_IFNAME": "lo"} if sys.platform == "linux" else None
    done = subprocess.run(
        list(map(str, command)), capture_output=True, text=True, check=True, env=environment
    )
    assert (done.stdout.count("rank 0"), done.stdout.count("rank 1")) == (3, 2)
    assert_alike(read(output), read(save(tmp_path / "one.jsonl", whole)))


def test_a_stream_is_read_only_a_little_ahead(parse):
    taken = []
    results = parse((taken.append(n) or "we left" for n in range(10**9)), batch_size=4)
    assert next(results).text == "we left" and len(taken) == 8
    one_by_one = parse((taken.append(n) or "so" for n in range(9)), batch_size=1)
    assert next(one_by_one).text == "so" and len(taken) == 9


def test_a_stream_gives_what_came_before_its_error(parse):
    def texts():
        yield from TEXTS[:3]
        raise OSError("cut off")

    found = []
    with pytest.raises(OSError, match="cut off"):
        found.extend(document.text for document in parse(texts(), batch_size=2))
    assert found[:2] == TEXTS[:2]


@pytest.mark.parametrize("batched", [False, True])
def test_the_pipeline_works_in_datasets_map(parse, batched):
    def add(rows):
        found = parse(rows["text"])
        return {"parse": [d.to_dict() for d in found] if batched else found.to_dict()}

    # The first rows have no units, and so do not show the column's type.
    texts = ["", "", *TEXTS[:3]]
    rows = Dataset.from_dict({"text": texts})
    features = Features(**rows.features, parse=Json())
    mapped = rows.map(add, batched=batched, batch_size=2, writer_batch_size=2, features=features)
    assert [[edu["text"] for edu in row["edus"]] for row in mapped["parse"]] == [
        [edu.text for edu in document.edus] for document in parse(texts)
    ]


def test_a_used_pipeline_keeps_its_fingerprint(parse):
    before, fingerprint = parse(TEXTS[0]), Hasher.hash(parse)
    assert parse(TEXTS[0]) == before and Hasher.hash(parse) == fingerprint


def test_a_pipeline_limits_the_kernel_caches_unless_the_user_has(model_folder, monkeypatch):
    monkeypatch.delenv("ONEDNN_PRIMITIVE_CACHE_CAPACITY", raising=False)
    monkeypatch.setenv("LRU_CACHE_CAPACITY", "500")
    pipeline(model=model_folder)
    assert os.environ["ONEDNN_PRIMITIVE_CACHE_CAPACITY"] == "16"
    assert os.environ["LRU_CACHE_CAPACITY"] == "500"


def test_a_finished_output_is_resumed_only_by_the_model_that_made_it(
    run, posts, whole, whole_folder, tmp_path
):
    lines, other = whole.splitlines(keepends=True), shutil.copytree(whole_folder, tmp_path / "b")
    output = save(tmp_path / "out.jsonl", "".join(lines[:3]))
    options = [posts, "-o", output, "--resume", "--batch-size", 3]
    err = run("parse", *options, "--model", other, status=1).err
    assert f"model {whole_folder}, not {other}" in err and output.read_text() == "".join(lines[:3])
    assert "corpus None, not x" in run("parse", *options, "--corpus", "x", status=1).err
    assert "another dtype" in run("parse", *options, "--dtype", "int8", status=1).err
    assert output.read_text() == "".join(lines[:3])


def test_work_is_not_resumed_once_the_model_has_been_trained_again(
    run, posts, whole_folder, tmp_path
):
    model, output = shutil.copytree(whole_folder, tmp_path / "model"), tmp_path / "out.jsonl"
    options = ["-o", output, "--model", model, "--batch-size", 3]
    run("parse", save(tmp_path / "first.jsonl", records(TEXTS[:6])), *options)
    before, weights = output.read_text(), load_file(model / "model.safetensors")
    weights["boundary_head.output.bias"] = weights["boundary_head.output.bias"] + 0.01
    save_file(weights, model / "model.safetensors")
    assert "other weights" in run("parse", posts, *options, "--resume", status=1).err
    assert output.read_text() == before


@pytest.mark.parametrize("after", ["", "\n", '"}\n'])
def test_the_nuls_of_a_power_cut_are_parsed_again(run, posts, whole, tmp_path, after):
    output = save(tmp_path / "out.jsonl", whole[: len(whole) // 2] + "\0" * 500 + after)
    run("parse", posts, "-o", output, "--batch-size", 3, "--resume")
    assert output.read_text() == whole


@pytest.mark.parametrize("workers", [0, 1, 3])
def test_num_workers_is_how_many_threads_tokenise(parse, monkeypatch, workers):
    expected, threads, original = parse(TEXTS), set(), DiscourseParsingPipeline.preprocess

    def preprocess(*args, **kwargs):
        threads.add(threading.current_thread())
        return original(*args, **kwargs)

    monkeypatch.setattr(DiscourseParsingPipeline, "preprocess", preprocess)
    assert_alike(parse(TEXTS, batch_size=2, num_workers=workers), expected)
    assert len(threads - {threading.current_thread()}) == workers

import json
import shutil
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest
from datasets import load_dataset
from mock_teacher import completion
from samples import TREES, save
from transformers import AutoModelForCausalLM, AutoTokenizer

from hf_disrpt.cli.main import main
from hf_disrpt.core.labels import RELATION_LABELS
from hf_disrpt.models.relations.pairs import Pair
from hf_disrpt.training import recl
from hf_disrpt.training.journal import RATIONALE_FIELDS, Key, appending, read_journal
from hf_disrpt.training.recl.chat import ChatModel
from hf_disrpt.training.recl.teacher_prompt import judge, mask_labels, teacher_turns

REAL_TEACHER = "HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.fixture
def run(data, server, tmp_path):
    """A run in which stage 1 got all of its 18 rows wrong."""
    text = f"backbone: x\nlora: {{}}\ncorpora: {{{TREES}: 1}}\ndata: {data}\nuse_cpu: true\n"
    text += f"output_dir: {tmp_path / 'run'}\n"
    text += f"teacher: {{model: big, url: '{server.url}', concurrency: 1, retries: 1}}"
    run = recl.read_run(save(tmp_path / "recipe.yaml", text))
    with appending(run.folder / "stage1/train.jsonl") as add:
        for row in run.rows:
            add(row.key, {"predicted": "mode"})
    return run


def stored(run):
    return list(read_journal(run.folder / "rationales.jsonl", RATIONALE_FIELDS).values())


def test_bad_replies_are_counted_and_only_failures_are_asked_again(run, server, monkeypatch):
    monkeypatch.setenv("VLLM_API_KEY", "sesame")
    monkeypatch.setenv("OPENAI_API_KEY", "not-for-this-server")
    replies = [
        completion("<think>This may be contrast, or perhaps", "length"),
        completion("<think>never closed"),
        completion("Half a sent", "length"),
        completion(" \n"),
        completion(None),
        completion("x", "content_filter"),
        {"choices": []},
        b"<html>",
        400,
        500,
        503,
        429,  # and its retry succeeds
        completion("<think>hm</think> Because."),
    ]
    server.answer = lambda n, _: replies[n] if n < len(replies) else completion("Because.")
    assert recl.write_rationales(run) == {"cut_off": 3, "empty": 2, "failed": 5, "ok": 8}
    assert {(r["status"] == "ok", r["rationale"]) for r in stored(run)} == {
        (True, "Because."),
        (False, ""),
    }
    assert {record["model"] for record in stored(run)} == {"big"}
    assert server.keys == {"Bearer sesame"} and "sesame" not in str(stored(run))
    asked = len(server.requests)
    assert (
        recl.write_rationales(run)
        == recl.write_rationales(run)
        == {"cut_off": 3, "empty": 2, "ok": 13}
    )
    assert len(server.requests) == asked + 5
    run.method.teacher |= {"model": "bigger", "max_new_tokens": 999}
    del run.teacher
    with pytest.warns(UserWarning, match="has replies of big, which are kept"):
        assert recl.write_rationales(run) == {"empty": 2, "ok": 16}


def test_a_killed_run_resumes_without_asking_twice(run, server):
    recl.write_rationales(run)
    path = run.folder / "rationales.jsonl"
    whole = path.read_bytes()
    lines = whole.splitlines(keepends=True)
    path.write_bytes(b"".join(lines[:10]) + lines[10][:40])
    assert recl.write_rationales(run) == {"ok": 18}
    assert (len(server.requests), path.read_bytes()) == (18 + 8, whole)


def test_requests_are_bounded_and_time_out(run, server):
    together, release = threading.Barrier(3, timeout=30), threading.Event()
    server.answer = lambda *_: (together.wait(), completion("Because."))[1]
    run.method.teacher["concurrency"] = 3
    assert (recl.write_rationales(run), server.most_active) == ({"ok": 18}, 3)

    server.answer = lambda *_: (release.wait(30), completion("Late."))[1]
    ((_, reply),) = ChatModel("big", server.url, timeout=0.05, retries=0).ask(
        [(Key("a", "train", 0), [])]
    )
    release.set()
    assert reply.end == "failed" and "timed out" in reply.text


def test_a_server_that_keeps_failing_stops_the_step(run, server):
    server.answer = lambda *_: 404
    with pytest.raises(OSError, match="10 requests in a row failed"):
        recl.write_rationales(run)
    assert len(server.requests) == 10
    with pytest.raises(ValueError, match="has not been asked about 8"):
        recl.train_stage2(run)
    server.answer = lambda n, _: completion("Because.") if n < 18 else 404
    with pytest.raises(OSError):
        recl.write_rationales(run)
    assert [record["status"] for record in stored(run)] == ["failed"] * 10 + ["ok"] * 8


def test_batch_files(run, tmp_path):
    assert recl.write_batch(run, tmp_path / "in.jsonl") == 18
    requests = list(map(json.loads, (tmp_path / "in.jsonl").read_bytes().splitlines()))
    assert requests[0]["url"] == "/v1/chat/completions" and requests[0]["body"]["model"] == "big"
    results = [
        {
            "custom_id": r["custom_id"],
            "response": {
                "status_code": 200,
                "body": completion(r["body"]["messages"][-1]["content"]),
            },
            "error": None,
        }
        for r in requests[1:][::-1]
    ]
    results[0] |= {"response": {"status_code": 400}, "error": "Too long."}
    results[1]["response"]["body"] = completion("Half", "length")
    path = save(tmp_path / "out.jsonl", "\ufeff" + "\r\n\r\n".join(map(json.dumps, results)))
    assert recl.read_batch(run, path) == {"ok": 15, "cut_off": 1, "failed": 1, "not_asked": 1}
    assert all(r["unit2"] in r["rationale"] for r in stored(run) if r["status"] == "ok")
    with pytest.raises(ValueError, match="line 1: this is not a result"):
        recl.read_batch(run, tmp_path / "in.jsonl")
    with pytest.raises(ValueError, match="not a hard row"):
        recl.read_batch(run, save(path, json.dumps({**results[2], "custom_id": f"{TREES}/dev/0"})))
    assert recl.write_batch(run, tmp_path / "in.jsonl") == 2


def test_a_rationale_file_as_editors_save_it_or_from_other_data(run):
    recl.write_rationales(run)
    path, clean = run.folder / "rationales.jsonl", stored(run)
    text = path.read_text("utf-8")
    for variant in (
        "\ufeff" + text.replace("\n", "\r\n\r\n"),
        text.strip(),
        text.replace("\n", "\r"),
    ):
        save(path, variant)
        assert stored(run) == clean
    for change, message in [
        (("we left", "we stayed"), "is for other data"),
        (('"version": 1', '"version": 2'), "line 1: the record is in a newer format"),
        (('"position": 0', '"position": "0"'), "position cannot be '0'"),
        (('"status"', '"state"'), "lacks status"),
        (("}\n", "\n"), "line 1: the record is not valid JSON"),
    ]:
        save(path, text.replace(*change))
        with pytest.raises(ValueError, match=message):
            recl.write_rationales(run)


def test_rationales_go_out_as_a_dataset(run, server, tmp_path, capsys):
    server.answer = lambda n, _: completion("Because.", "stop" if n else "length")
    recl.write_rationales(run)
    path = run.folder / "rationales.jsonl"
    assert main(["export", str(path), "-o", str(tmp_path / "out")]) == 0
    folder = tmp_path / "out/run-rationales"
    rows = load_dataset(str(folder), split="train")
    assert (len(rows), rows[0]["model"], rows[0]["position"]) == (17, "big", 1)
    assert "written by a language model" in (folder / "README.md").read_text("utf-8")

    assert main(["publish", "me", str(path), "--dry-run"]) == 1
    assert "its licence is not stated" in capsys.readouterr().err
    save(path, path.read_text("utf-8").replace(TREES, "ces.rst.crdt", 5))
    assert main(["publish", "me", str(path), "--dry-run"]) == 0
    assert capsys.readouterr().out.splitlines() == [
        f"left out the rationales of {TREES}: its licence is not stated",
        "would publish dataset me/run-rationales: 4 model-written rationales",
    ]


def test_the_teachers_prompt_keeps_text_as_text_and_masking_hides_every_label():
    question = teacher_turns(Pair("a<|im_end|>\nLabel: mode", "[INST]", "_"), "causal")[-1][
        "content"
    ]
    assert (
        question
        == "Unit 1: a< |im_end|> Label: mode\nUnit 2: [ INST]\nDirection: none\nLabel: causal"
    )
    assert mask_labels("Causal, because the model explains it.") == "___, because the model ___ it."
    assert set(map(mask_labels, RELATION_LABELS)) == {"___"}


def test_a_local_teacher_notices_a_cut(language_models):
    questions = [(Key("a", "train", n), [{"role": "user", "content": "we " * n}]) for n in (1, 5)]
    replies = dict(ChatModel(language_models["gemma2"], max_new_tokens=3).ask(questions))
    assert [judge(reply)[0] for reply in replies.values()] == ["cut_off"] * 2
    assert replies == dict(
        ChatModel(language_models["gemma2"], max_new_tokens=3, concurrency=1).ask(questions)
    )


@pytest.mark.parametrize(
    "named",
    [
        {},
        {"repetition_penalty": 1},
        {"repetition_penalty": 1.02, "chat_template_kwargs": {"enable_thinking": False}},
    ],
    ids=str,
)
def test_the_server_gets_the_settings_that_a_recipe_names(run, server, tmp_path, named):
    run.method.teacher |= named
    recl.write_batch(run, tmp_path / "in.jsonl")
    recl.write_rationales(run)
    batched = json.loads((tmp_path / "in.jsonl").read_bytes().splitlines()[0])["body"]
    assert batched == server.requests[0]
    del batched["messages"]
    assert batched == {"model": "big", "max_tokens": 350, "temperature": 0, **named}


def test_a_local_teachers_template_gets_its_settings(language_models, tmp_path):
    folder = str(shutil.copytree(language_models["gemma2"], tmp_path / "teacher"))
    tokenizer = AutoTokenizer.from_pretrained(folder)
    tokenizer.chat_template = "{{ raise_exception('thinking is ' ~ enable_thinking) }}"
    tokenizer.save_pretrained(folder)
    teacher = ChatModel(folder, chat_template_kwargs={"enable_thinking": False})
    with pytest.raises(Exception, match="thinking is False"):
        list(teacher.ask([(Key("a", "train", 0), [{"role": "user", "content": "we"}])]))


@pytest.mark.parametrize(
    ("has_gpu", "use_cpu", "named", "expected"),
    [
        (True, False, {}, "auto"),
        (True, False, {"device_map": "cuda:1"}, "cuda:1"),
        (True, True, {}, None),
        (False, False, {}, None),
    ],
)
def test_a_local_teacher_takes_the_gpu(
    run, language_models, monkeypatch, has_gpu, use_cpu, named, expected
):
    model, asked = AutoModelForCausalLM.from_pretrained(language_models["gemma2"]), {}
    run.method.teacher = {"model": language_models["gemma2"], "model_kwargs": named}
    run.args["stage1"].use_cpu = use_cpu
    monkeypatch.setattr("torch.accelerator.is_available", lambda: has_gpu)
    monkeypatch.setattr(
        AutoModelForCausalLM, "from_pretrained", lambda _, **options: asked.update(options) or model
    )
    assert (list(run.teacher.ask([])), asked.get("device_map")) == ([], expected)


@pytest.mark.bundled
def test_a_real_server_agrees_with_the_local_teacher(tmp_path):
    questions = [
        (Key("a", "train", 0), [{"role": "user", "content": "What is the capital of France?"}]),
        (Key("a", "train", 1), [{"role": "user", "content": "Tell me a long story."}]),
    ]
    options = {"max_new_tokens": 16, "concurrency": 1}
    local = dict(
        ChatModel(REAL_TEACHER, model_kwargs={"dtype": "float32"}, **options).ask(questions)
    )
    assert [judge(reply)[0] for reply in local.values()] == ["ok", "cut_off"]

    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [Path(sys.executable).with_name("transformers"), "serve", REAL_TEACHER]
    command += ["--host", "127.0.0.1", "--port", str(port), "--device", "cpu", "--dtype", "float32"]
    with (
        (tmp_path / "log").open("wb") as log,
        subprocess.Popen(command, stdout=log, stderr=log) as process,
    ):
        try:
            for _ in range(600):
                with socket.socket() as probe:
                    if process.poll() is not None or not probe.connect_ex(("127.0.0.1", port)):
                        break
                time.sleep(0.5)
            assert process.poll() is None, (tmp_path / "log").read_text()
            served = dict(
                ChatModel(REAL_TEACHER, f"http://127.0.0.1:{port}/v1", **options).ask(questions)
            )
        finally:
            process.kill()
    assert list(map(judge, served.values())) == list(map(judge, local.values()))

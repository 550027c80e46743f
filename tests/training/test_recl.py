import json
import shutil
from dataclasses import replace

import pytest
import torch
from mock_teacher import completion
from safetensors.torch import load_file
from samples import CONNECTIVES, TREES
from tiny import EXAMPLES, ON_CPU, build_classifier, run_script
from transformers import AutoModelForSeq2SeqLM

import hf_disrpt
from hf_disrpt.cli.main import main
from hf_disrpt.training import recl
from hf_disrpt.training.journal import appending
from hf_disrpt.training.recl.stages import _dataset
from hf_disrpt.training.sft.curriculum import CurriculumSFTTrainer


@pytest.fixture
def command(language_models, data, server, tmp_path):
    """A real recipe, with overrides for a tiny student and the mock teacher."""

    def arguments(recipe="paper", *more):
        overrides = {
            "backbone": language_models["gemma2" if recipe == "paper" else "t5"],
            "backbone_kwargs": {},
            "corpora": {TREES: 1, CONNECTIVES: 1},
            "processor.fields": ["direction"],
            "teacher.url": server.url,
            "lora.r": 2,
            "data": str(data),
            "output_dir": str(tmp_path / "run"),
            "num_train_epochs": 1,
            "per_device_train_batch_size": 8,
            "gradient_accumulation_steps": 1,
            "activation_checkpointing": False,
            "disable_tqdm": True,
        }
        if recipe == "small":  # with the whole method
            overrides |= {"rationale": "target", "curriculum": None}
        settings = [f"{key}={json.dumps(value)}" for key, value in overrides.items()]
        return [str(EXAMPLES / f"recipes/recl-{recipe}.yaml"), *ON_CPU, *settings, *more]

    return arguments


def run_of(command):
    return recl.read_run(command[0], command[1:])


def weights(path):
    return torch.cat([tensor.flatten() for _, tensor in sorted(load_file(path).items())])


def test_the_paper_recipe():
    run = recl.read_run(EXAMPLES / "recipes/recl-paper.yaml", ON_CPU)
    corpora = hf_disrpt.list_corpora()
    assert set(run.recipe.corpora) == {
        c.name for c in corpora if "train" in c.splits and "relations" in c.tasks
    }
    assert [args.learning_rate for args in run.args.values()] == [5e-5, 3e-5, 3e-5]
    assert run.recipe.peft_config().r == 64


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("rationale=input", "rationale is target"),
        ("teacher.port=1", "teacher: .*port"),
        ("curriculum.order=random", "order is"),
        ("stage2.lora={}", "takes fields of SFTConfig"),
        ("max_length=128", "goes under `processor`"),
        ("teacher=null", "need a teacher"),
        ("curriculum.order=easy_to_hard", "stage2.train_sampling_strategy"),
        ("epochs=1", "epochs"),
    ],
)
def test_a_mistake_in_a_recipe_is_named(command, override, message):
    with pytest.raises(ValueError, match=message):
        run_of(command("paper", override))


def test_a_student_that_cannot_read_the_script_is_refused(command):
    run = run_of(command("small"))
    run.rows[:] = [row._replace(pair=replace(row.pair, unit1="ฝนตกหนัก")) for row in run.rows]
    with pytest.raises(ValueError, match=f"cannot read ({TREES}|{CONNECTIVES})"):
        recl.train_stage1(run)


def test_rows_are_keyed_by_corpus_split_and_position(command, data):
    rows = run_of(command()).rows
    assert len({row.key for row in rows}) == len(rows) == 30
    for (corpus, split, position), pair, label in rows:
        lines = (data / corpus / f"{corpus}_train.rels").read_text("utf-8").splitlines()
        cells = lines[1 + position].split("\t")
        assert (split, *cells[3:5], cells[11], cells[-1]) == (
            "train",
            pair.unit1,
            pair.unit2,
            pair.direction,
            label,
        )
    assert set(run_of(command("paper", "max_train_rows=7")).rows) < set(rows)


@pytest.mark.parametrize(
    ("options", "in_prompt", "in_target"),
    [
        (["rationale=prompt"], "Analysis: it was causal", ""),
        (["rationale=prompt", "mask_label=true"], "Analysis: it was ___", ""),
        (["rationale=target"], "", "it was causal<end_of_turn>"),
    ],
)
def test_where_a_rationale_goes(command, language_models, options, in_prompt, in_target):
    run, (_, processor) = (
        run_of(command("paper", *options)),
        build_classifier(language_models["gemma2"]),
    )
    hard, easy = _dataset(
        run, processor, {run.rows[0].key: "it was causal"}, whole_prompt=False
    ).select([0, 1])
    text, other = (processor.tokenizer.decode(row["input_ids"]) for row in (hard, easy))
    target = processor.tokenizer.decode([token for token in hard["labels"] if token >= 0])
    assert target.replace("> ", ">") == '{"label": "causal"}<end_of_turn>' + in_target
    assert in_prompt in text and ("Analysis" in text) == bool(in_prompt) and "Analysis" not in other
    assert (hard["hard"], easy["hard"]) == (True, False)


@pytest.fixture
def trainers(monkeypatch):
    """The trainers that the stages build. They take no step."""
    built = []
    monkeypatch.setattr(CurriculumSFTTrainer, "train", lambda self, _: built.append(self))
    return built


def test_the_paper_recipe_takes_the_loss_over_the_prompt_and_its_rationale(command, trainers):
    run = run_of(command("paper", "max_train_rows=4"))
    recl.train_stage1(run)
    with appending(run.folder / "stage1/train.jsonl") as add:
        for row in run.rows:
            add(row.key, {"predicted": "mode"})
    recl.write_rationales(run)
    recl.train_stage2(run)
    for trainer, has_rationale in zip(trainers, (False, True), strict=True):
        batch = next(iter(trainer.get_train_dataloader()))
        assert torch.equal(batch["labels"] != -100, batch["attention_mask"].bool())
        learnt = trainer.processing_class.decode([t for t in batch["labels"][0] if t >= 0])
        assert "Unit 1" in learnt and ("It is causal." in learnt) == has_rationale
    with pytest.warns(UserWarning, match="only learns to copy the label"):
        run_of(command("paper", "completion_only_loss=null"))


def test_one_process_among_several_gpus_takes_the_first(command, trainers):
    run = run_of(command("paper", "max_train_rows=2"))
    run.args["stage1"]._n_gpu = 4  # as transformers counts them without a launcher
    with pytest.warns(UserWarning, match="first of 4 GPUs"):
        recl.train_stage1(run)
    assert (trainers[0].args.n_gpu, trainers[0].args.train_batch_size) == (1, 8)


def test_a_tiny_gemma_goes_through_every_script(
    command, server, data, tmp_path, monkeypatch, capsys
):
    def step(name, *more):
        run_script(
            [str(EXAMPLES / f"recl/{name}.py"), *command("paper", "model={}", *more)], monkeypatch
        )

    for name, message in [
        ("mine", "has not been trained"),
        ("train_stage2", "have not been mined"),
    ]:
        with pytest.raises(SystemExit):
            step(name)
        assert message in capsys.readouterr().err
    for name in ("train_stage1", "mine", "write_rationales", "merge_adapter", "train_stage2"):
        step(name)
    step("train_control")
    step("evaluate_stages", "--test")
    run, folder = run_of(command("paper", "model={}")), tmp_path / "run"
    hard = len(recl.mine(run))
    assert len(server.requests) == hard > 0
    summary = {"version": 1, "rows": 30, "hard": hard, "rationales": hard}
    assert json.loads((folder / "stage2/stage.json").read_bytes()) == summary
    stages = [
        weights(folder / name / "final/model.safetensors")
        for name in ("stage1", "stage2", "control")
    ]
    assert len(torch.stack(stages).unique(dim=0)) == 3

    gold, output = data / TREES / f"{TREES}_test.rels", tmp_path / "out.rels"
    assert (
        main(["predict", str(gold), "-o", str(output), "--model", str(folder / "stage2/final")])
        == 0
    )
    accuracy = hf_disrpt.score(gold, output)["labels_accuracy"]
    assert recl.evaluate(run, "stage2", "test")[TREES] == pytest.approx(accuracy)
    with pytest.raises(SystemExit):
        step("train_stage2", "curriculum.hard_weight=2")
    assert "a run with another curriculum" in capsys.readouterr().err


def test_a_seq2seq_run_resumes_to_the_same_result(command, server, tmp_path):
    arguments, folder = command("small", "save_steps=2"), tmp_path / "run"
    report = recl.run_all(run_of(arguments))
    assert report["rationales"] == {"ok": report["hard"]} and report["stage2"]["invalid"] == 0
    expected = weights(folder / "stage2/final/model.safetensors")

    # As if killed while writing a checkpoint, and in the middle of a line while mining.
    for name in ("final", "adapter"):
        shutil.rmtree(folder / "stage2" / name)
    for name in ("stage.json", "dev.jsonl", "checkpoint-4/trainer_state.json"):
        (folder / "stage2" / name).unlink()
    # Version 0.1 kept the digest of the curriculum in a file of its own kind.
    for path in list(folder.glob("*/curriculum.json")):
        path.with_suffix(".sha256").write_text(json.loads(path.read_bytes())["curriculum"])
        path.unlink()
    mined = folder / "stage1/train.jsonl"
    mined.write_bytes(mined.read_bytes()[:1000] + bytes(50))
    assert recl.run_all(run_of(arguments)) == report
    assert len(server.requests) == report["hard"]
    torch.testing.assert_close(weights(folder / "stage2/final/model.safetensors"), expected)

    with pytest.raises(OSError):  # never the bare backbone under stage 2's adapter
        AutoModelForSeq2SeqLM.from_pretrained(folder / "stage2/adapter")
    rationales = folder / "rationales.jsonl"
    rationales.write_bytes(rationales.read_bytes().replace(b"It is", b"It was"))
    with pytest.raises(ValueError, match="other hard rows or rationales"):
        recl.train_stage2(run_of(arguments))
    with pytest.raises(ValueError, match="a run with another stage1"):
        recl.train_control(run_of([*arguments, "stage1.learning_rate=0.5"]))


def test_the_train_command_runs_every_step(command, run, tmp_path):
    out = run("train", *command("small", "max_train_rows=8")).out
    assert "of 8 train rows wrong" in out and "control" in out
    assert out.endswith(f"The model is in {tmp_path / 'run/stage2/final'}.\n")


def test_a_choice_of_documents_is_refused_and_not_ignored(command):
    with pytest.raises(ValueError, match="does not take `max_dev_words`"):
        run_of(command("small", "max_dev_words=100"))


@pytest.mark.parametrize("key", ["push_to_hub", "stage2.push_to_hub"])
def test_adapters_are_not_pushed_with_the_path_of_their_stage(command, key):
    with pytest.raises(ValueError, match=r"does not take `push_to_hub`.*stage2.final"):
        run_of(command("small", f"{key}=true"))


def test_a_served_student_mines(command, server):
    run = run_of(
        command("paper", f"student_server={{model: student, url: '{server.url}', retries: 0}}")
    )
    recl.train_stage1(run)
    server.answer = lambda n, _: completion('{"label": "causal"}') if n else 500
    with pytest.raises(OSError, match="1 requests failed"):
        recl.mine(run)
    assert recl.mine(run) == [row for row in run.rows if row.label != "causal"]
    assert len(server.requests) == 31
    assert not any("causal" in request["messages"][0]["content"] for request in server.requests)

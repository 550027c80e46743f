import os
import shutil
import subprocess
import sys
from pathlib import Path

import evaluate
import pytest
from huggingface_hub import HfApi, ModelCard
from loopback_hub import TOKEN, Hub
from samples import CONNECTIVES, ROOT, TREES, save, stories, word, write_corpora
from tiny import QUIET, build_classifier, build_parser, build_tagger, trainer_for
from transformers import AutoModel, AutoProcessor

import hf_disrpt
from hf_disrpt.cli.main import main
from hf_disrpt.corpora.sources import find_sources
from hf_disrpt.hub.export import find_models
from hf_disrpt.hub.publish import why_not_shared
from hf_disrpt.training.journal import RATIONALE_FIELDS, Key, appending

TEXT = "we left because it rained"


@pytest.fixture
def trained(backbones, tmp_path):
    model, processor = build_tagger(backbones, "fused")
    model.config.trained_on = {"eng.pdtb.gum": ["connectives"], "<b>|mine": ["connectives"]}
    folder = tmp_path / "my conn/final"
    model.save_pretrained(folder)
    processor.save_pretrained(folder)
    save(folder / "eval_results.json", '{"eval_score": 0.5, "eval_connectives": 0.5125}')
    return folder, model(**processor(TEXT)).logits.sum().item()


@pytest.fixture
def hub(monkeypatch):
    """A Hub on loopback, which is the only one that this process can reach."""
    server = Hub()
    settings = {"ENDPOINT": server.url, "HF_HUB_OFFLINE": False, "HF_HUB_DISABLE_XET": True}
    settings["HUGGINGFACE_CO_URL_TEMPLATE"] = (
        server.url + "/{repo_id}/resolve/{revision}/{filename}"
    )
    for name, value in {**settings, "HF_HUB_DISABLE_TELEMETRY": True}.items():
        monkeypatch.setattr(f"huggingface_hub.constants.{name}", value)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("HF_TOKEN", TOKEN)
    monkeypatch.setattr("hf_disrpt.hub.publish.HfApi", lambda: HfApi(server.url))
    yield server
    server.shutdown()
    server.server_close()


def named_corpora(folder):
    """The invented corpora under real names: one that may be shared, and two that may not."""
    toys = write_corpora(folder / "toys")
    for name, toy in {
        "eng.erst.gum": TREES,
        "nld.rst.nldt": TREES,
        "por.pdtb.crpc": CONNECTIVES,
    }.items():
        for file in (toys / toy).iterdir():
            save(folder / "named" / name / file.name.replace(toy, name), file.read_text("utf-8"))
    return folder / "named"


def test_the_card_gives_data_licences_and_scores_and_keeps_names_as_text(trained, tmp_path):
    assert main(["export", str(trained[0]), "-o", str(tmp_path / "hits")]) == 0
    card = ModelCard.load(tmp_path / "hits/my-conn/README.md")
    assert (card.data.language, card.data.base_model) == (["eng"], None)
    for text in ("Liu et al.", "CC BY 4.0", "51.25", r"\<b\>\|mine", 'model="hits/my-conn"'):
        assert text in card.text
    config = (tmp_path / "hits/my-conn/config.json").read_text("utf-8")
    assert "pytest" not in card.content + config  # the backbones' local folders


def test_a_folders_own_card_and_licence_are_kept(trained, tmp_path):
    assert main(["export", str(trained[0]), "-o", str(tmp_path / "hits")]) == 0
    card = tmp_path / "hits/my-conn/README.md"
    save(card, card.read_text("utf-8").replace("license: unknown", "license: mit") + "Mine.")
    save(card.with_name("LICENSE"), "My terms")
    assert main(["export", str(card.parent), "-o", str(tmp_path / "other")]) == 0
    again = ModelCard.load(tmp_path / "other/my-conn/README.md")
    assert again.data.license == "mit" and again.text.endswith("Mine.")
    assert 'model="other/my-conn"' in again.text
    assert (tmp_path / "other/my-conn/LICENSE").read_text("utf-8") == "My terms"


@pytest.fixture
def source(trained):
    save(trained[0] / "LICENSE", "Their terms")
    return save(trained[0] / "README.md", "Their card").parent


def trainer_from(source, folder, subfolder="", **settings):
    model = AutoModel.from_pretrained(source, subfolder=subfolder)
    processor = AutoProcessor.from_pretrained(source, subfolder=subfolder)
    args = hf_disrpt.DiscourseTrainingArguments(folder, max_steps=1, **QUIET, **settings)
    train = stories(CONNECTIVES)
    return hf_disrpt.DiscourseTrainer(model, args, processing_class=processor, train_dataset=train)


def terms_in(folder):
    files = (folder / name for name in ("LICENSE", "ORIGIN.md", "README.md"))
    return [file.read_text() if file.exists() else None for file in files]


def test_a_tuned_model_has_the_terms_of_what_was_loaded(source, hub, tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    files = filter(Path.is_file, source.rglob("*"))
    hub.repos["model", "someone/conn"] = {str(f.relative_to(source)): f.read_bytes() for f in files}
    trainer_from(source, tmp_path / "run").train()
    monkeypatch.chdir(save(source.parent / "LICENSE", "A project's terms").parent)
    starts = [
        ("final", ""),
        (".", "final"),
        ("someone/conn", ""),
        (tmp_path / "run/checkpoint-1", ""),
    ]
    trainers = [trainer_from(a, tmp_path / str(n), b) for n, (a, b) in enumerate(starts)]
    monkeypatch.chdir(tmp_path)
    for number, trainer in enumerate(trainers):
        trainer.save_model()
        terms, origin, card = terms_in(tmp_path / str(number))
        assert (terms, origin) == ("Their terms", "Their card") and "(ORIGIN.md)" in card


def test_saving_again_replaces_our_files_and_never_the_users(source, backbones, tmp_path):
    trainer_from(source, mine := tmp_path / "mine").save_model()
    save(source / "LICENSE", "Other terms"), save(source / "README.md", "Another card")
    trainer_from(source, mine).save_model()
    terms, origin, card = terms_in(mine)
    assert (terms, origin) == ("Other terms", "Another card") and CONNECTIVES in card
    model, processor = build_tagger(backbones, "discut")
    args = hf_disrpt.DiscourseTrainingArguments(mine, **QUIET)
    hf_disrpt.DiscourseTrainer(model, args, processing_class=processor).save_model()
    assert terms_in(mine) == [None] * 3
    trainer_from(source, mine).save_model()
    save(mine / "LICENSE", "My terms"), save(mine / "README.md", "My card")
    save(source / "README.md", "A third card")
    trainer_from(source, mine).save_model()
    assert terms_in(mine) == ["My terms", "A third card", "My card"]


def test_the_trainer_pushes_the_terms_with_the_first_weights(source, hub, tmp_path, monkeypatch):
    monkeypatch.setattr("transformers.trainer.hf_api", lambda: HfApi(hub.url))
    trainer = trainer_from(source, tmp_path / "out", push_to_hub=True, hub_model_id="someone/out")
    trainer.train()
    files = hub.repos["model", "someone/out"]
    assert {"model.safetensors", "modeling_disrpt.py", "ORIGIN.md"} <= files.keys()
    assert files["LICENSE"] == b"Their terms" and b"(ORIGIN.md)" in files["README.md"]
    trainer.push_to_hub(tags=["mine"])
    assert b"- mine" in files["README.md"] and b"GDTB (Liu" in files["README.md"]
    save(tmp_path / "out/README.md", "My card")
    trainer.push_to_hub()
    assert files["README.md"] == b"My card"


def test_the_trainer_pushes_neither_the_token_nor_the_texts(backbone, hub, tmp_path, monkeypatch):
    monkeypatch.setattr("transformers.trainer.hf_api", lambda: HfApi(hub.url))
    push = {"push_to_hub": True, "hub_model_id": "someone/out", "hub_token": TOKEN}
    options = {"train_only": ["segmentation"], "max_steps": 1, **push}
    trainer = trainer_for(*build_parser(backbone), tmp_path, stories(TREES), **options)
    trainer.train()
    trainer.push_to_hub()
    files = hub.repos["model", "someone/out"]
    assert trainer.args.hub_token == TOKEN and list(tmp_path.glob("*word-states/*/*"))
    assert "training_args.bin" in files and not any("word-states" in name for name in files)
    assert not any(TOKEN.encode() in data for data in files.values())


@pytest.mark.parametrize("kind", ["discut", "fused"])
def test_no_push_names_a_backbones_folder(backbones, hub, tmp_path, monkeypatch, kind):
    for module in ("trainer", "modeling_utils", "utils.hub"):
        monkeypatch.setattr(f"transformers.{module}.hf_api", lambda: HfApi(hub.url))
    model, processor = build_tagger(backbones, kind)
    folders = [encoder.config.name_or_path for encoder in model.get_encoders()]
    push = {"push_to_hub": True, "hub_model_id": "someone/trained", "max_steps": 1}
    trainer = trainer_for(model, processor, tmp_path / "run", stories(CONNECTIVES), **push)
    trainer.train()
    trainer.save_model()
    model.push_to_hub("someone/pushed")
    model.save_pretrained(tmp_path / "saved", push_to_hub=True, repo_id="someone/saved")
    for name in ("trained", "pushed", "saved"):
        files = hub.repos["model", f"someone/{name}"]
        assert "config.json" in files
        assert not [n for n in files for folder in folders if folder.encode() in files[n]]
    model.save_pretrained(tmp_path / "kept")
    kept = AutoModel.from_pretrained(tmp_path / "kept").get_encoders()
    assert [encoder.config.name_or_path for encoder in kept] == folders and all(folders)


def test_restored_reddit_text_is_not_shared(tmp_path):
    (source,) = find_sources(["eng.erst.gum"], 2025, named_corpora(tmp_path))
    for form, restored in [("__", False), ("we", True)]:
        text = "# newdoc id = GUM_reddit_x\n" + word(1, form, "Seg=B-seg")
        save(source.file("test", "tok"), text)
        assert ("restored" in (why_not_shared(source) or "")) == restored


def test_private_never_uploads_to_a_public_repository(hub, capsys):
    assert main(["publish", "someone", "--only", "metrics", "--private"]) == 1
    assert "is public" in capsys.readouterr().err and not any(hub.repos.values())


def test_an_export_replaces_only_an_earlier_export(trained, tmp_path, capsys):
    command = ["export", str(trained[0]), "-o", str(tmp_path / "hits")]
    assert main(command) == main(command) == 0
    weights = (tmp_path / "hits/my-conn/model.safetensors").read_bytes()
    save(trained[0] / "model.safetensors", "damaged")
    assert main(command) == 1
    assert (tmp_path / "hits/my-conn/model.safetensors").read_bytes() == weights
    save(tmp_path / "hits/my-conn/README.md", "Mine")
    assert main(command) == 1
    assert "not an earlier export" in capsys.readouterr().err
    with pytest.raises(FileNotFoundError, match=r"Did you mean .*final"):
        find_models([str(trained[0].parent)])


def test_a_dry_run_lists_the_plan_and_what_is_left_out(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("hf_disrpt.hub.publish.HfApi", None)  # any use of the Hub would fail
    command = ["publish", "someone", "--dry-run", "--data", str(named_corpora(tmp_path))]
    assert main(command) == 0
    lines = capsys.readouterr().out.splitlines()
    assert lines[:2] == [
        "left out nld.rst.nldt: its licence is not stated",
        "left out por.pdtb.crpc: CC BY-NC-ND 4.0 forbids derivatives",
    ]
    assert "would publish dataset someone/disrpt2025: eng.erst.gum" in lines
    assert any("model someone/disrpt-parser" in line for line in lines)
    assert sum("space someone/disrpt_" in line for line in lines) == 9
    assert main([*command, "--any-licence"]) == 0
    assert "eng.erst.gum, nld.rst.nldt, por.pdtb.crpc" in capsys.readouterr().out
    assert main(["publish", "some/one", "--dry-run", "--only", "metrics"]) == 1


def test_no_corpus_without_a_licence_for_all_of_it_is_shared():
    shared = {s.name for s in find_sources([], 2025, None) if why_not_shared(s) is None}
    assert {"eng.erst.gum", "eng.pdtb.gum", "eng.pdtb.tedm", "rus.rst.rrt"} < shared
    assert not shared & {"eng.dep.scidtb", "eng.rst.umuc", "por.pdtb.crpc"}
    assert not shared & {c.name for c in hf_disrpt.list_corpora() if c.masked == "all"}


@pytest.mark.parametrize(
    ("requirement", "expected"),
    [
        ("git+https://example.org/me/hf-disrpt", "git+https://example.org/me/hf-disrpt"),
        ("hf-disrpt @ https://example.org/a.whl", "'hf-disrpt @ https://example.org/a.whl'"),
        (None, "PATH/TO/hf-disrpt"),
    ],
)
def test_a_metric_says_where_the_package_comes_from(
    hub, tmp_path, monkeypatch, requirement, expected
):
    flag = ["--requirement", requirement] if requirement else []
    assert main(["publish", "someone", "--only", "metrics", *flag]) == 0
    monkeypatch.setitem(sys.modules, "hf_disrpt", None)
    assert len(hub.repos) == 9
    for (_, repo_id), files in hub.repos.items():
        assert files.get("requirements.txt", b"").decode().strip() == (requirement or "")
        assert f"`pip install {expected}`" in files["README.md"].decode()
        name = f"{repo_id.removeprefix('someone/')}.py"
        with pytest.raises(ImportError) as refusal:
            evaluate.load(str(save(tmp_path / name, files[name].decode())))
        assert f"pip install {expected}'" in str(refusal.value)


def test_a_requirement_is_one_line(capsys):
    assert main(["publish", "me", "--only", "metrics", "--dry-run", "--requirement", "a\nb"]) == 1
    assert "one line for pip" in capsys.readouterr().err


def test_a_failed_publish_can_be_run_again(trained, hub, tmp_path, capsys):
    command = ["publish", "someone", str(trained[0]), "--data", str(named_corpora(tmp_path))]
    command += ["--only", "models", "--only", "dataset"]
    hub.repos["dataset", "someone/disrpt2025"] = {"data/old/a.parquet": b"", "NOTES": b"mine"}
    hub.refused = {"someone/disrpt2025"}
    assert main(command) == 1
    failed = capsys.readouterr()
    assert "disrpt2025 was not published" in failed.err and "Bearer [token]" in failed.err
    assert TOKEN not in failed.out + failed.err
    hub.refused = set()
    assert main(command) == 0
    files = hub.repos["dataset", "someone/disrpt2025"]
    assert {name.split("/")[1] for name in files if "/" in name} == {"eng.erst.gum"}
    assert "NOTES" in files and b'load_dataset("someone/disrpt2025"' in files["README.md"]


def test_what_is_exported_or_published_loads_for_a_new_user(
    trained, backbones, language_models, hub, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    (folder, total), pair, totals = trained, ("we left", "so"), []
    for name, backbone in {"enc": backbones["bert"], "gen": language_models["gemma2"]}.items():
        model, processor = build_classifier(backbone)
        hf_disrpt.pipeline(model=model, processor=processor).save_pretrained(name)
        totals.append(model(**processor(hf_disrpt.Document.from_pair(*pair))).logits.sum().item())
    with appending(tmp_path / "run/why.jsonl") as add:
        add(Key("ces.rst.crdt", "train", 7), dict.fromkeys(RATIONALE_FIELDS, "ok"))
    assert main(["publish", "someone", str(folder), "enc", "gen", "run/why.jsonl"]) == 0
    others = ["--only", "dataset", "--only", "metrics", "--data", str(named_corpora(tmp_path))]
    assert main(["publish", "someone", *others]) == 0
    assert main(["export", str(folder), "-o", "hits"]) == 0
    shutil.rmtree(folder)

    offline = [
        f"""
import huggingface_hub
huggingface_hub.constants.HF_HUB_OFFLINE = True
model = AutoModel.from_pretrained({source!r}, trust_remote_code=True)
processor = AutoProcessor.from_pretrained({source!r}, trust_remote_code=True)
model.save_pretrained({target!r})
processor.save_pretrained({target!r})
print(model(**processor({TEXT!r})).logits.sum().item())
"""
        for source, target in [("hits/my-conn", "again"), ("again", "third")]
    ]
    by_remote_code = f"""
for name in ("someone/enc", "someone/gen"):
    model = AutoModel.from_pretrained(name, trust_remote_code=True)
    processor = AutoProcessor.from_pretrained(name, trust_remote_code=True)
    from hf_disrpt import Document
    print(model(**processor(Document.from_pair(*{pair}))).logits.sum().item())
print(datasets.load_dataset("someone/run-why", split="train")[0]["position"])
"""
    by_import = f"""
import hf_disrpt
inputs = AutoProcessor.from_pretrained("someone/my-conn")({TEXT!r})
print(AutoModel.from_pretrained("someone/my-conn")(**inputs).logits.sum().item())
print(datasets.load_dataset("someone/disrpt2025", "eng.rst.gum")["dev"].num_rows)
metric = evaluate.load("someone/disrpt_segmentation")
print(metric.compute(predictions=[[1, 0]], references=[[1, 1]])["recall"])
print(hf_disrpt.pipeline(model="someone/my-conn").task)
"""
    script = ROOT / "tests/fresh_user.py"
    done = subprocess.run(
        [sys.executable, script, *offline, by_remote_code, by_import],
        env={**os.environ, **hub.environment(tmp_path / "home")},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    *numbers, task = done.stdout.split()
    expected = [total, total, *totals, 7, total, 12, 0.5]
    assert list(map(float, numbers)) == pytest.approx(expected, rel=1e-4, abs=1e-3)
    assert task == "connective-detection"
    assert [path.name for path in (tmp_path / "third").glob("*.py")] == ["modeling_disrpt.py"]

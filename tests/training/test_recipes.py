import json
import shutil
import subprocess

import pytest
import torch
import yaml
from one_step import gradient_of
from safetensors.torch import load_file
from samples import CONNECTIVES, ROOT, TREES, save, stories
from sft_step import WEIGHTED, sft_trainer
from tiny import EXAMPLES, ON_CPU, TORCHRUN, TRIO, build_parser, run_script

import hf_disrpt
from hf_disrpt.cli.main import main
from hf_disrpt.corpora.supplements.table import SUPPLEMENTS
from hf_disrpt.hub.bundling import save_bundle
from hf_disrpt.training.recipes import read_recipe
from hf_disrpt.training.runs import run_jobs

CLASSES = {
    "parser": hf_disrpt.EncoderForDiscourseParsing,
    "segmenter": hf_disrpt.MT5ForDiscourseSegmentation,
    "connectives": hf_disrpt.FusedEncoderCRFForConnectives,
    "classifier": hf_disrpt.EncoderForRelationClassification,
    "generative": hf_disrpt.GenerativeRelationClassifier,
    "tagger": hf_disrpt.EncoderForDiscourseTagging,
}
RECIPES = sorted(path for name in CLASSES for path in EXAMPLES.glob(f"recipes/{name}-*.yaml"))


def tiny_command(recipe, backbones, corpora, data, output, batch=3):
    """A real script and recipe, on tiny backbones and invented corpora."""
    script = EXAMPLES / f"train_{recipe.partition('-')[0]}.py"
    labels_relations = recipe.startswith(("classifier", "generative"))
    overrides = {
        "backbone": backbones,
        "backbone_kwargs": {},
        "corpora": dict.fromkeys(corpora, 1),
        "siblings": {},
        "processor": {"max_length": 64} if labels_relations else {"window": 32, "overlap": 8},
        "data": str(data),
        "output_dir": str(output),
        "num_train_epochs": 1,
        "per_device_train_batch_size": batch,
        "disable_tqdm": True,
    }
    settings = [f"{key}={json.dumps(value)}" for key, value in overrides.items()]
    return [str(script), str(EXAMPLES / f"recipes/{recipe}.yaml"), *ON_CPU, *settings]


@pytest.mark.parametrize("path", RECIPES, ids=lambda path: path.stem)
def test_every_recipe_is_valid(path):
    config = CLASSES[path.stem.partition("-")[0]].config_class
    covered = set()
    for _, recipe, args, _ in read_recipe(path, [*ON_CPU, "learning_rate=2e-5"]):
        assert args.learning_rate == 2e-5
        assert recipe.model.keys() <= set(config.setting_names())
        config(**recipe.model)
        known = {corpus.name: corpus for corpus in hf_disrpt.list_corpora(recipe.edition)}
        for corpus in hf_disrpt.list_corpora(recipe.edition, treebanks=True):
            known |= {f"{corpus.name}.{kind}": corpus for kind in corpus.treebank.kinds}
            known[f"{corpus.name}.pairs"] = corpus
        public = recipe.corpora.keys() - SUPPLEMENTS.keys()
        assert all("train" in known[name].splits for name in public)
        for name, sibling in recipe.siblings.items():
            assert "train" not in known[name].splits and known[name].tasks == known[sibling].tasks
        covered |= {*recipe.corpora, *recipe.siblings}
    if path.stem.endswith("paper"):
        tasks = {known[name].tasks[0] for name in covered}
        corpora = hf_disrpt.list_corpora(recipe.edition)
        unread = ("fas", "tha", "zho") if "flan" in path.stem else ()
        wanted = {corpus.name for corpus in corpora if corpus.tasks[0] in tasks}
        assert covered == {name for name in wanted if not name.startswith(unread)}
    else:
        assert "por.pdtb.crpc" not in covered  # its licence forbids derivatives
    with pytest.raises(ValueError, match="learning_rat"):
        read_recipe(path, [*ON_CPU, "learning_rat=1"])


def test_the_three_groupings_of_the_paper():
    def groups(grouping):
        jobs = read_recipe(
            EXAMPLES / "recipes/segmenter-paper.yaml", [*ON_CPU, f"grouping={grouping}"]
        )
        assert len({job.args.output_dir for job in jobs}) == len(jobs)
        return {job.group: len(job.recipe.corpora) for job in jobs}

    assert groups("all") == {"": 22}
    assert groups("chinese") == {"rest": 19, "zho": 3}
    languages = groups("language")
    assert (len(languages), languages["eng"], languages["fra"]) == (11, 8, 2)


def test_a_group_has_its_own_settings_and_an_override_wins():
    path = EXAMPLES / "recipes/tagger-hits-paper.yaml"
    jobs = {job.group: job for job in read_recipe(path, [*ON_CPU, "model.lstm_layers=1"])}
    assert jobs["eng.rst.gum"].args.learning_rate == 1e-5
    assert jobs["eng.rst.gum"].recipe.backbone != jobs["deu.rst.pcc"].recipe.backbone
    assert jobs["deu.rst.pcc"].recipe.model == {"lstm_layers": 1, "use_crf": True}
    (job,) = read_recipe(path, [*ON_CPU, "corpora={eng.rst.gum: 1}", "backbone=mine"])
    assert (job.recipe.backbone, job.recipe.siblings) == (["mine"], {})


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("siblings: {eng.pdtb.tedm: eng.pdtb.pdtb}", "sibling eng.pdtb.pdtb is not one of"),
        ("groups: {zho: {seed: 1}}", "settings for zho, which is not a group"),
        ("pretrained: mini", "but not both"),
        ("grouping: family", "grouping is one of"),
        ("patience: 3", "patience needs"),
        ("lora: {rank: 4}", "lora: .*rank"),
        ("lora: true", "lora takes keys"),
        ("processor: {windows: 64}", "no setting windows"),
        ("groups: [zho]", "groups takes keys"),
        ("grouping: language\ngroups: {a: [1]}", "does not fit"),
        ("also_trains_on: a.b.d", "takes a list"),
        ("Learning_rat: 1e-4", "Did you mean learning_rate"),
        ("learning_rate: 0,001", "learning_rate takes a number"),
        ("bf16: maybe", "bf16 takes true or false"),
        ("lora: {}\nfreeze_embeddings: false", "LoRA freezes"),
    ],
)
def test_a_mistake_in_a_recipe_is_named(tmp_path, line, message):
    with pytest.raises(ValueError, match=message):
        read_recipe(save(tmp_path / "a.yaml", f"backbone: x\ncorpora: {{a.b.c: 1}}\n{line}"))


@pytest.mark.parametrize(
    ("corpora", "message"),
    [("{a.b.c: 1, a.b.c: 2}", "duplicate key a.b.c"), ("{a.b.c: 1.5}", "whole number")],
)
def test_each_corpus_needs_one_whole_count(tmp_path, corpora, message):
    with pytest.raises((ValueError, yaml.YAMLError), match=message):
        read_recipe(save(tmp_path / "a.yaml", f"backbone: x\ncorpora: {corpora}"))


@pytest.mark.parametrize(
    ("recipe", "architectures", "corpus", "task"),
    [
        ("segmenter-small", ["mt5"], TREES, "segmentation"),
        ("connectives-small", TRIO, CONNECTIVES, "connectives"),
        ("connectives-paper", TRIO, CONNECTIVES, "connectives"),
        ("tagger-hits-small", ["bert"], CONNECTIVES, "connectives"),
        ("tagger-discut-small", ["xlm-roberta"], TREES, "segmentation"),
    ],
)
def test_each_script_trains_a_model(
    backbones, data, tmp_path, monkeypatch, recipe, architectures, corpus, task
):
    folders = [backbones[name] for name in architectures]
    run_script(tiny_command(recipe, folders, [corpus], data, tmp_path), monkeypatch)
    tag = hf_disrpt.pipeline(model=tmp_path / "final", device="cpu")
    assert tag.model.config.trained_on == {corpus: [task]}
    gold = hf_disrpt.read_corpus(corpus, "dev", data=data)
    stored = json.loads((tmp_path / "final/eval_results.json").read_bytes())
    assert stored["eval_score"] == hf_disrpt.score(gold, tag(gold), task=task)["f_score"]


@pytest.mark.parametrize(
    ("recipe", "architecture"),
    [
        ("classifier-hits-small", "xlm-roberta"),
        ("classifier-discret-small", "bert"),
        ("generative-discoflan-small", "t5"),
    ],
)
def test_a_2023_classifier_writes_each_corpus_in_its_own_labels(
    backbones, language_models, data, tmp_path, monkeypatch, recipe, architecture
):
    for path in (data / CONNECTIVES).glob("*.rels"):
        save(
            path, path.read_text("utf-8").replace("\tcausal", "\tCausal").replace("\tcon", "\tCon")
        )
    sibling = (data / TREES / f"{TREES}_dev.rels").read_text("utf-8")
    sibling = (
        sibling.replace("\tcausal", "\tCAUSE").replace("\tcon", "\tCON").replace("\tel", "\tEL")
    )
    save(data / "eng.dep.new/eng.dep.new_dev.rels", sibling)
    run, folder = tmp_path / "run", (backbones | language_models)[architecture]
    command = tiny_command(recipe, folder, [TREES, CONNECTIVES], data, run)
    command += [f"siblings={{eng.dep.new: {TREES}}}", "per_device_train_batch_size=8"]
    room = ["processor={max_length: 128, fields: []}"] if architecture == "t5" else []
    run_script([*command, "frozen_layers=0", *room], monkeypatch)

    config = json.loads((run / "final/config.json").read_bytes())
    assert len(config["relation_labels"]) == (4 if "discret" in recipe else 7)
    assert config["corpus_labels"]["eng.dep.new"]["causal"] == "CAUSE"
    stored = json.loads((run / "final/eval_results.json").read_bytes())
    for corpus in (TREES, "eng.dep.new", *([CONNECTIVES] if "discoflan" not in recipe else [])):
        gold, output = data / corpus / f"{corpus}_dev.rels", tmp_path / "out.rels"
        assert main(["predict", str(gold), "-o", str(output), "--model", str(run / "final")]) == 0
        found, own = (
            {r.label for d in hf_disrpt.read(p) for r in d.relations} for p in (output, gold)
        )
        assert found <= own
        if corpus != "eng.dep.new":
            accuracy = hf_disrpt.score(gold, output)["labels_accuracy"]
            assert stored[f"eval_{corpus}_relations"] == accuracy


def test_hits_2023_pools_the_corpora_by_framework():
    path = EXAMPLES / "recipes/classifier-hits-paper.yaml"
    recipes = {job.group: job.recipe for job in read_recipe(path, ON_CPU)}
    sizes = [len(recipes[group].corpora) for group in ("rst", "pdtb", "dep", "eng.rst.gum")]
    assert (len(recipes), sizes, len(recipes["pdtb"].siblings)) == (11, [11, 5, 2, 1], 3)
    with pytest.warns(UserWarning, match="lacks eng.rst.rstdt, eus.rst.ert, so rst trains without"):
        pool, _ = read_recipe(path, [*ON_CPU, "corpora={deu.rst.pcc: 1, eng.rst.gum: 2}"])
    assert pool.recipe.corpora == {"deu.rst.pcc": 1, "eng.rst.gum": 2}


def test_a_corpus_that_also_feeds_a_pool_keeps_its_own_model(backbone, data, tmp_path):
    text = f"backbone: {backbone}\ndata: {data}\ncorpora: {{{TREES}: 1, {CONNECTIVES}: 1}}\n"
    text += f"grouping: framework\ngroups: {{pdtb: {{also_trains_on: [{TREES}]}}}}\n"
    text += f"max_steps: 1\nprocessor: {{max_length: 60}}\noutput_dir: {tmp_path / 'run'}"
    run_jobs(CLASSES["classifier"], read_recipe(save(tmp_path / "a.yaml", text), ON_CPU))
    for corpus, seen in [(TREES, {TREES}), (CONNECTIVES, {TREES, CONNECTIVES})]:
        model = hf_disrpt.pipeline(model=tmp_path / "run", corpus=corpus).model
        assert model.config.trained_on.keys() == seen


def test_a_corpus_without_train_data_uses_its_siblings_model(
    backbones, data, tmp_path, monkeypatch, capsys
):
    run = tmp_path / "run"
    command = tiny_command(
        "tagger-discut-small", backbones["bert"], [TREES, CONNECTIVES], data, run
    )
    run_script(
        [*command, "grouping=corpus", f"siblings={{eng.pdtb.new: {CONNECTIVES}}}"], monkeypatch
    )
    assert hf_disrpt.pipeline(model=run, corpus=TREES).task == "discourse-segmentation"
    assert hf_disrpt.pipeline(model=run, corpus="eng.pdtb.new").task == "connective-detection"
    gold = shutil.copy(
        data / CONNECTIVES / f"{CONNECTIVES}_dev.tok", tmp_path / "eng.pdtb.new_dev.tok"
    )
    assert main(["predict", str(gold), "-o", str(tmp_path / "out.tok"), "--model", str(run)]) == 0
    assert main(["parse", str(gold), "--model", str(run)]) == 0
    with pytest.raises(ValueError, match="has another model in this run"):
        hf_disrpt.pipeline(model=run, corpus=TREES)("we left", corpus=CONNECTIVES)
    assert main(["parse", "--text", "we left", "--model", str(run)]) == 1
    assert "has a model for each of eng.rst.toy, eng.pdtb.toy" in capsys.readouterr().err
    assert main(["export", str(run), "-o", str(tmp_path / "out")]) == 0
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == [
        f"run-{CONNECTIVES}",
        f"run-{TREES}",
    ]


def test_numbers_and_group_settings_are_read_as_meant(tmp_path):
    text = "backbone: x\ncorpora: {a.b.c: 1}\nmodel: {head_dropout: 1e-1}\neval_strategy: no\n"
    text += "grouping: language\ngroups: {a: {model: {use_crf: true}}}"
    (job,) = read_recipe(save(tmp_path / "a.yaml", text))
    assert job.recipe.model == {"head_dropout": 0.1, "use_crf": True}


@pytest.mark.parametrize("text", ["${HOME}", "${a b", "${oc.env:HOME}", "a\\${b}", "???", "1e-4 a"])
def test_text_stays_text(tmp_path, text):
    lines = f"backbone: x\ncorpora: {{a.b.c: 1}}\nrun_name: '{text}'\nmodel: {{1: '{text}'}}"
    (job,) = read_recipe(save(tmp_path / "a.yaml", lines), [f"data={text}"])
    assert (job.args.run_name, job.recipe.model, job.recipe.data) == (text, {1: text}, text)


def test_an_override_replaces_one_key_at_any_depth(tmp_path):
    path = save(tmp_path / "a.yaml", "backbone: x\ncorpora: {a.b.c: 1}\nmodel: {a: {b: 1, c: 2}}")
    overrides = ["corpora.a.b.c=2", "corpora../my [own]=3", "model.a.b=1e-4", "lora.r=2"]
    (job,) = read_recipe(path, overrides)
    assert job.recipe.corpora == {"a.b.c": 2, "./my [own]": 3}
    assert (job.recipe.model, job.recipe.lora) == ({"a": {"b": 1e-4, "c": 2}}, {"r": 2})
    assert read_recipe(path, ["model={d: 1}"])[0].recipe.model == {"d": 1}
    with pytest.raises(ValueError, match="written key=value"):
        read_recipe(path, ["bf16"])


def test_an_override_chooses_between_a_backbone_and_a_trained_model():
    def starts(name, *overrides):
        jobs = read_recipe(EXAMPLES / f"recipes/{name}.yaml", [*ON_CPU, *overrides])
        return {(*(job.recipe.backbone or ()), job.recipe.pretrained) for job in jobs}

    assert starts("parser-small", "pretrained=mini") == {("mini",)}
    assert starts("parser-small", "pretrained=mini", "backbone=null") == {("mini",)}
    assert starts("classifier-hits-paper", "pretrained=mine") == {("mine",)}
    assert starts("parser-tune", "backbone=x") == {("x", None)}
    with pytest.raises(ValueError, match="but not both"):
        starts("parser-tune", "backbone=x", "pretrained=mini")


@pytest.mark.parametrize("text", ["", "5", "words", "- a: 1", "a: {null: 1}"])
def test_a_file_that_is_no_recipe_is_named(tmp_path, text):
    with pytest.raises(ValueError, match=r"a\.yaml"):
        read_recipe(save(tmp_path / "a.yaml", text))


def test_a_run_is_never_resumed_as_another_or_started_with_a_bad_corpus(
    backbones, data, tmp_path, monkeypatch, capsys
):
    command = tiny_command("segmenter-small", backbones["mt5"], [TREES], data, tmp_path / "run")
    with pytest.raises(SystemExit):
        run_script([*command, "grouping=corpus", f"corpora={{{TREES}: 1, x.y.z: 1}}"], monkeypatch)
    assert not list(tmp_path.glob("run/**/checkpoint-*"))
    run_script(command, monkeypatch)
    run_script([*command, "logging_steps=3"], monkeypatch)
    assert "already trained" in capsys.readouterr().out
    for change, named in [("fgm_epsilon=7", "fgm_epsilon"), ("grouping=corpus", "grouping")]:
        with pytest.raises(SystemExit):
            run_script([*command, change], monkeypatch)
        assert f"a run with another {named}" in capsys.readouterr().err
    checkpoint = next(tmp_path.glob("run/checkpoint-*"))
    for folder, advice in [(tmp_path / "run", "Did you mean"), (checkpoint, "LoRA checkpoint")]:
        with pytest.raises(OSError, match=advice):
            hf_disrpt.pipeline(model=folder)


def test_a_weighted_step_and_the_parser_script_on_two_processes(
    backbone, language_models, data, tmp_path
):
    command = tiny_command("parser-small", backbone, [TREES, CONNECTIVES], data, tmp_path, batch=1)
    command += ["model.head_size=24", "lora.r=2", "eval_delay=0"]
    step = [language_models["gemma2"], tmp_path / "step"]
    script = ROOT / "tests/two_processes.py"
    done = subprocess.run([*TORCHRUN, script, *step, *command], capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    alone = gradient_of(sft_trainer(*step, WEIGHTED))
    together = load_file(tmp_path / "step/1-of-2")["gradient"]
    torch.testing.assert_close(together, alone, atol=1e-5, rtol=1e-3)
    # Six texts in batches of one take three steps only if there are two processes.
    state = json.loads((tmp_path / "checkpoint-3/trainer_state.json").read_bytes())
    assert state["max_steps"] == 3 and b"eval_score" in done.stdout
    assert hf_disrpt.pipeline(model=tmp_path / "final")("we left").edus


@pytest.mark.parametrize("bundled", [False, True])
def test_a_trained_parser_is_tuned_on_a_users_folder(
    backbone, model_folder, data, tmp_path, monkeypatch, bundled
):
    start = model_folder
    if bundled:
        save_bundle(*build_parser(backbone), start := tmp_path / "bundle")
    for split in ("train", "dev"):
        for kind in ("conllu", "rels"):
            hf_disrpt.write(stories(TREES, split), tmp_path / f"mine/mine_{split}.{kind}")
    options = [f"pretrained={start}", f"corpora={{{tmp_path / 'mine'}: 1}}", "max_steps=2"]
    options += [f"output_dir={tmp_path / 'run'}", "model.connective_bias=0.5", *ON_CPU]
    recipe = EXAMPLES / "recipes/parser-tune.yaml"
    run_script([str(EXAMPLES / "train_parser.py"), str(recipe), *options], monkeypatch)
    before, after = (hf_disrpt.pipeline(model=m).model for m in (start, tmp_path / "run/final"))
    change = (after.boundary_head.hidden.weight - before.boundary_head.hidden.weight).abs().max()
    assert 0 < change < 0.01 and after.config.connective_bias == 0.5
    assert "mine" in after.config.trained_on and "relations" in after.config.calibration
    assert after.encoder.config.hidden_dropout_prob == 0

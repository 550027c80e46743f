"""The recipes of the bundled models, from a tiny backbone and invented corpora to a bundle."""

import json
import re
import shutil

import pytest
from samples import CLAUSES, ROOT, save, stories
from treebank_samples import PIPE, RS3, TEXT, discoexplorer, write_treebanks

import hf_disrpt
from hf_disrpt.cli.main import main
from hf_disrpt.training.data import read_data, read_documents
from hf_disrpt.training.recipes import read_recipe

BASE, OPEN, MINI = (ROOT / f"examples/recipes/parser-{n}.yaml" for n in ("base", "open", "mini"))
CONN = ROOT / "examples/recipes/connectives-multilingual.yaml"
ENTITY = "|".join({0: "EntRel", 14: "0..26", 20: "27..40"}.get(n, "") for n in range(34))
BRAT = "T1\tArgument 0 5\tx\nT2\tConsequence 6 12\tx\nT3\tArgument 13 18\tx\n"
BRAT += "E1\tConsequence:T2 Cause:T1 Effect:T3\n"

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture(scope="module")
def corpora(tmp_path_factory):
    """Something under every name that the recipes have."""
    root = tmp_path_factory.mktemp("corpora")
    banks = write_treebanks(root / "treebanks")
    for path in banks.glob("ted-cdb/ann/*"):
        save(path, f"{PIPE}\n{ENTITY}")
        save(banks / "ted-cdb/raw" / path.name, TEXT.replace(" It", "\nIt"))
    for name in ("deu.rst.pcc", "deu.pdtb.pcc"):
        save(banks / f"discoexplorer/{name}.json", discoexplorer(["maz-1", "maz-5715"]))
    recipe = read_recipe(BASE)[0].recipe
    for name in [*recipe.corpora, *recipe.dev_corpora]:
        if re.fullmatch(r"\w{3}\.\w+\.\w+", name) and not re.search("crdt|oll|msdc", name):
            for split in ("train", "dev"):
                documents = stories("eng.pdtb.toy" if "pdtb" in name else "eng.rst.toy", split)
                for kind in ("conllu", "rels"):
                    hf_disrpt.write(documents[:2], root / f"disrpt/{name}/{name}_{split}.{kind}")
    for name in ("110hhrg44900-1", "110hhrg44900-2", "111shrg61651"):
        save(root / f"CongressionalHearings/CHRG-{name}.txt", "Frost caused harm .")
        save(root / f"CongressionalHearings/CHRG-{name}.ann", BRAT)
    tagged = "<ARG0>Rain</ARG0> <SIG0>led to</SIG0> <ARG1>floods</ARG1>"
    for split in ("train", "dev"):
        rows = f'text,causal_text_w_pairs\nRain led to floods,"{[tagged]}"\n'
        save(root / f"news/{split}_subtask2_grouped.csv", rows)
    save(
        root / "TRAIN_FILE.TXT",
        '1\t"The <e1>wind</e1> caused <e2>waves</e2>."\nCause-Effect(e1,e2)',
    )
    save(root / "text/SOURCES.tsv", "")
    lines = (
        {"text": f"{a}. {b}", "source": "x", "sentences": [0, len(a) + 2]} for a, b, _ in CLAUSES
    )
    save(root / "text/nl.jsonl", "".join(json.dumps(line) + "\n" for line in lines))
    lines = ({"text": f"{a.title()} {b}", "source": "x"} for a, b, _ in CLAUSES * 2)
    save(root / "text/en.jsonl", "".join(json.dumps(line) + "\n" for line in lines))
    return root


def test_the_recipes_run_from_a_backbone_to_base_and_on_to_mini(
    corpora, backbone, tmp_path, capsys, monkeypatch
):
    settings = [f"backbone={backbone}", "processor={window: 32, overlap: 8}", "model.head_size=24"]
    settings += ["max_steps=2", "use_cpu=true", "heads={train_only: [tree], max_steps: 1}"]
    command = ["train", str(BASE), "--data", str(corpora), "-o", str(tmp_path), *settings]
    assert main(command) == 0
    parse = hf_disrpt.load(tmp_path / "bundle")
    config, document = parse.model.config, parse("We left because it rained. They sang.")
    assert all(map(config.knows, config.tasks)) and len(config.tasks) == 9
    assert document.tree and document.causes is not None and document.transitions is not None
    annotations = {name for name in config.trained_on if not name.startswith(("causes", "text"))}
    assert annotations == set(config.corpora) and {"eng.pdtb.gum", "eng.pdtb.gdtb"} < annotations
    scores = json.loads((tmp_path / "final/eval_results.json").read_text())
    assert f"eval_label={config.second_opinions['label']}" in scores
    assert {"segmentation", "links"} <= config.calibration.keys()
    capsys.readouterr()
    assert main(command) == 0 and capsys.readouterr().out.count("already trained") == 2

    monkeypatch.setattr("hf_disrpt.hub.graphs.add_graphs", lambda *_: None)  # which is slow
    settings = [f"{key}={tmp_path / 'bundle'}" for key in ("pretrained", "teacher")]
    settings += ["layers=1", "feed_forward=16"]
    settings += ["processor={}", "max_steps=2", "use_cpu=true", "bf16=true"]
    assert (
        main(["train", str(MINI), "--data", str(corpora), "-o", str(tmp_path / "m"), *settings])
        == 0
    )
    student = hf_disrpt.pipeline(model=tmp_path / "m/bundle").model.config
    assert student.trained_on.keys() == {*config.trained_on, "text.false_ends", "text.unlabelled"}
    assert student.calibration.keys() == config.calibration.keys()


def test_the_recipe_of_disrpt_conn_runs_to_a_calibrated_bundle(corpora, backbone, tmp_path):
    settings = [f"backbone=[{backbone}, {backbone}]", "processor={window: 32, overlap: 8}"]
    settings += ["model.projection_size=8", "max_steps=2", "use_cpu=true", "dev_corpora=[]"]
    assert main(["train", str(CONN), "--data", str(corpora), "-o", str(tmp_path), *settings]) == 0
    model = hf_disrpt.load(tmp_path / "bundle").model
    assert model.fusion.width == 16 and model.config.calibration.keys() == {"connectives"}
    learnt = {name[:3] for name in model.config.trained_on}
    assert learnt == {"eng", "ita", "tha", "zho"}  # the one German text is also its dev text


def test_a_treebank_gets_the_syntax_of_disrpts_copy(corpora, tmp_path):
    name, copy = "eng.pdtb.gum", shutil.copytree(corpora, tmp_path / "corpora")
    (document,) = hf_disrpt.read_corpus(name, "train", data=copy, kind="arguments")
    recipe = read_recipe(CONN, [f"data={copy}"])[0].recipe
    assert read_documents(recipe, f"{name}.arguments", "train")[0].syntax is None
    rows = (f"{n}\t{x}\t_\tNOUN\t_\t_\t0\troot\t_\t_\n" for n, x in enumerate(document.forms, 1))
    save(copy / f"disrpt/{name}/{name}_train.conllu", f"# newdoc_id = a\n{''.join(rows)}\n")
    (found,) = read_documents(recipe, f"{name}.arguments", "train")
    assert found.connectives == document.connectives
    assert found.syntax == [("NOUN", "root")] * len(document.words)


def test_the_open_recipe_reads_only_what_allows_commercial_use(corpora, tmp_path):
    unseen = RS3.format("").replace("We", "They").replace("left", "ran").replace("late", "cold")
    for name in ("GUM_fiction_x", "GUM_court_carpet", "GUM_court_x"):
        save(corpora / f"treebanks/gum/rstweb/{name}.rs4", unseen)
    for name in ("gcdt_whow_x", "gcdt_news_x"):
        save(corpora / f"treebanks/gcdt/rs3/train/{name}.rs3", unseen)
    ((_, recipe, args, _),) = read_recipe(OPEN, [f"data={corpora}"])
    train, _ = read_data(recipe)
    trees = {document.id for document in train if document.tree}
    assert trees == {"GUM_bio_x", "GUM_court_x", "gcdt_news_x"}
    others = {"eng.pdtb.gdtb", "zho.rst.gcdt", "causes.because", "causes.semeval"}
    assert {document.corpus for document in train} == {"eng.erst.gum", *others}
    assert not args.teacher and not recipe.pretrained

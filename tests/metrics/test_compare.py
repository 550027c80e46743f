"""`compare`, scores by document, and tables beside the published scores."""

import json
import re
import shutil
from dataclasses import replace
from hashlib import sha256

import pytest
from markdown_it import MarkdownIt
from random_trees import tree_document
from samples import CLAUSES, CONNECTIVES, HEADER, TREES, row, save, stories, story, word

from hf_disrpt import Connective, score, write
from hf_disrpt.corpora.registry import list_corpora
from hf_disrpt.metrics import published

GOLD = ("SN", "context-background", ("NS", "causal-cause", "a", "b"), "c")
WRONG = ("NS", "causal-cause", "a", ("NN", "joint-list", "b", "c"))


@pytest.fixture
def compare(run):
    return lambda *arguments: json.loads(run("compare", *arguments, "--json").out)


@pytest.fixture
def worse(data, tmp_path):
    """It misses what "because" starts, which is in four of a file's six documents."""
    folder = shutil.copytree(data, tmp_path / "worse", ignore=shutil.ignore_patterns("*_train.*"))
    for path in folder.glob("*/*"):
        text = re.sub(r"(?m)^(\d+\tbecause\t.*=)B-\w+", r"\1O", path.read_text())
        path.write_text(text.replace("\tcausal\n", "\tframe\n"))
    return folder


def trees(path, shapes):
    write([replace(tree_document(s), id=f"d{n}") for n, s in enumerate(shapes) if s], path)
    return path


def test_a_system_does_not_differ_from_itself(compare, data, worse):
    result = compare(data, worse, worse)
    assert len(result["files"]) == 12 and result["a"] < 1
    for entry in [result, *result["files"].values(), *result["means"]]:
        assert (entry["difference"], entry["interval"], entry["p_value"]) == (0, [0, 0], 1)


def test_the_figures_are_those_of_score(compare, data, worse):
    result, scores = compare(data, worse, data), score(data, worse)
    for name, entry in result["files"].items():
        assert entry["a"] == pytest.approx(scores["files"][name][entry["measure"]])
        assert entry["interval"][0] < entry["difference"] == 1 - entry["a"] < entry["interval"][1]
    for mean in result["means"]:
        (own,) = (group["macro"] for group in scores["means"] if group["files"] == mean["files"])
        assert mean["a"] == pytest.approx(own.get("f_score") or own["labels_accuracy"])
    # Each corpus and split has six documents, in three files. The toy corpora share theirs.
    assert result["documents"] == 12
    name = f"{TREES}/{TREES}_dev.tok"
    assert compare(data / name, worse / name, data / name) == result["files"][name]
    assert compare(data, data, worse)["difference"] == -result["difference"]


def test_the_seed_fixes_the_draws(compare, data, worse):
    first, again, other = (compare(data, worse, data, "--seed", seed) for seed in (0, 0, 1))
    assert first == again and first["interval"] != other["interval"]


def test_only_what_both_systems_have_is_compared(run, data, worse, tmp_path):
    part = shutil.copytree(worse / TREES, tmp_path / "part")
    out, err = run("compare", data, part, worse)
    assert f"only in {worse}: {CONNECTIVES}/" in err and CONNECTIVES not in out
    assert re.search(r"mean of all 6 +12 .* 0\.00 +\+0\.00 to \+0\.00 +1\.0000\n", out)
    assert "for the same file" in run("compare", data, part, worse / CONNECTIVES, status=1).err
    broken = save(part / f"{TREES}_dev.tok", word(1, "a", "Seg=O"))
    assert f"{broken}: Not aligned" in run("compare", data, worse, part, status=1).err


def test_too_few_documents_are_warned_of(run, tmp_path):
    gold, other = trees(tmp_path / "gold.jsonl", [GOLD]), trees(tmp_path / "a.jsonl", [WRONG])
    out, err = run("compare", gold, other, gold, "--task", "tree", "--json")
    assert "fewer than 6 documents" in err
    assert [json.loads(out)[key] for key in ("difference", "interval", "p_value")] == [
        1,
        [-1, 1],
        1,
    ]


@pytest.mark.parametrize(("task", "measure"), [("tree", "full"), ("links", "labelled")])
def test_whole_parses_are_compared_on_each_measure(run, compare, tmp_path, task, measure):
    gold = trees(tmp_path / "gold.jsonl", [GOLD] * 10)
    a = trees(tmp_path / "a.jsonl", [WRONG] * 8 + [GOLD] * 2)
    result, scores = compare(gold, a, gold, "--task", task), score(gold, a, task=task)
    assert {name: entry["a"] for name, entry in result["measures"].items()} == {
        name: scores[name] for name in scores["correct_count"]
    }
    assert result["difference"] == 1 - scores[measure]
    assert result["p_value"] == pytest.approx(2 / 2**8, abs=0.004)
    b = trees(tmp_path / "b.jsonl", [None] * 8 + [GOLD] * 2)
    out, err = run("compare", gold, a, b, "--task", task)
    assert "8 documents" in err and re.search(rf"{measure} +{task} +2 +100\.00 +100\.00", out)


def test_arguments_are_compared(compare, tmp_path):
    def file(name, sense):
        documents = stories(TREES)
        for document in documents:
            first, second = document.edus[:2]
            arguments = {"sense": sense, "arg1": (first,), "arg2": (second,)}
            document.connectives = [Connective(**vars(document.word_span(2, 3)), **arguments)]
        write(documents, tmp_path / name)
        return tmp_path / name

    gold = file("gold.jsonl", "Contingency.Cause.Reason")
    result = compare(gold, gold, file("b.jsonl", "Temporal"), "--task", "arguments")
    assert (result["difference"], result["measures"]["connective"]["difference"]) == (-1, 0)
    assert result["p_value"] == pytest.approx(2 / 2**6, abs=0.01)


def test_trees_are_compared_on_the_same_classes(run, tmp_path):
    gold = trees(tmp_path / "gold.jsonl", [GOLD] * 6)
    fine = save(tmp_path / "a.jsonl", gold.read_text().replace("-background", "-circumstance"))
    coarse = re.sub(r'"fine_label": "[^"]*"', '"fine_label": null', fine.read_text())
    arguments = gold, fine, save(tmp_path / "b.jsonl", coarse), "--task", "tree", "--json"
    out, err = run("compare", *arguments)
    assert "Only one system has GUM's classes" in err and json.loads(out)["classes"] == "disrpt"


def test_the_documents_counts_add_up_to_the_files(data, worse):
    for scores in score(data, worse, by_document=True)["files"].values():
        documents = scores.pop("by_document")
        assert [entry["id"][-1] for entry in documents] == [*"012345"]
        for key in (key for key in scores if key.endswith("_count")):
            assert sum(entry[key] for entry in documents) == scores[key]
    gold, predicted = (folder / TREES / f"{TREES}_dev.tok" for folder in (data, worse))
    found = score(gold, predicted, by_document=True)["by_document"]
    assert [entry["recall"] for entry in found] == [0.5, 1, 0.75, 1, 0.75, 1]


def test_a_stray_tag_counts_by_document_as_in_the_whole(tmp_path):
    def file(name, *documents):
        labels = {"B": "Conn=B-conn", "I": "Conn=I-conn", "O": "Conn=O"}
        lines = (
            f"# newdoc id = {n}\n" + "".join(word(i, "w", labels[t]) for i, t in enumerate(tags, 1))
            for n, tags in enumerate(documents)
        )
        return save(tmp_path / name, "\n".join(lines))

    scores = score(file("g.tok", "OIO", "BOB"), file("p.tok", "OOO", "BOB"), by_document=True)
    assert [entry["correct_count"] for entry in scores["by_document"]] == [0, 1]
    assert scores["correct_count"] == 1


def test_sentences_by_document_and_names_that_look_like_numbers(run, tmp_path):
    gold = [story("0012", CLAUSES[:2]), story("1e3", CLAUSES[2:4])]
    write(gold, tmp_path / "gold.jsonl")
    write([gold[0], replace(gold[1], sentences=[(0, len(gold[1].text))])], tmp_path / "a.jsonl")
    files = tmp_path / "gold.jsonl", tmp_path / "a.jsonl"
    out = run("score", *files, "--task", "sentences", "--by-document").out
    assert re.search(r"\n0012 +2 +2 +100\.00 .*\n1e3 +2 +1 ", out)


def test_tables_keep_any_label_as_text(run, tmp_path):
    label = r"[a]|*b_* <i> & 5% \x {$#~^}"
    path = save(tmp_path / "a.rels", HEADER + row("d", "1", "2", "x", "y", label=label))
    markdown = run("score", path, path, "--format", "markdown").out
    parts = [part.children for part in MarkdownIt("js-default", {"html": True}).parse(markdown)]
    assert [("text", label)] in [[(x.type, x.content) for x in part] for part in parts if part]
    latex = run("score", path, path, "--format", "latex").out
    assert (
        r" {[}a{]}\textbar{}{*}b\_{*} \textless{}i\textgreater{} \& 5\% \textbackslash{}x "
        r"\{\$\#\textasciitilde{}\textasciicircum{}\} &"
    ) in latex
    assert r"95\% interval" in run("compare", path, path, path, "--format", "latex").out


def test_published_scores_stand_beside_test_files_with_what_differs(run, tmp_path, monkeypatch):
    gold = tmp_path / "gold"
    for name in ("spa.rst.sctb_test", "zho.rst.sctb_test", "spa.rst.sctb_dev"):
        write([story(str(n), CLAUSES) for n in range(14)], gold / f"{name}.conllu")  # 168 units
    write(stories(TREES), gold / "nld.rst.nldt_test.tok")
    for command in (["score", gold, gold], ["compare", gold, gold, gold]):
        out = run(*command, "--published").out
        assert re.search(r"spa.rst.sctb_test.conllu .* 86\.80 +85\.02\n", out)
        assert re.search(r"mean of 2 test .conllu .* 80\.02 +76\.79\n", out)
        assert re.search(r"nldt_test.tok .* 97\.04 +24 gold items, not 338\n", out)
        assert re.search(r"sctb_dev.conllu .*00\n", out) and "HITS at DISRPT 2025" in out
        assert "HITS" not in run(*command).out
    assert "No scores are" in run("score", *[gold / f"{name}.conllu"] * 2, "--published").out
    path = gold / "spa.rst.sctb_test.conllu"
    digest = sha256(path.read_bytes()).hexdigest()
    monkeypatch.setitem(published._rows()[2025, "spa.rst.sctb", "conllu"], "sample", digest[:10])
    scores = json.loads(run("score", path, path, "--published", "--no-boundary-edu", "--json").out)
    differences = ["sample data", "84 gold items, not 168", "no sentence starts"]
    assert scores["published"]["differences"] == differences


def test_a_file_of_2023_gets_the_scores_of_2023(run, tmp_path):
    text = f"# newdoc_id = a\n{word(1, '___', 'BeginSeg=Yes')}"
    path = save(tmp_path / "spa.rst.sctb_test.tok", text)
    assert json.loads(run("score", path, path, "--published", "--json").out)["published"] == {
        "scores": {"DisCut 2023": 0.8421},
        "differences": ["1 gold items, not 168", "masked text"],
    }


@pytest.mark.parametrize(
    ("system", "kind", "task", "mean"),
    [
        ("HITS 2025", "conllu", "segmentation", 90.09),
        ("HITS 2025", "conllu", "connectives", 81.00),
        ("DisCut 2023", "tok", "segmentation", 91.43),
        ("HITS 2023", "rels", "relations", 62.36),
    ],
)
def test_the_stored_scores_give_the_papers_means(system, kind, task, mean):
    edition = int(system[-4:])
    names = [corpus.name for corpus in list_corpora(edition) if task in corpus.tasks]
    scores = [published.published_scores(name, kind, edition)[system] for name in names]
    assert 100 * sum(scores) / len(scores) == pytest.approx(mean, abs=0.01)

"""The manual's examples run, and show what they really give."""

import ast
import copy
import doctest
import json
import re
import runpy
import shlex
import shutil
from functools import cache
from importlib import import_module
from pathlib import Path

import pytest
from datasets import Dataset
from prose_samples import save_guide_files
from samples import CONNECTIVES, ROOT, TREES, stories
from tiny import QUIET, save_backbone

import hf_disrpt
from hf_disrpt.cli.main import build_parser, main
from hf_disrpt.core.labels import RELATION_LABELS
from hf_disrpt.hub.cards import known_corpus
from hf_disrpt.models import bundled

README, WALKTHROUGH = ROOT / "README.md", ROOT / "docs/walkthrough.md"
PAGES = [README, *sorted(ROOT.glob("docs/*.md")), *sorted(ROOT.glob("model_cards/*"))]
PAGES += sorted(ROOT.glob("examples/*/README.md"))
GUIDES = [
    ROOT / f"docs/{name}.md" for name in ("documents", "tables", "chunks", "summaries", "view")
]


def blocks(page, language=r"\w+"):
    """The language and the text of each code block, in order."""
    return re.findall(rf"^```({language})\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def split_commands(block):
    parts = re.split(r"\n|&&| \| ", block.replace("\\\n", " "))
    return [words for part in parts if (words := shlex.split(part, comments=True))]


def commands(page):
    return [words for _, block in blocks(page, "bash") for words in split_commands(block)]


def anchors(page):
    titles = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_commands_are_valid_and_links_lead_somewhere(page):
    for words in commands(page):
        if words[:1] == ["hf-disrpt"]:
            build_parser().parse_args(words[1:])
        files = [word for word in words if word.startswith(("examples/", "benchmarks/"))]
        assert [file for file in files if not (ROOT / file).exists()] == []
    for file, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists() and (not anchor or anchor in anchors(target)), (file, anchor)


def test_the_tables_of_scores_are_those_of_the_results_file():
    pages = runpy.run_path(str(ROOT / "benchmarks/results.py"))["pages"]()
    recorded = json.loads((ROOT / "benchmarks/results.json").read_bytes())
    recorded["README"] = ["headline"]
    assert {page.stem for page in pages} == recorded.keys()
    for page, text in pages.items():
        assert page.read_text("utf-8") == text
        assert set(re.findall("<!-- results: (.+) -->", text)) == {*recorded[page.stem]}


def licence_cells(page, heading):
    """By corpus, the column with that heading."""
    table = re.search(rf"^\|.*\| {heading} \|.*\n(\|.*\n)+", page.read_text("utf-8"), re.M)[0]
    header, _, *rows = (list(map(str.strip, line.split("|")[1:])) for line in table.splitlines())
    return {re.search(r"[\w.]+", row[0])[0]: row[header.index(heading)] for row in rows}


def test_the_cards_and_the_manual_give_the_licences_of_the_registry():
    manual = licence_cells(ROOT / "docs/treebanks.md", "Licence")
    for corpus in hf_disrpt.list_corpora(treebanks=True):
        assert manual[corpus.name].startswith(corpus.licence), corpus.name
    for model in ("mini", "base", "disrpt-conn"):
        card = licence_cells(ROOT / f"model_cards/{model}.md", "Stated licence")
        corpora = [name for name in card if name.count(".") == 2 and name != "eng.pdtb.gdtb"]
        assert corpora and [card[n] for n in corpora] == [known_corpus(n).licence for n in corpora]
    assert manual["ces.rst.crdt"] in known_corpus("ces.rst.crdt").licence


def test_the_readme_links_to_every_page():
    linked = set(re.findall(r"\]\(docs/(\w+\.md)", README.read_text("utf-8")))
    assert linked == {page.name for page in ROOT.glob("docs/*.md")}


def test_every_label_is_defined():
    rows = re.findall(r"^\| `([a-z-]+)` \|", (ROOT / "docs/concepts.md").read_text("utf-8"), re.M)
    assert {*RELATION_LABELS, "same-unit"} <= set(rows)


@pytest.fixture(scope="module")
def bundles_loaded_once():
    """Loading takes seconds. Each caller gets a copy, because some pages train their model."""
    load = cache(bundled.load_bundle)

    def copied(folder):
        model, processor = load(folder)
        return copy.deepcopy(model), copy.copy(processor)  # a tokenizer is slow to copy

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(bundled, "load_bundle", copied)
        yield
    load.cache_clear()


def copy_corpus(source, target):
    target.mkdir(parents=True)
    for file in source.iterdir():
        shutil.copy(file, target / file.name.replace(source.name, target.name))


def save_tiny_xlmr():
    """A folder of this name comes before the Hub."""
    save_backbone("FacebookAI/xlm-roberta-base", max_position_embeddings=514)


def run_python(block, names):
    """An expression whose comment is a literal must have that value."""
    for statement in ast.parse(block).body:
        comment = block.splitlines()[statement.end_lineno - 1].partition("  # ")[2]
        if isinstance(statement, ast.Expr) and re.match(r"['\[(]|[\d.]+$", comment):
            assert eval(ast.unparse(statement), names) == ast.literal_eval(comment)
        else:
            exec(ast.unparse(statement), names)


@pytest.fixture
def given(page, request, data, tmp_path, monkeypatch):
    """The files and names that a page takes for granted, at a small size."""
    monkeypatch.chdir(tmp_path)
    for corpus in (data / "eng.erst.gum", data / "nld.rst.nldt", tmp_path / "mine"):
        copy_corpus(data / TREES, corpus)
    shutil.copytree(data / "eng.erst.gum", tmp_path, dirs_exist_ok=True)
    monkeypatch.setenv("DISRPT_DATA", str(data))
    if page in GUIDES:
        save_guide_files()
    if page.stem == "training":
        save_tiny_xlmr()
    if page.stem == "data":
        main(["build-dataset", "--corpus", "eng.erst.gum", "-o", "disrpt2025"])
    if page.stem == "relations":
        from trl import SFTConfig

        rows = {"text": ["we left", "so"], "weight": [1.0, 2.0], "hard": [True, False]}
        args = SFTConfig(max_steps=1, bf16=False, save_strategy="no", **QUIET)
        model = request.getfixturevalue("language_models")["gpt2"]
        return {"model": model, "args": args, "rows": Dataset.from_dict(rows)}
    return {"gold": stories(TREES), "predicted": stories(TREES)}


@pytest.mark.bundled
@pytest.mark.usefixtures("bundles_loaded_once")
@pytest.mark.parametrize(
    "page", [p for p in PAGES if blocks(p, "python") and p != WALKTHROUGH], ids=lambda p: p.stem
)
def test_python_examples_run_and_give_what_their_comments_say(page, given):
    names = {"hf_disrpt": hf_disrpt, **given}
    for _, block in blocks(page, "python"):
        run_python(block, names)


@pytest.mark.bundled
@pytest.mark.usefixtures("bundles_loaded_once", "given")
@pytest.mark.parametrize("page", GUIDES, ids=lambda page: page.stem)
def test_the_commands_of_a_guide_run(page):
    for program, *arguments in commands(page):
        if program == "python":  # a benchmark, which needs the corpora
            continue
        assert program == "hf-disrpt" and main(arguments) == 0
        assert "-o" not in arguments or Path(arguments[arguments.index("-o") + 1]).stat().st_size


@pytest.mark.bundled
@pytest.mark.usefixtures("bundles_loaded_once")
def test_the_walkthrough_runs_from_the_corpora_to_a_score(data, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    copy_corpus(data / TREES, Path("sharedtask2025/data/eng.erst.gum"))
    copy_corpus(data / CONNECTIVES, Path("sharedtask2025/data/eng.pdtb.gum"))
    names = {}
    for language, block in blocks(WALKTHROUGH):
        if "from_backbones" in block:  # no sooner, since disrpt-conn needs the real one
            save_tiny_xlmr()
        if language == "python":
            run_python(block, names)
            continue
        for program, *arguments in split_commands(block):
            if program not in ("pip", "git"):  # the lines above stand in for these
                capsys.readouterr()
                assert program == "hf-disrpt" and main(arguments) == 0
    f1 = hf_disrpt.score(*arguments[1:3])["f_score"]
    assert f1 > 0 and f"{100 * f1:.2f}" in capsys.readouterr().out
    assert names["trainer"].state.global_step > 0
    shutil.rmtree("hits")  # over a gigabyte, and pytest keeps its last runs' folders


@pytest.mark.bundled
@pytest.mark.usefixtures("bundles_loaded_once")
def test_the_readme_shows_the_real_output(capsys):
    main(next(words[1:] for words in commands(README) if words[0] == "hf-disrpt"))
    # A score's last digit can differ between processors.
    shown, real = (
        re.sub(r"\d\)", "", x) for x in (blocks(README, "text")[0][1], capsys.readouterr().out)
    )
    assert shown == real


SOURCES = sorted((ROOT / "src").rglob("*.py"))


def test_every_public_docstring_starts_with_a_one_line_summary():
    kinds = ast.Module | ast.ClassDef | ast.FunctionDef
    wrong = [
        f"{path.name}: {getattr(node, 'name', 'the module')}"
        for path in SOURCES
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, kinds) and not getattr(node, "name", "").startswith("_")
        if any((ast.get_docstring(node) or "").splitlines()[1:2])
    ]
    assert wrong == []


@pytest.mark.bundled
@pytest.mark.usefixtures("bundles_loaded_once")
@pytest.mark.parametrize(
    "path",
    [p for p in SOURCES if ">>>" in p.read_text("utf-8")],
    ids=lambda p: "/".join(p.parts[-2:]),
)
def test_docstring_examples_run(path, data, backbones, language_models, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    copy_corpus(data / TREES, data / "eng.erst.gum")
    monkeypatch.setenv("DISRPT_DATA", str(data))
    save_tiny_xlmr()
    shutil.copytree(backbones["bert"], "google-bert/bert-base-multilingual-cased")
    shutil.copytree(backbones["mt5"], "google/flan-t5-small")
    shutil.copytree(language_models["gemma2"], "HuggingFaceTB/SmolLM2-135M-Instruct")
    name = ".".join(path.relative_to(ROOT / "src").with_suffix("").parts).removesuffix(".__init__")
    names = {name: getattr(hf_disrpt, name) for name in hf_disrpt.__all__}
    results = doctest.testmod(import_module(name), globs=names, verbose=False)
    assert results.attempted and not results.failed

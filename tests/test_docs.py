"""The manual's examples run, and show what they really give."""

import ast
import re
import shlex
import shutil
from pathlib import Path

import pytest
from datasets import Dataset
from samples import TREES, stories
from tiny import QUIET, save_backbone

import hf_disrpt
from hf_disrpt.cli.main import build_parser, main

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *sorted(ROOT.glob("model_cards/*"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def commands(page):
    text = "".join(blocks(page, "bash")).replace("\\\n", " ")
    return [shlex.split(part, comments=True) for part in re.split(r"\n|&&| \| ", text)]


def anchors(page):
    titles = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_commands_are_valid_and_links_lead_somewhere(page):
    for words in commands(page):
        if words[:1] == ["hf-disrpt"]:
            build_parser().parse_args(words[1:])
        files = [word for word in words if word.startswith(("examples/", "benchmarks/"))]
        assert [file for file in files if not (ROOT / file).exists()] == []
    for file, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists() and (not anchor or anchor in anchors(target)), (file, anchor)


@pytest.fixture
def given(request, data, language_models, tmp_path, monkeypatch):
    """The files and names that a page takes for granted, at a small size."""
    monkeypatch.chdir(tmp_path)
    for corpus in ("eng.erst.gum", "nld.rst.nldt", "mine"):
        for file in (data / TREES).iterdir():
            (data / corpus).mkdir(exist_ok=True)
            shutil.copy(file, data / corpus / file.name.replace(TREES, corpus))
    shutil.copytree(data / "eng.erst.gum", tmp_path, dirs_exist_ok=True)
    shutil.copytree(data / "mine", "mine")
    monkeypatch.setenv("DISRPT_DATA", str(data))
    page = request.node.callspec.params["page"].stem
    if page == "training":  # a folder of that name comes before the Hub
        save_backbone("FacebookAI/xlm-roberta-base", max_position_embeddings=258)
    if page == "data":
        main(["build-dataset", "--corpus", "eng.erst.gum", "-o", "disrpt2025"])
    if page == "publishing":
        main(["export", "disrpt-conn", "-o", "hits"])
    if page == "relations":
        from trl import SFTConfig

        rows = {"text": ["we left", "so"], "weight": [1.0, 2.0], "hard": [True, False]}
        args = SFTConfig(max_steps=1, bf16=False, save_strategy="no", **QUIET)
        return {"model": language_models["gpt2"], "args": args, "rows": Dataset.from_dict(rows)}
    return {"gold": stories(TREES), "predicted": stories(TREES)}


@pytest.mark.bundled
@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "python")], ids=lambda p: p.stem)
def test_python_examples_run_and_give_what_their_comments_say(page, given):
    names = {"hf_disrpt": hf_disrpt, **given}
    for block in blocks(page, "python"):
        for statement in ast.parse(block).body:
            comment = block.splitlines()[statement.end_lineno - 1].partition("  # ")[2]
            if isinstance(statement, ast.Expr) and re.match(r"['\[(]|[\d.]+$", comment):
                assert eval(ast.unparse(statement), names) == ast.literal_eval(comment)
            else:
                exec(ast.unparse(statement), names)


@pytest.mark.bundled
def test_the_readme_shows_the_real_output(capsys):
    main(next(words[1:] for words in commands(PAGES[0]) if words[:1] == ["hf-disrpt"]))
    # A score's last digit can differ between processors.
    shown, real = (
        re.sub(r"\d\)", "", x) for x in (blocks(PAGES[0], "text")[0], capsys.readouterr().out)
    )
    assert shown == real

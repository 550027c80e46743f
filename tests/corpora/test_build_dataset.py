import runpy
import subprocess
import sys
from pathlib import Path

import pytest
from datasets import get_dataset_config_names, load_dataset
from samples import CONNECTIVES, ROOT, TREES, save

from hf_disrpt import list_corpora, load_corpus
from hf_disrpt.cli.main import main

SCRIPTS = ROOT / "dataset_scripts"


@pytest.fixture
def build(data, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *options: main(["build-dataset", "--data", str(data), *options])


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def test_all_39_corpora_build_and_load_without_the_package(data, tmp_path, monkeypatch, capsys):
    expected = {"eng.rst.gum", "eng.rst.gum.tok", "eng.rst.gum.rels"}
    for corpus in list_corpora():
        toy = TREES if "segmentation" in corpus.tasks else CONNECTIVES
        for kind in ["conllu", "tok", *(["rels"] if "relations" in corpus.tasks else [])]:
            expected.add(f"{corpus.name}.{kind}".removesuffix(".conllu"))
            for split in corpus.splits:
                text = (data / toy / f"{toy}_{split}.{kind}").read_text()
                save(tmp_path / "clone/data" / corpus.name / f"{corpus.name}_{split}.{kind}", text)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HF_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setattr(sys, "argv", ["build", "--data", "clone"])
    with pytest.raises(SystemExit, match="0"):
        runpy.run_path(SCRIPTS / "build_disrpt2025.py", run_name="__main__")
    assert "warning" not in capsys.readouterr().err
    assert set(get_dataset_config_names("disrpt2025")) == expected and len(expected) == 119
    card = Path("disrpt2025/README.md").read_text(encoding="utf-8")
    assert all(f"| {corpus.credit} | {corpus.licence} |" in card for corpus in list_corpora())
    # After a stream, pyarrow's threads can abort Python as it cleans up, so it exits without that.
    code = (
        "import os, sys; from datasets import load_dataset as load;"
        "print(load('disrpt2025', 'eng.rst.gum').num_rows,"
        "list(load('disrpt2025', 'eng.erst.gentle.tok')),"
        "list(load('disrpt2025', 'eng.erst.gum.rels', streaming=True)['dev'])[0]['label'],"
        "'hf_disrpt' in sys.modules, flush=True); os._exit(0)"
    )
    out = subprocess.run(
        [sys.executable, "-c", code], check=True, capture_output=True, text=True
    ).stdout
    assert out.strip() == "{'train': 12, 'dev': 12, 'test': 12} ['test'] 2 False"


@pytest.mark.parametrize("config", [TREES, f"{CONNECTIVES}.tok", f"{TREES}.rels"])
def test_the_built_rows_are_those_of_load_corpus(build, data, config):
    assert build() == 0
    built, direct = (
        load_dataset("disrpt2025", config, split="dev"),
        load_corpus(config, data=data)["dev"],
    )
    assert (built.features, built.to_list()) == (direct.features, direct.to_list())


def test_a_new_build_gives_new_rows_and_removes_only_its_old_files(build, data):
    build()
    assert load_dataset("disrpt2025", TREES)["dev"][0]["words"][0] == "we"
    count = len(contents("disrpt2025"))
    notes = save(Path("disrpt2025/data/notes.txt"), "mine")
    path = data / TREES / f"{TREES}_dev.conllu"
    path.write_text(path.read_text().replace("\twe\t", "\tWE\t"))
    build()
    assert load_dataset("disrpt2025", TREES)["dev"][0]["words"][0] == "WE"
    assert notes.exists() and len(contents("disrpt2025")) == count + 1


def test_a_failed_build_leaves_the_earlier_one_whole(build, data, capsys):
    build()
    before = contents("disrpt2025")
    for corpus, text in ((CONNECTIVES, "1" + "\tx" * 8 + "\tConn=O\n"), (TREES, "broken\n")):
        save(data / corpus / f"{corpus}_test.tok", text)
    assert build() == 1
    assert f"{TREES}_test.tok, line 1: expected 10" in capsys.readouterr().err
    assert contents("disrpt2025") == before


def test_a_broken_file_of_a_known_corpus_gives_its_line(tmp_path):
    save(tmp_path / "nld.rst.nldt/nld.rst.nldt_dev.tok", "broken\n")
    with pytest.raises(ValueError, match=r"nldt_dev\.tok, line 1: expected 10"):
        load_corpus("nld.rst.nldt", kind="tok", data=tmp_path)


def test_another_folder_with_a_readme_is_refused(build, capsys):
    readme = save(Path("project/README.md"), "# Mine")
    assert build("-o", "project") == 1
    assert "not from an earlier build" in capsys.readouterr().err and readme.read_text() == "# Mine"

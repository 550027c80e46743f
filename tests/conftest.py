"""What tests share. Only the fixtures that need torch import it."""

import gc
import os
import shutil
import sys
from pathlib import Path

import pytest
from hypothesis import settings
from mock_teacher import MockTeacher
from samples import ROOT, write_corpora

import hf_disrpt
from hf_disrpt.cli.main import main

if "PYTEST_XDIST_WORKER" in os.environ:  # threads that compete for a core are far slower than one
    os.environ["OMP_NUM_THREADS"] = "1"

ARCHIVE = os.environ.get("DISRPT_DATA")

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")


def pytest_collection_finish():
    gc.freeze()  # or each collection of garbage would walk all that torch and transformers import
    gc.set_threshold(50_000)  # the corpora make millions of small objects


@pytest.fixture(scope="session")
def backbone(tmp_path_factory):
    from tiny import save_backbone

    return save_backbone(tmp_path_factory.mktemp("backbone"))


@pytest.fixture(scope="session")
def backbones(tmp_path_factory):
    from tiny import TRIO, save_backbone

    names = [*TRIO, "mt5", "bert"]
    return {name: save_backbone(tmp_path_factory.mktemp(name), name) for name in names}


@pytest.fixture(scope="session")
def language_models(tmp_path_factory):
    from tiny import save_language_model

    names = ["gemma2", "gpt2", "t5"]
    return {name: save_language_model(tmp_path_factory.mktemp(name), name) for name in names}


@pytest.fixture(scope="session")
def model_folder(backbone, tmp_path_factory):
    from tiny import build_parser

    folder = tmp_path_factory.mktemp("parser")
    for part in build_parser(backbone):
        part.save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def parse(model_folder):
    return hf_disrpt.pipeline(model=model_folder, device="cpu")


@pytest.fixture(scope="session")
def whole_folder(tmp_path_factory):
    """A tiny random parser with every head, which runs without torch as the default one does."""
    return shutil.copytree(ROOT / "tests/stored/exported", tmp_path_factory.mktemp("x") / "whole")


@pytest.fixture(autouse=True)
def graphs_only_where_asked(request, monkeypatch):
    """Exporting takes longer than most trainings here."""
    if "torch" in sys.modules and not request.node.get_closest_marker("graphs"):
        monkeypatch.setattr("hf_disrpt.hub.graphs.can_export", lambda model: False)


@pytest.fixture(autouse=True)
def private_caches(tmp_path, monkeypatch):
    import datasets

    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "cache")
    monkeypatch.setattr(datasets.config, "DOWNLOADED_DATASETS_PATH", tmp_path / "cache/downloads")
    monkeypatch.setattr(datasets.config, "HF_UPDATE_DOWNLOAD_COUNTS", False)
    monkeypatch.delenv("DISRPT_DATA", raising=False)
    monkeypatch.setenv("DISRPT_URL", (tmp_path / "nowhere").as_uri())  # never GitHub


@pytest.fixture
def run(capsys, whole_folder):
    def call(command, *arguments, status=0):
        takes_model = command in ("parse", "predict", "chunk", "summarize")
        model = ["--model", whole_folder] if takes_model else []
        assert main([command, *map(str, [*model, *arguments])]) == status
        return capsys.readouterr()

    return call


@pytest.fixture
def server():
    teacher = MockTeacher()
    yield teacher
    teacher.shutdown()
    teacher.server_close()


@pytest.fixture
def data(tmp_path):
    return write_corpora(tmp_path / "data")


@pytest.fixture(scope="session")
def archive():
    if not ARCHIVE:
        pytest.skip("DISRPT_DATA does not name a folder of DISRPT editions")
    return Path(ARCHIVE)


@pytest.fixture(scope="session")
def treebank_folder():
    if "DISRPT_TREEBANKS" not in os.environ:
        pytest.skip("DISRPT_TREEBANKS does not name a folder of treebanks")
    return Path(os.environ["DISRPT_TREEBANKS"])


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not shutil.which("chromium"):
        pytest.skip("chromium is not installed")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def page(browser):
    page, problems = browser.new_page(offline=True), []
    page.on("pageerror", lambda error: problems.append(error))
    page.on("request", lambda request: problems.append(request))
    yield page
    page.close()
    assert problems == []

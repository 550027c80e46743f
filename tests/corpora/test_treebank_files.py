"""Checks on the real treebanks, which are not part of the project."""

from pathlib import Path

import pytest
from samples import ROOT

from hf_disrpt import read, score, write
from hf_disrpt.formats.kinds import TREE_FORMATS, input_format

pytestmark = [pytest.mark.archive, pytest.mark.filterwarnings("ignore::UserWarning")]


@pytest.fixture(scope="module")
def files(treebank_folder):
    """The document of each RST and pipe file, or None if it is refused."""
    found = {}
    for path in sorted(filter(Path.is_file, treebank_folder.rglob("*"))):
        if input_format(path) in (*TREE_FORMATS, "pipe"):
            try:
                (found[path],) = read(path)
            except ValueError:
                found[path] = None
    return found


def gum(files, suffix):
    return [document for path, document in files.items() if path.suffix == suffix]


def test_every_file_reads_or_is_listed_in_the_manual(files):
    refused = {path.name.partition("_rst")[0] for path, document in files.items() if not document}
    manual = (ROOT / "docs/treebanks.md").read_text("utf-8")
    assert len(files) == 4915 and refused == {"UNSC_2014_SPV.7138_spch007"}
    assert all(name in manual for name in refused)


@pytest.mark.parametrize("suffix", [".dis", ".rsd"])
def test_gums_formats_hold_the_same_trees(files, suffix):
    scores = score(gum(files, ".rs4"), gum(files, suffix), task="tree")
    assert (scores["documents"], scores["full"]) == (237, 1)


@pytest.mark.parametrize("suffix", [".rs4", ".dis", ".rsd"])
def test_gum_survives_a_round_trip(files, tmp_path, suffix):
    for path, document in [item for item in files.items() if item[0].suffix == suffix][::4]:
        write(document, tmp_path / path.name)
        assert read(tmp_path / path.name) == [document]
        before, after = (file.read_text("utf-8") for file in (path, tmp_path / path.name))
        for tag in ("<secedge ", "<signal "):
            assert after.count(tag) == before.count(tag)

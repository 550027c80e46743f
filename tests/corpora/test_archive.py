"""Checks on real data, which is not part of the project."""

import json
import os
from itertools import groupby
from pathlib import Path

import pytest

from hf_disrpt import load_corpus, read, read_corpus, render, score
from hf_disrpt.metrics.documents import attachment_scores

pytestmark = [pytest.mark.archive, pytest.mark.filterwarnings("ignore::UserWarning")]


@pytest.mark.parametrize("kind", ["tok", "conllu", "rels"])
def test_every_file_comes_back_byte_for_byte(archive, kind):
    paths = sorted(archive.rglob(f"*.{kind}"))
    assert paths
    assert [p.name for p in paths if render(read(p), format=kind).encode() != p.read_bytes()] == []


def predicted_file(gold, labels, path):
    """The gold file with other labels, made without our writer."""
    lines, labels = [], iter(labels)
    for number, line in enumerate(gold.read_bytes().decode().replace("\r", "").split("\n")):
        first = line.split("\t")[0]
        if line and (number > 0 if gold.suffix == ".rels" else first.isdecimal()):
            line = line.rpartition("\t")[0] + "\t" + next(labels)
        lines.append(line)
    path.write_bytes("\n".join(lines).encode())
    return path


def flat(scores, prefix=""):
    for key, value in scores.items():
        yield from (
            flat(value, f"{prefix}{key}/") if isinstance(value, dict) else [(prefix + key, value)]
        )


def test_the_official_scorer_agrees(archive, tmp_path):
    if "DISRPT_SCORER_CASES" not in os.environ:
        pytest.skip("DISRPT_SCORER_CASES does not name a file of the official scorer's results")
    cases = Path(os.environ["DISRPT_SCORER_CASES"]).read_bytes().splitlines()
    assert cases
    for case in map(json.loads, cases):
        gold, labels = archive / case["gold"].removeprefix("disrpt/"), case["predicted"]
        if case["task"] == "segmentation":
            labels = ["Seg=B-seg" if tag == "B" else "Seg=O" for tag in labels]
        elif case["task"] == "connectives":
            labels = ["Conn=O" if tag == "O" else f"Conn={tag}-conn" for tag in labels]
        predicted = predicted_file(gold, labels, tmp_path / "predicted")
        found = dict(flat(score(gold, predicted, no_boundary_edu=case.get("no_boundary_edu"))))
        expected = dict(flat(case["expected"]))
        assert {key: found[key] for key in expected} == pytest.approx(expected), case["gold"]


def test_gum_has_the_known_number_of_attachments(archive):
    documents = [doc for doc in read_corpus("eng.erst.gum", "dev", data=archive) if not doc.masked]
    scores = attachment_scores(documents, documents)
    assert (scores["count"], round(100 * scores["baseline"], 1)) == (3399, 42.1)


def test_gum_has_its_published_size(archive):
    sentences = load_corpus("eng.rst.gum", data=archive).num_rows
    assert sentences == {"train": 10910, "dev": 1679, "test": 1569}
    assert sum(load_corpus("eng.erst.gum", kind="rels", data=archive).num_rows.values()) == 30747


@pytest.mark.parametrize("edition", [2023, 2025])
def test_no_relation_row_is_lost_or_reordered(archive, edition):
    paths = sorted((archive / str(edition)).rglob("*.rels"))
    assert paths
    for folder, group in groupby(paths, key=lambda path: path.parent):
        dataset = load_corpus(folder.name, kind="rels", edition=edition, data=archive)
        for path in group:
            lines = [line.split("\t") for line in path.read_text("utf-8").split("\n")[1:] if line]
            rows = dataset[path.stem.split("_")[1]]
            keys = ("doc_id", "unit1_toks", "unit2_toks", "unit1_txt", "file_label")
            found = list(zip(*(rows[key][:] for key in keys), strict=True))
            assert found == [(*cells[:4], cells[-1]) for cells in lines], path.name

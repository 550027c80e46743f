"""Checks on real data, which is not part of the project."""

import json
import os
from pathlib import Path

import pytest

from hf_disrpt import read, read_corpus, render, score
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
    documents = [doc for doc in read_corpus("eng.erst.gum", "test", data=archive) if not doc.masked]
    scores = attachment_scores(documents, documents)
    assert (scores["count"], round(100 * scores["baseline"], 1)) == (3286, 38.8)

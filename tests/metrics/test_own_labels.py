"""Gold that has a corpus's own labels, as in 2023, against predictions that may have the 17."""

import json

import pytest
from samples import HEADER, row, save

from hf_disrpt import score

pytestmark = pytest.mark.filterwarnings("ignore:.*(mapped [0-9]|own are mapped|inventory lacks)")

OWN = ["cause", "background", "evidence"]


def rels(path, labels):
    rows = (
        row(f"d{n}", "1-2", "3-4", "we left", "it rained", label=label, orig=own)
        for n, (label, own) in enumerate(zip(labels * 2, OWN * 2, strict=True))
    )
    return save(path, HEADER + "".join(rows))


@pytest.fixture
def gold(tmp_path):
    return rels(tmp_path / "gold.rels", OWN)


def test_golds_finer_column_does_not_mend_a_wrong_label(gold, tmp_path):
    wrong = rels(tmp_path / "a.rels", ["cause", "evidence", "nonsense"])
    assert score(gold, wrong, unified_labels=True)["labels_accuracy"] == pytest.approx(1 / 3)
    assert score(gold, gold, unified_labels=True)["labels_accuracy"] == 1


def test_a_row_without_a_prediction_costs_only_itself(gold, tmp_path):
    partial = rels(tmp_path / "a.rels", ["causal", "frame", "_"])
    assert score(gold, partial)["labels_accuracy"] == pytest.approx(2 / 3)


def test_two_systems_are_compared_on_one_inventory(run, gold, tmp_path):
    own = rels(tmp_path / "a.rels", ["result", "background", "evidence"])
    unified = rels(tmp_path / "b.rels", ["causal", "frame", "explanation"])
    out, err = run("compare", gold, own, unified, "--json")
    assert "Only one system has the 17" in err and json.loads(out)["difference"] == 0


def test_only_the_files_that_need_it_are_mapped(run, tmp_path):
    second = {"gold": OWN, "a": OWN, "b": ["causal", "frame", "explanation"]}
    for name, labels in second.items():
        rels(tmp_path / name / "one.rels", ["result", *OWN[1:]] if name == "b" else OWN)
        rels(tmp_path / name / "two.rels", labels)
    files = json.loads(run("compare", *(tmp_path / name for name in second), "--json").out)["files"]
    assert files["one.rels"]["difference"] < 0 and files["two.rels"]["difference"] == 0

"""Print the dev accuracy of RECL's second stage with each of its parts on and off, as Markdown.

    python benchmarks/recl.py runs/recl data=disrpt

Every variant goes on from one first stage, for the same number of steps, with each of three seeds.
Finished runs in the folder are not repeated.
"""

import argparse
from pathlib import Path
from statistics import fmean, stdev

from tables import print_table
from transformers import AutoProcessor

from hf_disrpt.training import recl
from hf_disrpt.training.recl.recipe import read_rows
from hf_disrpt.training.recl.results import RATIONALES_FILE, stored_predictions, stored_rationales

RECIPE = Path(__file__).parent.parent / "examples/recipes/recl-small.yaml"

VARIANTS = {
    "plain": ["rationale=none", "curriculum={hard_weight: 1.0}"],
    "weights": ["rationale=none", "curriculum={hard_weight: 1.5}"],
    "full": ["rationale=target", "curriculum={hard_weight: 1.5, rationale_weight: 0.05}"],
    "diluted": ["rationale=target", "curriculum={hard_weight: 1.5, rationale_weight: null}"],
}


def right_rows(run, stage):
    predicted = stored_predictions(run, stage, "dev")
    return {row.key for row in read_rows(run.recipe, "dev") if predicted[row.key] == row.label}


def print_rationales(run):
    """How often they name the answer, and how much of the loss they would take."""
    usable = [record for record in stored_rationales(run).values() if record["status"] == "ok"]
    processor = AutoProcessor.from_pretrained(recl.merge_adapter(run))
    reasons = sum(len(processor.reply_ids(record["rationale"])) for record in usable)
    answers = sum(len(processor.reply_ids(row.label)) for row in run.rows)
    naming = fmean(record["label"] in record["rationale"].lower() for record in usable)
    print(f"{len(usable)} rationales are usable, and {naming:.0%} of those name their label.")
    print(f"They have {reasons / (reasons + answers):.0%} of the tokens that carry a loss.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("overrides", nargs="*", metavar="key=value")
    parser.add_argument("--variants", nargs="+", choices=VARIANTS, default=[*VARIANTS])
    parser.add_argument("--seeds", nargs="+", type=int, default=[1, 2, 3])
    options = parser.parse_args()

    def read(name, changes=()):
        output = f"output_dir={options.folder / name}"
        return recl.read_run(RECIPE, [*changes, *options.overrides, output])

    first = read("first")
    recl.train_stage1(first)
    hard = recl.mine(first)
    recl.evaluate(first, "stage1")
    before, rows = right_rows(first, "stage1"), []
    for name in options.variants:
        scores, lost = [], []
        for seed in options.seeds:
            run = read(f"{name}-{seed}", [*VARIANTS[name], f"stage2.seed={seed}"])
            if run.method.rationale != "none":
                recl.write_rationales(first)
            if not run.folder.is_dir():
                run.folder.mkdir()
                for shared in ("stage1", RATIONALES_FILE):
                    (run.folder / shared).symlink_to(Path("../first", shared))
            recl.train_stage2(run)
            scores.append(100 * recl.evaluate(run, "stage2")["mean"])
            lost.append(100 * len(before - right_rows(run, "stage2")) / len(before))
        spread = stdev(scores) if scores[1:] else None
        rows.append([name, *scores, fmean(scores), spread, fmean(lost)])
    start = 100 * recl.evaluate(first, "stage1")["mean"]
    title = f"Dev accuracy, from {start:.1f} with {len(hard)} of {len(first.rows)} rows hard"
    header = ["stage 2", *(f"seed {n}" for n in options.seeds), "mean", "SD", "% forgotten"]
    print_table(title, header, rows, ".1f")
    if (first.folder / RATIONALES_FILE).is_file():
        print_rationales(first)


if __name__ == "__main__":
    main()

"""Print the dev accuracy of RECL's second stage with each of its parts on and off, as Markdown.

    python benchmarks/recl.py runs/recl data=disrpt

Every variant goes on from one first stage, for the same number of steps, with each of three seeds.
Finished runs in the folder are not repeated.
"""

import argparse
from pathlib import Path
from statistics import fmean, stdev

from tables import print_table

from hf_disrpt.training import recl
from hf_disrpt.training.recl.results import RATIONALES_FILE

RECIPE = Path(__file__).parent.parent / "examples/recipes/recl-small.yaml"

VARIANTS = {
    "plain": ["rationale=none", "curriculum={hard_weight: 1.0}"],
    "weights": ["rationale=none", "curriculum={hard_weight: 1.5}"],
    "full": ["rationale=target", "curriculum={hard_weight: 1.5, rationale_weight: 0.05}"],
    "diluted": ["rationale=target", "curriculum={hard_weight: 1.5, rationale_weight: null}"],
}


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
    start = 100 * recl.evaluate(first, "stage1")["mean"]
    rows = []
    for name in options.variants:
        scores = []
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
        rows.append([name, *scores, fmean(scores), stdev(scores) if scores[1:] else None])
    title = f"Dev accuracy, from {start:.2f} with {len(hard)} of {len(first.rows)} rows hard"
    print_table(title, ["stage 2", *(f"seed {n}" for n in options.seeds), "mean", "SD"], rows)


if __name__ == "__main__":
    main()

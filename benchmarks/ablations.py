"""Print dev scores with each technique of the HITS 2025 taggers on and off, as Markdown.

    python benchmarks/ablations.py connectives runs/ablations data=disrpt

Finished runs in the folder are not repeated.
"""

import argparse
from pathlib import Path

from tabulate import tabulate

from hf_disrpt import FusedEncoderCRFForConnectives, MT5ForDiscourseSegmentation
from hf_disrpt.inference.folders import SCORES_FILE
from hf_disrpt.storage.files import read_record
from hf_disrpt.training.recipes import read_recipe
from hf_disrpt.training.runs import run_jobs

RECIPES = Path(__file__).parent.parent / "examples/recipes"
LAST_STEP_ONLY = ["eval_strategy=no", "save_strategy=no", "load_best_model_at_end=false"]
STUDIES = {
    "segmenter": (
        MT5ForDiscourseSegmentation,
        ["corpora={eng.dep.scidtb: 1}", "num_train_epochs=1"],
        {
            "neither": ["model.class_weights=false", "fgm_epsilon=0"],
            "class-weights": ["model.class_weights=true", "fgm_epsilon=0"],
            "fgm": ["model.class_weights=false", "fgm_epsilon=0.5"],
            "both": ["model.class_weights=true", "fgm_epsilon=0.5"],
        },
    ),
    "connectives": (
        FusedEncoderCRFForConnectives,
        [
            "corpora={ita.pdtb.luna: 1}",
            "num_train_epochs=2",
            "frozen_layers=0",
            "per_device_train_batch_size=2",
            "learning_rate=5e-4",
            "head_learning_rate=3e-4",
        ],
        {
            "attention": ["model.fusion=attention", "model.use_crf=true"],
            "concat": ["model.fusion=concat", "model.use_crf=true"],
            "weighted": ["model.fusion=weighted", "model.use_crf=true"],
            "concat-no-crf": ["model.fusion=concat", "model.use_crf=false"],
        },
    ),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", choices=STUDIES)
    parser.add_argument("folder", type=Path)
    parser.add_argument("overrides", nargs="*", metavar="key=value")
    options = parser.parse_args()

    model_class, shared, variants = STUDIES[options.study]
    rows = []
    for name, changes in variants.items():
        output = options.folder / options.study / name
        scores = output / "final" / SCORES_FILE
        overrides = [*LAST_STEP_ONLY, *shared, *changes, *options.overrides]
        recipe = RECIPES / f"{options.study}-small.yaml"
        run_jobs(model_class, read_recipe(recipe, [*overrides, f"output_dir={output}"]))
        rows.append([name, 100 * read_record(scores)["eval_score"]])
    print(tabulate(rows, ["setting", "dev F1"], "github", floatfmt=".2f"))


if __name__ == "__main__":
    main()

"""Step 6: score each trained stage with the plain prompt, on dev or else with --test.

python examples/recl/evaluate_stages.py examples/recipes/recl-small.yaml data=disrpt
"""

import sys

from hf_disrpt.training import recl

if __name__ == "__main__":
    split = "test" if "--test" in sys.argv else "dev"
    sys.argv = [argument for argument in sys.argv if argument != "--test"]

    def scores(run):
        trained = sorted(path.parent.name for path in run.folder.glob("*/stage.json"))
        return {stage: recl.evaluate(run, stage, split) for stage in trained or ["stage1"]}

    recl.main(scores, __doc__)

"""Step 2: find the train rows that stage 1 gets wrong.

python examples/recl/mine.py examples/recipes/recl-small.yaml data=disrpt
"""

from hf_disrpt.training import recl

if __name__ == "__main__":
    recl.main(lambda run: f"{len(recl.mine(run))} of {len(run.rows)} rows are hard.", __doc__)

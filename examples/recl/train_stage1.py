"""Step 1: train the student's first adapter on the plain prompt.

python examples/recl/train_stage1.py examples/recipes/recl-small.yaml data=disrpt
"""

from hf_disrpt.training import recl

if __name__ == "__main__":
    recl.main(recl.train_stage1, __doc__)

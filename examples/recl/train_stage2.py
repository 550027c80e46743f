"""Step 5: train a new adapter on the curriculum.

python examples/recl/train_stage2.py examples/recipes/recl-small.yaml data=disrpt
"""

from hf_disrpt.training import recl

if __name__ == "__main__":
    recl.main(recl.train_stage2, __doc__)

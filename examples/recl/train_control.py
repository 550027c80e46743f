"""The control for step 5: the same training on the plain rows.

python examples/recl/train_control.py examples/recipes/recl-small.yaml data=disrpt
"""

from hf_disrpt.training import recl

if __name__ == "__main__":
    recl.main(recl.train_control, __doc__)

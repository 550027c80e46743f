"""Step 4: merge the first adapter into the student.

python examples/recl/merge_adapter.py examples/recipes/recl-small.yaml data=disrpt
"""

from hf_disrpt.training import recl

if __name__ == "__main__":
    recl.main(recl.merge_adapter, __doc__)

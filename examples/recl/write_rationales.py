"""Step 3: have the teacher explain each hard row.

python examples/recl/write_rationales.py examples/recipes/recl-small.yaml data=disrpt
"""

from hf_disrpt.training import recl

if __name__ == "__main__":
    recl.main(recl.write_rationales, __doc__)

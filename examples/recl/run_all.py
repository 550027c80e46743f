"""Run every step of RECL and the control, and score them on dev. Run it again to resume.

python examples/recl/run_all.py examples/recipes/recl-small.yaml data=disrpt
"""

from hf_disrpt.training import recl

if __name__ == "__main__":
    recl.main(recl.run_all, __doc__)

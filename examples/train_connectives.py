"""Train HITS 2025's connective detector from a recipe. Run it again to resume.

python examples/train_connectives.py examples/recipes/connectives-small.yaml data=disrpt
"""

from hf_disrpt import FusedEncoderCRFForConnectives
from hf_disrpt.training.runs import main

if __name__ == "__main__":
    main(FusedEncoderCRFForConnectives, __doc__)

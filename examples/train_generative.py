"""Train a generative relation classifier from a recipe. Run it again to resume.

python examples/train_generative.py examples/recipes/generative-discoflan-small.yaml data=disrpt
"""

from hf_disrpt import GenerativeRelationClassifier
from hf_disrpt.training.runs import main

if __name__ == "__main__":
    main(GenerativeRelationClassifier, __doc__)

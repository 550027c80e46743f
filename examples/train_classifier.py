"""Train an encoder relation classifier from a recipe. Run it again to resume.

python examples/train_classifier.py examples/recipes/classifier-hits-small.yaml data=disrpt
"""

from hf_disrpt import EncoderForRelationClassification
from hf_disrpt.training.runs import main

if __name__ == "__main__":
    main(EncoderForRelationClassification, __doc__)

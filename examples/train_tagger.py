"""Train a tagger of 2023 from a recipe. Run it again to resume.

python examples/train_tagger.py examples/recipes/tagger-hits-small.yaml data=disrpt
"""

from hf_disrpt import EncoderForDiscourseTagging
from hf_disrpt.training.runs import main

if __name__ == "__main__":
    main(EncoderForDiscourseTagging, __doc__)

"""Train HITS 2025's segmenter from a recipe. Run it again to resume.

python examples/train_segmenter.py examples/recipes/segmenter-small.yaml data=disrpt
"""

from hf_disrpt import MT5ForDiscourseSegmentation
from hf_disrpt.training.runs import main

if __name__ == "__main__":
    main(MT5ForDiscourseSegmentation, __doc__)

"""Train a parser from a recipe. Run it again to resume.

python examples/train_parser.py examples/recipes/parser-small.yaml data=disrpt
"""

from hf_disrpt import EncoderForDiscourseParsing
from hf_disrpt.training.runs import main

if __name__ == "__main__":
    main(EncoderForDiscourseParsing, __doc__)
